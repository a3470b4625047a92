//! Judges one changed list of owner references: repair first, then what is left.

use std::collections::{BTreeMap, BTreeSet};

use super::blocking::Refused;
use super::change::ListChange;
use crate::decision::Outcome;
use crate::json::{Edit, Path, Value};
use crate::lookup::Lookup;
use crate::model::access::{Access, Permission, Verb};
use crate::model::grant::{Grant, Subject};
use crate::model::object::OwnerReference;
use crate::settings::Action;
use crate::verdict::listed::Listed;
use crate::verdict::owners::{Holder, OwnerMatter, Reference, RefusedReferences};
use crate::verdict::{Matter, Verdict};

const SUGGESTED_KINDS: usize = 4;

pub(super) fn judge(change: &ListChange<'_>) -> Lookup<Verdict> {
    let (doubtful, refused): (Vec<_>, Vec<_>) =
        change.refused_blocks()?.into_iter().partition(|refused| is_doubtful(change, refused));
    let mut verdict = under(change, change.action, &refused)?;
    if change.context.options.proposes_repairs && change.action == Action::Deny && !refused.is_empty() {
        verdict.propose(under(change, Action::Repair, &refused)?);
    }
    if !doubtful.is_empty() {
        verdict.object(Outcome::Warned, Matter::Owner(OwnerMatter::Refused(described(change, None, &doubtful))));
    }
    Ok(verdict)
}

fn under(change: &ListChange<'_>, action: Action, refused: &[Refused<'_>]) -> Lookup<Verdict> {
    let (repaired, left): (Vec<_>, Vec<_>) =
        refused.iter().cloned().partition(|refused| action == Action::Repair && refused.access().is_some());
    let mut verdict = Verdict::default();
    let is_changed = repaired.is_empty() || !is_stored_list_but_for(change, &repaired);
    if !repaired.is_empty() {
        let edits = repaired.iter().map(|refused| unblocking(change, refused, is_changed)).collect();
        verdict.object(
            Outcome::Repaired(edits),
            Matter::Owner(OwnerMatter::Unblocked(described(change, None, &repaired))),
        );
    }
    let missing_delete = if is_changed { missing_delete(change)? } else { None };
    if missing_delete.is_some() || !left.is_empty() {
        verdict.object(
            action.on_violation(),
            Matter::Owner(OwnerMatter::Refused(described(change, missing_delete, &left))),
        );
    }
    Ok(verdict)
}

/// A kind that is unknown to us, but that the cluster may know.
fn is_doubtful(change: &ListChange<'_>, refused: &Refused<'_>) -> bool {
    let ListChange { context, kinds, .. } = change;
    let may_miss_kinds = context.options.sees_part_of_cluster && !context.options.knows_every_kind;
    let is_unseen = || may_miss_kinds && !kinds.knows_group_of(&refused.owner.api_version);
    refused.access().is_none() && (context.cluster_enforces() || is_unseen())
}

/// Changing the references of an object that exists is as good as deleting it.
fn missing_delete(change: &ListChange<'_>) -> Lookup<Option<Access>> {
    let request = change.context.request;
    if change.holder == Holder::ClaimTemplate || request.old_object.is_none() {
        return Ok(None);
    }
    let resource = &request.resource;
    let permission =
        Permission::new(Verb::Delete, &resource.group, &resource.plural, &request.subresource, &request.namespace);
    change.denies(permission, &request.name)
}

/// Whether these flags are all that differs from the stored list, as when an operator sends its object again.
fn is_stored_list_but_for(change: &ListChange<'_>, denied: &[Refused<'_>]) -> bool {
    let denied: BTreeSet<usize> = denied.iter().map(|refused| refused.index).collect();
    let is_as_stored = |(index, (new, old)): (usize, (&OwnerReference<'_>, &OwnerReference<'_>))| {
        let restores = denied.contains(&index) && old.block_owner_deletion != Some(true);
        let flag = if restores { old.block_owner_deletion } else { new.block_owner_deletion };
        *old == OwnerReference { block_owner_deletion: flag, ..new.clone() }
    };
    change.new.len() == change.old.len() && change.new.iter().zip(change.old).enumerate().all(is_as_stored)
}

fn unblocking(change: &ListChange<'_>, refused: &Refused<'_>, is_changed: bool) -> Edit {
    let path = change.path.clone().index(refused.index).key("blockOwnerDeletion");
    // Even `false` in place of an absent flag would be a change, which needs `delete`.
    let was_absent = change.old.get(refused.index).is_some_and(|old| old.block_owner_deletion.is_none());
    if !is_changed && was_absent { Edit::remove(path) } else { Edit::set(path, Value::Bool(false)) }
}

pub(super) fn named(path: Path, owner: &OwnerReference<'_>) -> Reference {
    let [api_version, kind, name] = [&owner.api_version, &owner.kind, &owner.name].map(ToString::to_string);
    Reference { path, api_version, kind, name }
}

fn described(
    change: &ListChange<'_>,
    missing_delete: Option<Access>,
    refused: &[Refused<'_>],
) -> Box<RefusedReferences> {
    let unknown: BTreeSet<(&str, &str)> = refused
        .iter()
        .filter(|refused| refused.access().is_none())
        .map(|refused| (refused.owner.api_version.as_ref(), refused.owner.kind.as_ref()))
        .collect();
    let suggestions =
        unknown.iter().take(SUGGESTED_KINDS).filter_map(|(version, kind)| change.kinds.suggestion(version, kind));
    // Many references may name one owner.
    let denied: BTreeMap<_, &Access> =
        refused.iter().filter_map(Refused::access).map(|access| ((&access.name, &access.permission), access)).collect();
    Box::new(RefusedReferences {
        holder: change.holder,
        sender: Subject::of(change.user),
        references: Listed::of(refused, |refused| {
            let permission = refused.access().map(|access| access.permission.clone());
            (named(change.path.clone().index(refused.index), refused.owner), permission)
        }),
        has_unknown_kinds: !unknown.is_empty(),
        suggestions: suggestions.collect(),
        grants: Grant::merge(missing_delete.iter().chain(denied.into_values()).map(Grant::answering)),
        missing_delete: missing_delete.map(|access| (change.path.clone(), access.permission)),
    })
}
