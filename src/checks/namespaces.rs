//! What a Namespace gets: its mode, and on plain Kubernetes its range. And who may change a range.

use std::collections::BTreeSet;

use super::context::Context;
use crate::decision::Outcome;
use crate::json::{Edit, Path};
use crate::lookup::{Freshness, Lookup};
use crate::model::access::Permission;
use crate::model::grant::Grant;
use crate::model::ids::IdRange;
use crate::model::namespace::{MODE_LABEL, Mode, Namespace};
use crate::model::pool::Pool;
use crate::model::ranges::{RangeAnnotations, RangeKey};
use crate::settings::{Action, Platform};
use crate::text::stable_hash;
use crate::verdict::namespaces::{RangeChange, RangeMatter};
use crate::verdict::{Matter, Verdict};

pub(super) fn check(context: &Context<'_>) -> Verdict {
    if !context.request.kind.is_namespace() {
        return Verdict::default();
    }
    let (mode, mut verdict) = mode(context);
    if context.settings.platform == Platform::Kubernetes {
        verdict.extend(ranges(context, mode.is_none_or(|mode| mode == Mode::Enforce)));
    }
    verdict
}

/// The mode that the namespace ends up with, if the settings deal in modes, and the label that says so.
fn mode(context: &Context<'_>) -> (Option<Mode>, Verdict) {
    let (request, mut verdict) = (context.request, Verdict::default());
    let Some(of_new) = context.settings.namespaces.mode else { return (None, verdict) };
    let is_labelled = request.object.metadata.labels.members().contains_key(MODE_LABEL);
    if is_labelled || !context.may_patch() || !request.subresource.is_empty() {
        return (Mode::of(&request.object).or(Some(Mode::Warn)), verdict);
    }
    let mode = match request.old_object.as_ref().map(Mode::of) {
        None => of_new,
        // A tool that replaces the whole object must not end enforcing by the way.
        Some(Some(Mode::Enforce)) => {
            verdict.object(Outcome::Warned, Matter::Range(RangeMatter::ModeKept));
            Mode::Enforce
        }
        Some(_) => Mode::Warn,
    };
    verdict.defaults.push(Edit::set(Path::of(&["metadata", "labels", MODE_LABEL]), mode.label().into()));
    (Some(mode), verdict)
}

fn ranges(context: &Context<'_>, needs_range: bool) -> Verdict {
    let (mut ranges, action) = (Ranges::new(context), context.settings.pods.action);
    let settled = |result: Lookup<Option<RangeMatter>>, outcome: Outcome| {
        let objecting = |matter| Verdict::of(outcome.clone(), Matter::Range(matter));
        context.settled(result.map(|matter| matter.map(objecting).unwrap_or_default()), outcome)
    };
    if context.options.is_object_stored {
        let is_wanted = action != Action::Ignore || ranges.pool.is_some();
        return if is_wanted {
            settled(ranges.inspect_stored(needs_range), Outcome::Refused)
        } else {
            Verdict::default()
        };
    }
    let mut edits = ranges.restorations();
    let objection = ranges.guard(action);
    let is_replaced = matches!(objection, Ok(Some(RangeMatter::ChoiceReplaced)));
    let is_a_remark = is_replaced || matches!(objection, Ok(Some(RangeMatter::Overlaps { .. })));
    let mut verdict = settled(objection, if is_a_remark { Outcome::Warned } else { action.on_violation() });
    if is_replaced {
        ranges.kept = ranges.stored.clone();
    }
    if !verdict.is_refused() {
        let without_range = if needs_range || is_replaced { Outcome::Refused } else { Outcome::Warned };
        verdict.extend(settled(ranges.allocate(&mut edits), without_range));
    }
    verdict.defaults.extend(edits);
    verdict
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

    /// The pool, if this request can give the namespace a range.
    fn pool_to_allocate_from(&self) -> Option<Pool> {
        let request = self.context.request;
        // A full pool must not hold up a deletion, or the status updates that go with it.
        let is_ordinary = request.subresource.is_empty() && request.object.metadata.deletion_timestamp.is_none();
        self.pool.filter(|_| is_ordinary && self.context.may_patch())
    }

    fn allocate(&self, edits: &mut Vec<Edit>) -> Lookup<Option<RangeMatter>> {
        let Some(pool) = self.pool_to_allocate_from().filter(|_| self.kept.uids.is_none()) else { return Ok(None) };
        // The API server draws this at random, so no sender can foresee or steer the block.
        let seed = stable_hash(&self.context.request.uid);
        let Some(block) = pool.free_block(seed, self.used()?.into_iter()) else {
            return Ok(Some(RangeMatter::PoolIsFull(pool)));
        };
        let own_label = RangeAnnotations { mcs: self.kept.mcs.clone(), ..RangeAnnotations::default() };
        *edits = self.edits_towards(&own_label.or(block.annotations()));
        Ok(None)
    }

    /// Whoever can write these annotations can run as any UID.
    fn guard(&self, action: Action) -> Lookup<Option<RangeMatter>> {
        let request = self.context.request;
        let changed: Vec<RangeKey> =
            RangeKey::ALL.into_iter().filter(|key| self.kept.get(*key) != self.stored.get(*key)).collect();
        if changed.is_empty() || action == Action::Ignore || self.context.is_requester_exempt() {
            return Ok(None);
        }
        let denied = self.context.denies(&request.user, Permission::allocate_ranges(), "", Freshness::Current)?;
        // An administrator must be able to set a range when the list fails.
        let Some(access) = denied else { return Ok(self.overlap().unwrap_or_default()) };
        let can_replace = self.stored.uids.is_none() && self.pool_to_allocate_from().is_some();
        if (can_replace && action != Action::Deny) || self.is_first_free_block()? {
            return Ok(can_replace.then_some(RangeMatter::ChoiceReplaced));
        }
        let change = |key| {
            let [new, old] = [&self.kept, &self.stored].map(|ranges| ranges.get(key).map(str::to_owned));
            RangeChange { key, new, old }
        };
        let changes = changed.into_iter().map(change).collect();
        Ok(Some(RangeMatter::ForbiddenChange { changes, grant: Grant::answering(&access) }))
    }

    /// Whether the request does what [`Self::allocate`] could have done.
    fn is_first_free_block(&self) -> Lookup<bool> {
        let block = self.pool.zip(self.kept.uid_block()).and_then(|(pool, range)| pool.exact_block(range));
        let is_possible =
            self.stored.uids.is_none() && (self.pool_to_allocate_from().is_some() || !self.context.may_patch());
        let Some(block) = block.filter(|_| is_possible) else { return Ok(false) };
        let own_label = RangeAnnotations { mcs: self.stored.mcs.clone(), ..RangeAnnotations::default() };
        let matches = self.kept == block.annotations() || self.kept == own_label.or(block.annotations());
        Ok(matches && !self.used()?.iter().any(|range| range.overlaps(block.range)))
    }

    fn inspect_stored(&self, needs_range: bool) -> Lookup<Option<RangeMatter>> {
        match (self.sent.get(RangeKey::Uids), self.sent.uid_block()) {
            (None, _) => Ok((needs_range && self.pool.is_some()).then_some(RangeMatter::Unset)),
            (Some(text), None) => Ok(Some(RangeMatter::Malformed(text.to_owned()))),
            (Some(_), Some(_)) => self.overlap(),
        }
    }

    fn overlap(&self) -> Lookup<Option<RangeMatter>> {
        let Some((range, own)) = self.kept.uids.clone().zip(self.kept.uid_block()) else { return Ok(None) };
        let mut others = self.others()?;
        others.retain(|other| other.ranges.uid_block().is_some_and(|theirs| theirs.overlaps(own)));
        let namespaces = Vec::from_iter(BTreeSet::from_iter(others.into_iter().map(|other| other.name)));
        Ok((!namespaces.is_empty()).then_some(RangeMatter::Overlaps { range, namespaces }))
    }
}
