//! Makes a template's IDs outlast the policy and its grants, so that a repaired workload never falls back to its
//! image's user, and its data never meets another UID.

use std::collections::BTreeMap;

use super::case::Case;
use super::guards::against_any_change;
use super::selection::Selection;
use crate::checks::context::Context;
use crate::decision::Outcome;
use crate::json::{Edit, Path, Value};
use crate::model::pod::{Pod, REQUIRED_SCC_ANNOTATION, Scope};
use crate::model::profile::{IdRule, Ids, Profile};
use crate::model::repair_record::{REPAIRED_ANNOTATION, RepairRecord};
use crate::model::rule::Rule;
use crate::model::spec::PodSpec;
use crate::verdict::pods::{MadeRepair, PodMatter};
use crate::verdict::repairs::{IdChange, IdField};
use crate::verdict::{Matter, Verdict};

/// A template with some of its IDs changed.
pub(super) struct Rewritten<'r> {
    pod: Pod<'r>,
    pub spec: PodSpec<'r>,
    pub changes: Vec<IdChange>,
    /// The SCC that it now asks for.
    pub pin: Option<(Path, String)>,
}

impl<'r> Rewritten<'r> {
    fn of(pod: Pod<'r>) -> Self {
        Self { pod, spec: pod.spec.clone(), changes: Vec::new(), pin: None }
    }

    fn set(&mut self, field: IdField, id: Option<i64>) {
        let (rule, path, slot) = match field {
            IdField::User(scope) => {
                let slot = self.spec.inheritable_mut(scope).map(|own| &mut own.run_as_user);
                (Rule::RunAsUser, self.pod.security_path(scope, &["runAsUser"]), slot)
            }
            IdField::FsGroup => (
                Rule::FsGroup,
                self.pod.security_path(Scope::Pod, &["fsGroup"]),
                Some(&mut self.spec.security.fs_group),
            ),
        };
        if let Some(slot) = slot.filter(|slot| **slot != id) {
            self.changes.push(IdChange { rule, path, old: std::mem::replace(slot, id), new: id });
        }
    }

    fn lacks_a_uid(&self) -> bool {
        Pod { spec: &self.spec, ..self.pod }.uids().any(|uid| uid.is_none())
    }

    fn pin_to(&mut self, name: &str) {
        let is_free = self.pod.required_scc().is_none();
        self.pin = is_free.then(|| (self.pod.annotation_path(REQUIRED_SCC_ANNOTATION), name.to_owned()));
    }

    pub fn edits(&self) -> impl Iterator<Item = Edit> {
        let edit = |IdChange { path, new, .. }: &IdChange| match new {
            Some(id) => Edit::set(path.clone(), Value::Int(*id)),
            None => Edit::remove(path.clone()),
        };
        let pin = self.pin.iter().map(|(path, name)| Edit::set(path.clone(), name.as_str().into()));
        self.changes.iter().map(edit).chain(pin)
    }

    /// Empty if nothing has changed.
    pub fn verdict(&self, matter: impl FnOnce(Vec<IdChange>) -> PodMatter) -> Verdict {
        match Vec::from_iter(self.edits()) {
            none if none.is_empty() => Verdict::default(),
            edits => Verdict::of(Outcome::Repaired(edits), Matter::Pod(matter(self.changes.clone()))),
        }
    }
}

fn applies(selection: &Selection<'_>, case: Case<'_>) -> bool {
    selection.context.options.makes_ids_last && selection.context.may_patch() && case.is_template()
}

fn assigned(selection: &Selection<'_>, rule: IdRule<'_>) -> Option<i64> {
    let IdRule::MustRunAs(ids) = rule else { return None };
    selection.namespace.allowed(ids).assigned()
}

/// Fixes the IDs that the profile gives this pod. `emptied` are the fields that a repair has just taken a value from.
///
/// OpenShift goes on assigning without us, so there a pin is enough, and it holds in a namespace with another range too.
pub(super) fn fixed<'r>(
    selection: &Selection<'_>,
    case: Case<'r>,
    profile: &Profile<'_>,
    emptied: &[IdField],
) -> Rewritten<'r> {
    let (pod, mut rewritten) = (case.pod, Rewritten::of(case.pod));
    let is_left_open = |stored: Pod<'_>| stored.required_scc().is_none() && stored.uids().any(|uid| uid.is_none());
    if !applies(selection, case) || against_any_change(case, &is_left_open).is_some() || !selection.affords_pass() {
        return rewritten;
    }
    if selection.context.cluster_enforces() {
        let may_be_root = pod.containers().any(|(_, it)| pod.effective(it, |own| own.run_as_non_root) != Some(true));
        let has_lost_uid = emptied.iter().any(|field| *field != IdField::FsGroup);
        let is_at_stake = (pod.has_claim() && !emptied.is_empty()) || (may_be_root && has_lost_uid);
        if is_at_stake && profile.scc.is_some() && selection.takes_effect(profile) {
            rewritten.pin_to(profile.name);
        }
        return rewritten;
    }
    let (uid, group) = (assigned(selection, profile.run_as_user), assigned(selection, profile.fs_group));
    emptied.iter().for_each(|field| rewritten.set(*field, if *field == IdField::FsGroup { group } else { uid }));
    if rewritten.lacks_a_uid() {
        rewritten.set(IdField::User(Scope::Pod), uid);
    }
    if pod.has_claim() && pod.spec.security.fs_group.is_none() {
        rewritten.set(IdField::FsGroup, group);
    }
    rewritten
}

/// For a template that is admitted as it is. Its data will belong to the IDs that the profile assigns.
pub(super) fn beside_claim(selection: &Selection<'_>, case: Case<'_>, profile: &Profile<'_>) -> Verdict {
    if !case.pod.has_claim() {
        return Verdict::default();
    }
    fixed(selection, case, profile, &[]).verdict(|changes| PodMatter::Repaired {
        profile: profile.name.to_owned(),
        repair: MadeRepair::Assigned(changes),
    })
}

/// Whether this is an update that [`kept`] must see before it may pass.
pub(super) fn may_lose_ids(context: &Context<'_>, case: Case<'_>) -> bool {
    let is_guarded = context.options.makes_ids_last && context.may_patch() && case.is_template();
    is_guarded && case.pod.has_claim() && !case.pod.refuses_repairs() && {
        let record = RepairRecord::of(context.request.old_object.as_ref());
        record.has_reassigned("runAsUser") || record.has_reassigned("fsGroup")
    }
}

/// Puts back the IDs that a repair has given the stored template, where the update would run its data under others.
pub(super) fn kept<'r>(selection: &Selection<'_>, case: Case<'r>) -> Option<Rewritten<'r>> {
    let pod = case.pod;
    let stored = *case.stored().iter().find(|stored| stored.paths.spec == pod.paths.spec)?;
    if !may_lose_ids(selection.context, case) || !selection.affords_pass() {
        return None;
    }
    let (record, mut rewritten) = (RepairRecord::of(selection.context.request.old_object.as_ref()), Rewritten::of(pod));
    let is_assigned = |id: i64| selection.namespace.holds(id) || record.has_assigned(id);
    // Whoever writes another ID of the namespace's own means it.
    let is_lost = |old: Option<i64>, new: Option<i64>| old.is_none_or(is_assigned) && !new.is_some_and(is_assigned);
    let is_on_kubernetes = !selection.context.cluster_enforces();
    if record.has_reassigned("runAsUser") {
        let [old, new] = [stored, pod].map(|it| it.spec.security.shared.run_as_user);
        if is_lost(old, new) {
            let relies_on_admission = is_on_kubernetes && stored.uids().any(|uid| uid.is_none());
            let first = || assigned(selection, IdRule::MustRunAs(Ids::NamespaceUids)).filter(|_| relies_on_admission);
            rewritten.set(IdField::User(Scope::Pod), old.or_else(first));
        }
        let before = BTreeMap::from_iter(stored.containers().map(|(_, container)| (&*container.name, container)));
        for (scope, container) in pod.containers() {
            let Some(old) = before.get(&*container.name) else { continue };
            if is_lost(stored.uid_of(old), container.security.own.run_as_user) {
                rewritten.set(IdField::User(scope), old.security.own.run_as_user);
            }
        }
    }
    let [old, new] = [stored, pod].map(|it| it.spec.security.fs_group);
    if is_lost(old, new) {
        rewritten.set(IdField::FsGroup, old);
    }
    if let Some(name) = stored.required_scc().filter(|_| !is_on_kubernetes && !rewritten.changes.is_empty()) {
        rewritten.pin_to(name);
    }
    (!rewritten.changes.is_empty()).then_some(rewritten)
}

/// The stored record stays through an update, until the author takes the IDs back by refusing repairs.
pub(super) fn record_after_update(selection: &Selection<'_>, case: Case<'_>) -> Option<Edit> {
    let request = selection.context.request;
    let stored = request.old_object.as_ref()?.metadata.annotations.get(REPAIRED_ANNOTATION)?;
    let (path, sent) =
        (Path::annotation(REPAIRED_ANNOTATION), request.object.metadata.annotations.get(REPAIRED_ANNOTATION));
    match (applies(selection, case) && case.pod.has_claim()).then_some((case.pod.refuses_repairs(), sent))? {
        (true, Some(_)) => Some(Edit::remove(path)),
        (false, None) => Some(Edit::set(path, stored.into())),
        _ => None,
    }
}
