//! Which newly blocking references the API server would refuse.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::change::ListChange;
use crate::lookup::{Cause, Lookup, LookupError, Source};
use crate::model::access::{Access, Permission};
use crate::model::object::OwnerReference;

/// What the verdict depends on. Many references may share it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Owner<'o> {
    api_version: &'o str,
    kind: &'o str,
    name: &'o str,
}

impl<'o> Owner<'o> {
    fn of(reference: &'o OwnerReference<'_>) -> Self {
        Self { api_version: &reference.api_version, kind: &reference.kind, name: &reference.name }
    }
}

#[derive(Clone)]
pub(super) enum Problem {
    UnknownKind,
    Denied(Rc<Access>),
}

#[derive(Clone)]
pub(super) struct Refused<'r> {
    pub index: usize,
    pub owner: &'r OwnerReference<'r>,
    pub problem: Problem,
}

impl Refused<'_> {
    pub fn access(&self) -> Option<&Access> {
        match &self.problem {
            Problem::Denied(access) => Some(access),
            Problem::UnknownKind => None,
        }
    }
}

impl<'r> ListChange<'r> {
    /// The stored flag of each owner. Only the uid identifies one, and its last entry decides.
    fn stored_flags(&self) -> BTreeMap<&'r str, Option<bool>> {
        self.old.iter().map(|owner| (owner.uid.as_ref(), owner.block_owner_deletion)).collect()
    }

    pub(super) fn refused_blocks(&self) -> Lookup<Vec<Refused<'r>>> {
        let stored = self.stored_flags();
        let is_newly_blocking = |owner: &OwnerReference<'_>| {
            owner.block_owner_deletion == Some(true) && stored.get(owner.uid.as_ref()) != Some(&Some(true))
        };
        let blocking: Vec<_> = self.new.iter().enumerate().filter(|(_, owner)| is_newly_blocking(owner)).collect();
        let owners: BTreeSet<Owner<'_>> = blocking.iter().map(|(_, reference)| Owner::of(reference)).collect();

        // Few requesters may finalize everything, so that is asked first only where it may save questions.
        let may_finalize_all =
            || self.denies(Permission::update_finalizers("*", "*", ""), "*").map(|denied| denied.is_none());
        if owners.len() > 2 && may_finalize_all()? {
            return Ok(Vec::new());
        }
        let most = self.context.options.limits.owners;
        if owners.len() > most {
            let subject = format!("about {} newly blocking owners", owners.len());
            return Err(LookupError::new(Source::Authorizer, subject, Cause::TooMany(most)));
        }
        let refused = self.problems_with(owners).map(|problems| {
            let refused =
                |(index, owner)| Some(Refused { index, owner, problem: problems.get(&Owner::of(owner))?.clone() });
            Vec::from_iter(blocking.into_iter().filter_map(refused))
        });
        match refused {
            Ok(refused) if refused.is_empty() => Ok(refused),
            Err(error) if error.source == Source::Authorizer => Err(error),
            _ if may_finalize_all()? => Ok(Vec::new()),
            refused => refused,
        }
    }

    fn problems_with<'o>(&self, owners: BTreeSet<Owner<'o>>) -> Lookup<BTreeMap<Owner<'o>, Problem>> {
        let mut problems = BTreeMap::new();
        for owner in owners {
            problems.extend(self.problem_with(owner)?.map(|problem| (owner, problem)));
        }
        Ok(problems)
    }

    fn problem_with(&self, owner: Owner<'_>) -> Lookup<Option<Problem>> {
        let Some(resource) = self.kinds.resource(owner.api_version, owner.kind)? else {
            return Ok(Some(Problem::UnknownKind));
        };
        let namespace = if resource.namespaced { self.context.request.namespace.as_ref() } else { "" };
        let permission = Permission::update_finalizers(&resource.group, &resource.plural, namespace);
        Ok(self.denies(permission, owner.name)?.map(|access| Problem::Denied(access.into())))
    }
}
