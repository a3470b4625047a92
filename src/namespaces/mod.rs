//! Namespace ranges on plain Kubernetes: who gets which, and who may change one.

mod annotations;
mod pool;

pub use annotations::{RangeAnnotations, RangeKey};
pub use pool::{Block, Pool};

use std::collections::BTreeSet;

use crate::admission::Context;
use crate::cluster::{Access, Freshness, Lookup, Namespace, Permission};
use crate::decision::{Decision, Finding, Outcome, Remedy, Report};
use crate::grant::Grant;
use crate::ids::IdRange;
use crate::json::Edit;
use crate::rule::Rule;
use crate::settings::{Action, Platform};
use crate::text::{Shown, list, shown_or_unset, stable_hash};

pub(crate) fn check(context: &Context<'_>, decision: &mut Decision) {
    if !context.request.kind.is_namespace() || context.settings.platform != Platform::Kubernetes {
        return;
    }
    let ranges = Ranges::new(context);
    let action = context.settings.pods.action;
    let mut settle = |result: Lookup<Option<Report>>, on_failure| {
        decision.reports.extend(result.unwrap_or_else(|error| Some(context.undecided(&error, on_failure))));
        !decision.is_refused()
    };
    if context.is_audit() {
        if action != Action::Ignore || ranges.pool.is_some() {
            settle(ranges.audit(), Outcome::Refused);
        }
        return;
    }
    let mut edits = ranges.restorations();
    if settle(ranges.guard(action), action.on_violation()) {
        settle(ranges.allocate(&mut edits), Outcome::Refused);
    }
    decision.defaults.extend(edits);
}

struct Ranges<'c> {
    context: &'c Context<'c>,
    pool: Option<Pool>,
    stored: RangeAnnotations,
    sent: RangeAnnotations,
    /// What was sent, with the omitted annotations restored where we do that.
    kept: RangeAnnotations,
}

impl<'c> Ranges<'c> {
    fn new(context: &'c Context<'c>) -> Self {
        let request = context.request;
        let pool = context.settings.namespaces.pool;
        let stored = request.old_object.as_ref().map(|old| RangeAnnotations::of(&old.metadata.annotations));
        let (stored, sent) = (stored.unwrap_or_default(), RangeAnnotations::of(&request.object.metadata.annotations));
        let restores = pool.is_some() && context.may_patch();
        let kept = if restores { sent.clone().or(stored.clone()) } else { sent.clone() };
        Self { context, pool, stored, sent, kept }
    }

    fn restorations(&self) -> Vec<Edit> {
        self.edits_towards(&self.kept)
    }

    fn edits_towards(&self, wanted: &RangeAnnotations) -> Vec<Edit> {
        let edit = |key| {
            wanted
                .get(key)
                .filter(|value| Some(*value) != self.sent.get(key))
                .map(|value| Edit::set(key.path(), value.into()))
        };
        RangeKey::ALL.into_iter().filter_map(edit).collect()
    }

    fn others(&self) -> Lookup<Vec<Namespace>> {
        let mut namespaces = self.context.cluster.namespaces()?;
        namespaces.retain(|namespace| namespace.name != self.context.request.object.metadata.name);
        Ok(namespaces)
    }

    /// Every ID that another namespace has, by its annotations or by default.
    fn used(&self) -> Lookup<Vec<IdRange>> {
        let default = self.context.settings.pods.default_range.map(|block| block.range);
        Ok(self.others()?.iter().flat_map(|namespace| namespace.ranges.claimed()).chain(default).collect())
    }

    fn allocate(&self, edits: &mut Vec<Edit>) -> Lookup<Option<Report>> {
        let request = self.context.request;
        let metadata = &request.object.metadata;
        // A full pool must not hold up a deletion, or the status updates that go with it.
        let is_due =
            self.kept.uids.is_none() && request.subresource.is_empty() && metadata.deletion_timestamp.is_none();
        let Some(pool) = self.pool.filter(|_| is_due && self.context.may_patch()) else { return Ok(None) };
        let seed = stable_hash(if metadata.name.is_empty() { &request.uid } else { &metadata.name });
        let Some(block) = pool.free_block(seed, self.used()?.into_iter()) else {
            let problem =
                format!("cannot be set: the pool is full, all {} blocks of {} are in use", pool.blocks(), pool.span());
            let finding = Finding::new(Rule::NamespaceRange, RangeKey::Uids.path(), problem);
            let report =
                Report::new(Outcome::Refused, format!("{} cannot get a range", request.describe()), vec![finding]);
            return Ok(Some(report.advice("widen namespaces.pool").advice("delete namespaces that are not needed")));
        };
        let own_label = RangeAnnotations { mcs: self.kept.mcs.clone(), ..RangeAnnotations::default() };
        *edits = self.edits_towards(&own_label.or(block.annotations()));
        Ok(None)
    }

    /// Whoever can write these annotations can run as any UID.
    fn guard(&self, action: Action) -> Lookup<Option<Report>> {
        let request = self.context.request;
        let changed: Vec<RangeKey> =
            RangeKey::ALL.into_iter().filter(|key| self.kept.get(*key) != self.stored.get(*key)).collect();
        if changed.is_empty() || action == Action::Ignore || self.context.settings.exempt.covers_requester(request) {
            return Ok(None);
        }
        let access = Access::new(&request.user, Permission::allocate_ranges(), "");
        // The list comes last: an administrator must be able to set a range when it fails.
        if self.context.authorizer.allows(&access, Freshness::Current)? || self.is_first_free_block()? {
            return Ok(None);
        }
        let finding = |key: RangeKey| {
            let (new, old) = (shown_or_unset(self.kept.get(key)), shown_or_unset(self.stored.get(key)));
            Finding::new(
                Rule::NamespaceRange,
                key.path(),
                format!("is {new} and was {old}; that needs {}", access.permission),
            )
        };
        let headline = format!("{} may not set the range of {}", Shown(&request.user.name), request.describe());
        let report = Report::new(action.on_violation(), headline, changed.into_iter().map(finding).collect())
            .advice("leave these annotations as they were")
            .remedy(Remedy::Grant(
                "let this user choose any range, UID 0 included".into(),
                vec![Grant::answering(&access)],
            ));
        Ok(Some(report))
    }

    /// Whether the request does what [`Self::allocate`] could have done.
    fn is_first_free_block(&self) -> Lookup<bool> {
        let block = self.pool.zip(self.kept.uid_block()).and_then(|(pool, range)| pool.exact_block(range));
        let Some(block) = block.filter(|_| self.stored.uids.is_none()) else { return Ok(false) };
        let own_label = RangeAnnotations { mcs: self.stored.mcs.clone(), ..RangeAnnotations::default() };
        let matches = self.kept == block.annotations() || self.kept == own_label.or(block.annotations());
        Ok(matches && !self.used()?.iter().any(|range| range.overlaps(block.range)))
    }

    fn audit(&self) -> Lookup<Option<Report>> {
        let problem = match (self.sent.get(RangeKey::Uids), self.sent.uid_block()) {
            (None, _) if self.pool.is_none() => return Ok(None),
            (None, _) => "is unset; the namespace gets a range at its next update".to_owned(),
            (Some(text), None) => format!("is {}; allowed: start/size or start-end", Shown(text)),
            (Some(text), Some(own)) => {
                let mut others = self.others()?;
                others.retain(|other| other.ranges.uid_block().is_some_and(|theirs| theirs.overlaps(own)));
                if others.is_empty() {
                    return Ok(None);
                }
                let names = BTreeSet::from_iter(others.into_iter().map(|other| other.name));
                format!(
                    "is {}, which overlaps the range of: {}",
                    Shown(text),
                    list(names.iter().map(|name| Shown(name)))
                )
            }
        };
        let headline = format!("{} has no range of its own", self.context.request.describe());
        Ok(Some(Report::new(
            Outcome::Refused,
            headline,
            vec![Finding::new(Rule::NamespaceRange, RangeKey::Uids.path(), problem)],
        )))
    }
}
