//! Judges one changed list of owner references: repair first, then what is left.

use std::collections::BTreeSet;

use super::blocking::{Problem, Refused};
use super::kinds::Kinds;
use crate::admission::Context;
use crate::cluster::{Access, Lookup, Permission, Verb};
use crate::decision::{Finding, Outcome, Remedy, Report};
use crate::grant::{Grant, Subject};
use crate::json::{Edit, Path, Value};
use crate::object::OwnerReference;
use crate::request::User;
use crate::rule::Rule;
use crate::settings::Action;
use crate::text::Shown;

const COST_OF_UNBLOCKING: &str = "foreground deletion of the owner no longer waits for this object";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Object,
    /// The controller will create claims with these references.
    ClaimTemplate,
}

pub(super) struct References<'r> {
    pub context: &'r Context<'r>,
    pub action: Action,
    pub kinds: &'r Kinds<'r>,
    pub holder: Holder,
    pub user: &'r User,
    pub path: Path,
    pub old: &'r [OwnerReference<'r>],
    pub new: &'r [OwnerReference<'r>],
}

impl<'r> References<'r> {
    pub fn judge(&self) -> Lookup<Vec<Report>> {
        let (doubtful, mut refused): (Vec<_>, Vec<_>) =
            self.refused_blocks()?.into_iter().partition(|refused| self.is_doubtful(refused));
        let mut reports = Vec::new();
        let mut is_changed = true;
        if self.action == Action::Repair {
            let denied: Vec<_> =
                refused.extract_if(.., |refused| matches!(refused.problem, Problem::Denied(_))).collect();
            if !denied.is_empty() {
                is_changed = !self.is_stored_list_but_for(&denied);
                reports.push(self.repair(&denied, is_changed));
            }
        }
        let missing_delete = if is_changed { self.missing_delete()? } else { None };
        if missing_delete.is_some() || !refused.is_empty() {
            reports.push(self.report(self.action.on_violation(), missing_delete.as_ref(), &refused));
        }
        if !doubtful.is_empty() {
            reports.push(self.report(Outcome::Warned, None, &doubtful));
        }
        Ok(reports)
    }

    /// A kind that is unknown to us, but that the cluster may know.
    fn is_doubtful(&self, refused: &Refused<'_>) -> bool {
        let is_unseen = || self.context.is_offline() && !self.kinds.knows_group_of(&refused.owner.api_version);
        matches!(refused.problem, Problem::UnknownKind) && (self.context.cluster_enforces() || is_unseen())
    }

    /// Changing the references of an object that exists is as good as deleting it.
    fn missing_delete(&self) -> Lookup<Option<Access>> {
        let request = self.context.request;
        if self.holder == Holder::ClaimTemplate || request.old_object.is_none() {
            return Ok(None);
        }
        let resource = &request.resource;
        let permission =
            Permission::new(Verb::Delete, &resource.group, &resource.plural, &request.subresource, &request.namespace);
        let access = Access::new(self.user, permission, &request.name);
        Ok((!self.allows(&access)?).then_some(access))
    }

    /// Whether these flags are all that differs from the stored list, as when an operator sends its object again.
    fn is_stored_list_but_for(&self, denied: &[Refused<'_>]) -> bool {
        let denied: BTreeSet<usize> = denied.iter().map(|refused| refused.index).collect();
        let is_as_stored = |(index, (new, old)): (usize, (&OwnerReference<'_>, &OwnerReference<'_>))| {
            let restores = denied.contains(&index) && old.block_owner_deletion != Some(true);
            let flag = if restores { old.block_owner_deletion } else { new.block_owner_deletion };
            *old == OwnerReference { block_owner_deletion: flag, ..new.clone() }
        };
        self.new.len() == self.old.len() && self.new.iter().zip(self.old).enumerate().all(is_as_stored)
    }

    fn flag_path(&self, refused: &Refused<'_>) -> Path {
        self.path.clone().index(refused.index).key("blockOwnerDeletion")
    }

    fn repair(&self, denied: &[Refused<'_>], is_changed: bool) -> Report {
        // Even `false` in place of an absent flag would be a change, which needs `delete`.
        let was_absent =
            |refused: &Refused<'_>| self.old.get(refused.index).is_some_and(|old| old.block_owner_deletion.is_none());
        let edit = |refused| match self.flag_path(refused) {
            path if !is_changed && was_absent(refused) => Edit::remove(path),
            path => Edit::set(path, Value::Bool(false)),
        };
        let headline = format!("{} was repaired: blockOwnerDeletion is now off", self.context.request.describe());
        let report = Report::new(Outcome::Repaired(denied.iter().map(edit).collect()), headline, self.findings(denied));
        Report { unlisted: denied.len().saturating_sub(Report::MAX_FINDINGS), ..report }
            .note(format!("The one cost: {COST_OF_UNBLOCKING}."))
            .remedy(Remedy::Grant("to keep it on".to_owned(), grants(denied.iter().filter_map(Refused::access))))
    }

    fn findings(&self, refused: &[Refused<'_>]) -> Vec<Finding> {
        let finding = |refused: &Refused<'_>| {
            let owner = refused.owner;
            let (kind, name) = (Shown(&owner.kind), Shown(&owner.name));
            match &refused.problem {
                Problem::Denied(access) => {
                    let problem = format!(
                        "is true for {kind} {name}, but {} lacks {}",
                        Subject::of(self.user),
                        access.permission
                    );
                    Finding::new(Rule::OwnerFinalizers, self.flag_path(refused), problem)
                }
                Problem::UnknownKind => {
                    let problem =
                        format!("names {kind} {name}, but no kind {kind} is known in {}", Shown(&owner.api_version));
                    Finding::new(Rule::OwnerUnknownKind, self.path.clone().index(refused.index), problem)
                }
            }
        };
        refused.iter().take(Report::MAX_FINDINGS).map(finding).collect()
    }

    fn report(&self, outcome: Outcome, missing_delete: Option<&Access>, refused: &[Refused<'_>]) -> Report {
        let verdict = match (self.holder, &outcome) {
            (Holder::ClaimTemplate, _) => "would get no volume claims",
            (Holder::Object, Outcome::Warned) => "is refused where owner permissions are enforced",
            (Holder::Object, _) => "is refused over its owner references",
        };
        let delete = missing_delete.map(|access| {
            Finding::new(
                Rule::OwnerDelete,
                self.path.clone(),
                format!("changed, but {} lacks {}", Subject::of(self.user), access.permission),
            )
        });
        let findings = delete.into_iter().chain(self.findings(refused)).collect();
        let mut report = Report::new(outcome, format!("{} {verdict}", self.context.request.describe()), findings);
        report.unlisted = refused.len().saturating_sub(Report::MAX_FINDINGS);

        let unknown: BTreeSet<(&str, &str)> = refused
            .iter()
            .filter(|refused| refused.access().is_none())
            .map(|refused| (refused.owner.api_version.as_ref(), refused.owner.kind.as_ref()))
            .collect();
        let suggestions =
            unknown.iter().take(4).filter_map(|(api_version, kind)| self.kinds.suggestion(api_version, kind));
        report.notes.extend(
            suggestions
                .map(|(api_version, kind)| format!("Did you mean kind {} in {}?", Shown(&kind), Shown(&api_version))),
        );
        if !unknown.is_empty() {
            report = report.advice("correct the reference, or install the owner's CRD and allow it 30 seconds, or list the kind in owners.kinds");
        } else if missing_delete.is_none() {
            report = report.advice(format!("set blockOwnerDeletion to false, so that {COST_OF_UNBLOCKING}"));
        }
        let grants = grants(missing_delete.into_iter().chain(refused.iter().filter_map(Refused::access)));
        if !grants.is_empty() {
            report = report.remedy(Remedy::Grant("add the permission".to_owned(), grants));
        }
        report
    }
}

impl Refused<'_> {
    fn access(&self) -> Option<&Access> {
        match &self.problem {
            Problem::Denied(access) => Some(access),
            Problem::UnknownKind => None,
        }
    }
}

fn grants<'a>(denied: impl Iterator<Item = &'a Access>) -> Vec<Grant> {
    Grant::merge(denied.map(Grant::answering))
}
