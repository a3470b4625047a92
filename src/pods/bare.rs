//! Requests for a Pod itself: which are judged, and what may still be written.

use std::collections::{BTreeMap, BTreeSet};

use super::case::{Case, Role};
use super::pod::{Pod, REQUIRED_SCC_ANNOTATION, Site};
use super::spec::PodSpec;
use super::trial::Writable;
use crate::admission::Context;
use crate::decision::{Decision, Finding, Report};
use crate::json::{Path, Raw, ReadError, Text};
use crate::object::Object;
use crate::rule::Rule;
use crate::settings::Action;
use crate::text::shown_or_unset;

const UNJUDGED_SUBRESOURCES: [&str; 8] =
    ["status", "binding", "eviction", "exec", "attach", "log", "portforward", "proxy"];
const BOOKKEEPING_METADATA: [&str; 4] = ["ownerReferences", "finalizers", "managedFields", "selfLink"];
const OVN_ANNOTATION: &str = "k8s.ovn.org/pod-networks";

pub(super) fn check(context: &Context<'_>, action: Action, decision: &mut Decision) -> Result<(), ReadError> {
    let request = context.request;
    if UNJUDGED_SUBRESOURCES.contains(&request.subresource.as_ref()) {
        return Ok(());
    }
    let spec = request.object.pod_spec.as_ref().ok_or_else(|| ReadError::missing("spec"))?;
    let site = Site { metadata: Path::of(&["metadata"]), spec: Path::of(&["spec"]), claim_templates: None };
    let pod = Pod { annotations: &request.object.metadata.annotations, spec, site: &site };
    // OpenShift has admitted the Pod before any webhook sees it.
    let action = if context.cluster_enforces() && !context.is_audit() { Action::Warn } else { action };
    let adds_debugger = request.subresource == "ephemeralcontainers";

    let existing;
    let writable = match &request.old_object {
        // Under `warn` no phase fills anything in, so missing defaults are nothing to warn of.
        None if context.may_patch() || action == Action::Warn => Writable::Everywhere,
        None => Writable::NowhereIgnoringAnnotations,
        Some(old) if spec.os.name == "windows" || is_bookkeeping(old, &request.object) => return Ok(()),
        Some(_) if context.cluster_enforces() && !adds_debugger => return Ok(()),
        Some(old) if old.metadata.annotations.filled(REQUIRED_SCC_ANNOTATION) != pod.required_scc() => {
            decision.reports.push(changed_pin(context, action, pod, old));
            return Ok(());
        }
        Some(_) if !context.may_patch() => Writable::NowhereIgnoringAnnotations,
        Some(old) if adds_debugger => {
            existing = ephemeral_names(old);
            Writable::NewEphemeral(&existing)
        }
        Some(_) => Writable::Nowhere,
    };
    super::decide(context, action, &[Case { pod, role: Role::Pod, writable }], decision);
    Ok(())
}

fn changed_pin(context: &Context<'_>, action: Action, pod: Pod<'_>, old: &Object<'_>) -> Report {
    let (new, old) =
        (shown_or_unset(pod.required_scc()), shown_or_unset(old.metadata.annotations.filled(REQUIRED_SCC_ANNOTATION)));
    let problem = format!("is {new} and was {old}; it cannot change on a Pod that exists");
    let finding = Finding::new(Rule::RequiredScc, pod.annotation_path(REQUIRED_SCC_ANNOTATION), problem);
    Report::new(action.on_violation(), format!("{} cannot be updated", context.request.describe()), vec![finding])
        .advice("create a new Pod with the annotation")
}

fn ephemeral_names<'o>(old: &Object<'o>) -> BTreeSet<Text<'o>> {
    let spec: PodSpec<'o> = old.raw.members().get("spec").and_then(|spec| spec.parse().ok()).unwrap_or_default();
    spec.ephemeral_containers.into_iter().map(|container| container.name).collect()
}

/// Whether the update changes only what garbage collection and networking keep on a Pod.
fn is_bookkeeping(old: &Object<'_>, new: &Object<'_>) -> bool {
    fn substance<'o>(object: &Object<'o>) -> [BTreeMap<Text<'o>, Raw<'o>>; 3] {
        let mut top = object.raw.members();
        let mut metadata = top.remove("metadata").unwrap_or_default().members();
        let mut annotations = metadata.remove("annotations").unwrap_or_default().members();
        metadata.retain(|key, _| !BOOKKEEPING_METADATA.contains(&key.as_ref()));
        annotations.remove(OVN_ANNOTATION);
        [annotations, metadata, top]
    }
    substance(old) == substance(new)
}
