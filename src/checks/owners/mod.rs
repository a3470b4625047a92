//! Owner references as the `OwnerReferencesPermissionEnforcement` plugin judges them, and finalizers.

mod blocking;
mod change;
mod finalizers;
mod kinds;
mod nearest;
mod references;

use std::collections::{BTreeMap, BTreeSet};

use self::change::ListChange;
use self::kinds::Kinds;
use super::context::Context;
use crate::decision::Outcome;
use crate::json::{Path, ReadError, Selector};
use crate::lookup::Lookup;
use crate::model::object::{Object, OwnerReference};
use crate::model::request::{Request, User};
use crate::settings::Action;
use crate::verdict::owners::{Holder, OwnerMatter};
use crate::verdict::{Matter, Verdict};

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

/// The owner references of each claim template, by their path.
type ClaimOwners<'o> = BTreeMap<Path, Vec<OwnerReference<'o>>>;

pub(super) fn check(context: &Context<'_>) -> Result<Verdict, ReadError> {
    let request = context.request;
    let action = context.action(context.settings.owners.action);
    // A new object with no owners has nothing to judge, unless its claim templates have some.
    let is_plain = request.old_object.is_none() && request.object.metadata.owner_references.is_empty();
    if action == Action::Ignore || (is_plain && !request.kind.is("apps", "StatefulSet")) {
        return Ok(Verdict::default());
    }
    let mut verdict = finalizers::check(context, action);
    if !stores_owner_changes(request) {
        return Ok(verdict);
    }
    let kinds = &Kinds::new(context);
    let new = request.object.metadata.owner_references.as_slice();
    let old = request.old_object.as_ref().map_or(&[][..], |old| &old.metadata.owner_references);
    let is_changed = new != old;
    let mut results = Vec::new();
    if is_changed && !context.options.is_object_stored {
        let (path, holder, user) = (Path::of(&["metadata", "ownerReferences"]), Holder::Object, &request.user);
        results.push(references::judge(&ListChange { context, action, kinds, holder, user, path, old, new }));
    }
    if request.kind.is("apps", "StatefulSet") && request.subresource.is_empty() {
        results.push(judge_claim_templates(context, action, kinds, claim_owners(&request.object)?));
    }
    for result in results {
        verdict.extend(context.settled(result, context.when_undecided(action)));
    }
    if is_changed && (request.namespace.is_empty() || request.kind.is_namespace()) {
        verdict.extend(warn_of_namespaced_owners(context, kinds, old));
    }
    Ok(verdict)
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

fn claim_owners<'o>(object: &Object<'o>) -> Result<ClaimOwners<'o>, ReadError> {
    let selector = Selector::children(&["spec", "volumeClaimTemplates"]).each().then(&["metadata", "ownerReferences"]);
    selector.select(object.raw).map(BTreeMap::from_iter)
}

fn judge_claim_templates(
    context: &Context<'_>,
    action: Action,
    kinds: &Kinds<'_>,
    sent: ClaimOwners<'_>,
) -> Lookup<Verdict> {
    const STEPS_FOR_A_LIST: usize = 200_000;
    let stored = context.request.old_object.iter().flat_map(claim_owners).next().unwrap_or_default();
    let (holder, user) =
        (Holder::ClaimTemplate, &User::service_account("kube-system", "statefulset-controller").authenticated());
    let mut verdict = Verdict::default();
    for (path, new) in sent {
        let old = stored.get(&path).map_or(&[][..], Vec::as_slice);
        if new != old && context.budget.affords(1, STEPS_FOR_A_LIST) {
            verdict.extend(references::judge(&ListChange {
                context,
                action,
                kinds,
                holder,
                user,
                path,
                old,
                new: &new,
            })?);
        }
    }
    Ok(verdict)
}

/// The API server accepts such a reference, so a kind that cannot be looked up just gives no warning.
fn warn_of_namespaced_owners(context: &Context<'_>, kinds: &Kinds<'_>, old: &[OwnerReference<'_>]) -> Verdict {
    let known: BTreeSet<&str> = old.iter().map(|reference| reference.uid.as_ref()).collect();
    let sent = context.request.object.metadata.owner_references.iter().enumerate();
    let namespaced: Vec<_> = sent
        .filter(|(_, owner)| !known.contains(owner.uid.as_ref()))
        .take(context.options.limits.owners)
        .map_while(|(index, owner)| Some((index, owner, kinds.resource(&owner.api_version, &owner.kind).ok()?)))
        .filter(|(.., resource)| resource.as_ref().is_some_and(|resource| resource.namespaced))
        .map(|(index, owner, _)| references::named(Path::of(&["metadata", "ownerReferences"]).index(index), owner))
        .collect();
    if namespaced.is_empty() {
        return Verdict::default();
    }
    Verdict::of(Outcome::Warned, Matter::Owner(OwnerMatter::NamespacedOwners(namespaced)))
}
