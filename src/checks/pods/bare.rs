//! Requests for a Pod itself: which are judged, and what may still be written.

use std::collections::{BTreeMap, BTreeSet};

use super::case::{Case, Role};
use super::object;
use super::trial::Writable;
use crate::checks::context::Context;
use crate::json::{Path, Raw, ReadError, Text};
use crate::model::object::Object;
use crate::model::pod::{Pod, PodPaths, REQUIRED_SCC_ANNOTATION};
use crate::model::release::Release;
use crate::model::spec::PodSpec;
use crate::settings::Action;
use crate::verdict::pods::PodMatter;
use crate::verdict::{Matter, Verdict};

const UNJUDGED_SUBRESOURCES: [&str; 8] =
    ["status", "binding", "eviction", "exec", "attach", "log", "portforward", "proxy"];
const BOOKKEEPING_METADATA: [&str; 4] = ["ownerReferences", "finalizers", "managedFields", "selfLink"];
const OVN_ANNOTATION: &str = "k8s.ovn.org/pod-networks";

pub(super) fn check(context: &Context<'_>, action: Action) -> Result<Verdict, ReadError> {
    let request = context.request;
    if UNJUDGED_SUBRESOURCES.contains(&request.subresource.as_ref()) {
        return Ok(Verdict::default());
    }
    let spec = request.object.pod_spec.as_ref().ok_or_else(|| ReadError::missing("spec"))?;
    let paths = PodPaths { metadata: Path::of(&["metadata"]), spec: Path::of(&["spec"]), claim_templates: None };
    let pod = Pod { annotations: &request.object.metadata.annotations, spec, paths: &paths, awaits_token: false };
    // OpenShift has admitted the Pod before any webhook sees it.
    let action = if context.cluster_enforces() && !context.options.is_object_stored { Action::Warn } else { action };
    match request.old_object.as_ref().filter(|_| !context.asks_only_the_node()) {
        Some(old) => update(context, action, pod, old),
        // Under `warn` no phase fills anything in, so missing defaults are nothing to warn of.
        None if context.may_patch() || action == Action::Warn || context.settings.pods.action == Action::Warn => {
            Ok(judge(context, action, pod, Writable::Everywhere))
        }
        None => Ok(judge(context, action, pod, Writable::NowhereIgnoringAnnotations)),
    }
}

fn judge(context: &Context<'_>, action: Action, pod: Pod<'_>, writable: Writable<'_>) -> Verdict {
    object::judge(context, action, vec![Case { pod, role: Role::Pod, writable }])
}

fn update(context: &Context<'_>, action: Action, sent: Pod<'_>, old: &Object<'_>) -> Result<Verdict, ReadError> {
    let request = context.request;
    let adds_debugger = request.subresource == "ephemeralcontainers";
    if (context.cluster_enforces() && !adds_debugger)
        || is_bookkeeping(old, &request.object, context.settings.openshift_version)
    {
        return Ok(Verdict::default());
    }
    // Through a subresource the API server keeps only that part of what is sent, whatever the rest claims.
    let mut existing = BTreeSet::new();
    let stored_spec;
    let pod = if request.subresource.is_empty() {
        sent
    } else {
        let mut spec: PodSpec<'_> = Object::parse(old.raw.text(), true)?.pod_spec.unwrap_or_default();
        if adds_debugger {
            let before = std::mem::replace(&mut spec.ephemeral_containers, sent.spec.ephemeral_containers.clone());
            existing.extend(before.into_iter().map(|container| container.name));
        }
        stored_spec = spec;
        Pod { annotations: &old.metadata.annotations, spec: &stored_spec, ..sent }
    };
    let old_pin = old.metadata.annotations.filled(REQUIRED_SCC_ANNOTATION);
    if pod.spec.os.name != "windows" && old_pin != sent.required_scc() {
        let [new, old] = [sent.required_scc(), old_pin].map(|pin| pin.map(str::to_owned));
        let matter = PodMatter::ChangedPin { path: pod.annotation_path(REQUIRED_SCC_ANNOTATION), new, old };
        return Ok(Verdict::of(action.on_violation(), Matter::Pod(matter)));
    }
    let writable = match (context.may_patch(), adds_debugger) {
        (false, _) => Writable::NowhereIgnoringAnnotations,
        (true, true) => Writable::NewEphemeral(&existing),
        (true, false) => Writable::Nowhere,
    };
    Ok(judge(context, action, pod, writable))
}

/// Whether the update changes only what garbage collection, networking and scheduling keep on a Pod.
fn is_bookkeeping(old: &Object<'_>, new: &Object<'_>, release: Release) -> bool {
    let (mut old, mut new) = (old.raw.members(), new.raw.members());
    let [mut old_metadata, mut new_metadata] = [&mut old, &mut new].map(|top| take(top, "metadata").members());
    let [old_annotations, new_annotations] = [&mut old_metadata, &mut new_metadata].map(|it| take(it, "annotations"));
    let [old_spec, new_spec] = [&mut old, &mut new].map(|top| take(top, "spec"));
    let ignored_in_spec: &[&str] = if release.ignores_scheduling_gates() { &["schedulingGates"] } else { &[] };
    let is_same = |old: Raw<'_>, new: Raw<'_>, ignored| {
        old.text() == new.text() || differ_only_in(old.members(), new.members(), ignored)
    };
    differ_only_in(old_metadata, new_metadata, &BOOKKEEPING_METADATA)
        && is_same(old_annotations, new_annotations, &[OVN_ANNOTATION])
        && is_same(old_spec, new_spec, ignored_in_spec)
        && old == new
}

type Members<'o> = BTreeMap<Text<'o>, Raw<'o>>;

fn take<'o>(members: &mut Members<'o>, key: &str) -> Raw<'o> {
    members.remove(key).unwrap_or_default()
}

fn differ_only_in<'o>(mut old: Members<'o>, mut new: Members<'o>, ignored: &[&str]) -> bool {
    for key in ignored {
        old.remove(*key);
        new.remove(*key);
    }
    old == new
}
