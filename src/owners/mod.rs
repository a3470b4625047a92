//! Owner references as the `OwnerReferencesPermissionEnforcement` plugin judges them, and finalizers.

mod blocking;
mod builtin;
mod finalizers;
mod kinds;
mod nearest;
mod references;

pub use builtin::built_in_kinds;
pub use kinds::{ServedKind, regular_plural, split_api_version};

use std::collections::{BTreeMap, BTreeSet};

use self::blocking::MAX_OWNERS;
use self::kinds::Kinds;
use self::references::{Holder, References};
use crate::admission::Context;
use crate::cluster::{Freshness, Lookup};
use crate::decision::{Decision, Finding, Outcome, Report};
use crate::json::{Path, ReadError, Selector};
use crate::object::{Object, OwnerReference};
use crate::request::{Request, User};
use crate::rule::Rule;
use crate::settings::Action;
use crate::text::Shown;

/// The resources whose `status` keeps a change of owner references. Other subresources discard it.
const STATUS_KEEPS_OWNERS: [(&str, &[&str]); 7] = [
    (
        "",
        &[
            "namespaces",
            "nodes",
            "persistentvolumeclaims",
            "persistentvolumes",
            "replicationcontrollers",
            "resourcequotas",
            "services",
        ],
    ),
    ("apiextensions.k8s.io", &["customresourcedefinitions"]),
    ("apps", &["daemonsets", "deployments", "replicasets", "statefulsets"]),
    ("autoscaling", &["horizontalpodautoscalers"]),
    ("batch", &["cronjobs", "jobs"]),
    ("networking.k8s.io", &["ingresses"]),
    ("policy", &["poddisruptionbudgets"]),
];

pub(crate) fn check(context: &Context<'_>, decision: &mut Decision) -> Result<(), ReadError> {
    let request = context.request;
    let action = context.action(context.settings.owners.action);
    if action == Action::Ignore {
        return Ok(());
    }
    decision.reports.extend(finalizers::check(context, action));
    if !stores_owner_changes(request) {
        return Ok(());
    }
    let kinds = Kinds::new(context);
    let new = request.object.metadata.owner_references.as_slice();
    let old = request.old_object.as_ref().map_or(&[][..], |old| &old.metadata.owner_references);
    let mut reports = Vec::new();
    if new != old && !context.is_audit() {
        let (path, holder) = (Path::of(&["metadata", "ownerReferences"]), Holder::Object);
        reports
            .push(References { context, action, kinds: &kinds, holder, user: &request.user, path, old, new }.judge());
    }
    if request.kind.is("apps", "StatefulSet") && request.subresource.is_empty() {
        reports.extend(judge_claim_templates(context, action, &kinds)?);
    }
    match reports.into_iter().collect::<Lookup<Vec<_>>>() {
        Ok(reports) => decision.reports.extend(reports.into_iter().flatten()),
        Err(error) => decision.reports.push(context.undecided(&error, context.when_undecided(action))),
    }
    if new != old && (request.namespace.is_empty() || request.kind.is_namespace()) {
        decision.reports.extend(warn_of_namespaced_owners(request, &kinds, old));
    }
    Ok(())
}

/// A verdict must agree with the API server's, which is never cached. A warning may be a moment late.
fn freshness(context: &Context<'_>, action: Action) -> Freshness {
    if action.enforces() && !context.is_audit() { Freshness::Current } else { Freshness::Cached }
}

fn stores_owner_changes(request: &Request<'_>) -> bool {
    let resource = &request.resource;
    match request.subresource.as_ref() {
        "" => true,
        "finalize" => request.kind.is_namespace(),
        "status" => STATUS_KEEPS_OWNERS
            .iter()
            .any(|(group, plurals)| resource.group == *group && plurals.contains(&resource.plural.as_ref())),
        _ => false,
    }
}

fn judge_claim_templates(
    context: &Context<'_>,
    action: Action,
    kinds: &Kinds<'_>,
) -> Result<Vec<Lookup<Vec<Report>>>, ReadError> {
    fn lists<'o>(object: &Object<'o>) -> Result<BTreeMap<Path, Vec<OwnerReference<'o>>>, ReadError> {
        let selector =
            Selector::children(&["spec", "volumeClaimTemplates"]).each().then(&["metadata", "ownerReferences"]);
        selector.select(object.raw).map(BTreeMap::from_iter)
    }
    let stored = context.request.old_object.iter().flat_map(lists).next().unwrap_or_default();
    let user = &User::service_account("kube-system", "statefulset-controller").authenticated();
    let mut reports = Vec::new();
    for (path, new) in lists(&context.request.object)? {
        let old = stored.get(&path).map_or(&[][..], Vec::as_slice);
        if new != old {
            reports.push(
                References { context, action, kinds, holder: Holder::ClaimTemplate, user, path, old, new: &new }
                    .judge(),
            );
        }
        if reports.last().is_some_and(Result::is_err) {
            break;
        }
    }
    Ok(reports)
}

/// The API server accepts such a reference, so a kind that cannot be looked up just gives no warning.
fn warn_of_namespaced_owners(request: &Request<'_>, kinds: &Kinds<'_>, old: &[OwnerReference<'_>]) -> Option<Report> {
    let known: BTreeSet<&str> = old.iter().map(|reference| reference.uid.as_ref()).collect();
    let added = request
        .object
        .metadata
        .owner_references
        .iter()
        .enumerate()
        .filter(|(_, owner)| !known.contains(owner.uid.as_ref()));
    let findings: Vec<Finding> = added
        .take(MAX_OWNERS)
        .map_while(|(index, owner)| Some((index, owner, kinds.resource(&owner.api_version, &owner.kind).ok()?)))
        .filter(|(.., resource)| resource.as_ref().is_some_and(|resource| resource.namespaced))
        .map(|(index, owner, _)| {
            let problem = format!(
                "names {} {}, which is namespaced, but this object is cluster-scoped",
                Shown(&owner.kind),
                Shown(&owner.name)
            );
            Finding::new(Rule::OwnerScope, Path::of(&["metadata", "ownerReferences"]).index(index), problem)
        })
        .collect();
    (!findings.is_empty()).then(|| {
        Report::new(Outcome::Warned, format!("{} will never be garbage collected", request.describe()), findings)
            .advice("use a cluster-scoped owner, or clean up with a label and a finalizer")
    })
}
