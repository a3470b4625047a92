//! Namespace ranges on plain Kubernetes: who gets which, and who may change one.

use std::collections::BTreeSet;

use super::context::Context;
use crate::decision::Outcome;
use crate::json::Edit;
use crate::lookup::{Freshness, Lookup};
use crate::model::access::Permission;
use crate::model::grant::Grant;
use crate::model::ids::IdRange;
use crate::model::namespace::Namespace;
use crate::model::pool::Pool;
use crate::model::ranges::{RangeAnnotations, RangeKey};
use crate::settings::{Action, Platform};
use crate::text::stable_hash;
use crate::verdict::namespaces::{RangeChange, RangeMatter};
use crate::verdict::{Matter, Verdict};

pub(super) fn check(context: &Context<'_>) -> Verdict {
    if !context.request.kind.is_namespace() || context.settings.platform != Platform::Kubernetes {
        return Verdict::default();
    }
    let ranges = Ranges::new(context);
    let action = context.settings.pods.action;
    let settled = |result: Lookup<Option<RangeMatter>>, outcome: Outcome| {
        let objecting = |matter| Verdict::of(outcome.clone(), Matter::Range(matter));
        context.settled(result.map(|matter| matter.map(objecting).unwrap_or_default()), outcome)
    };
    if context.options.is_object_stored {
        let is_wanted = action != Action::Ignore || ranges.pool.is_some();
        return if is_wanted { settled(ranges.inspect_stored(), Outcome::Refused) } else { Verdict::default() };
    }
    let mut edits = ranges.restorations();
    let mut verdict = settled(ranges.guard(action), action.on_violation());
    if !verdict.is_refused() {
        verdict.extend(settled(ranges.allocate(&mut edits), Outcome::Refused));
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

    fn allocate(&self, edits: &mut Vec<Edit>) -> Lookup<Option<RangeMatter>> {
        let request = self.context.request;
        let metadata = &request.object.metadata;
        // A full pool must not hold up a deletion, or the status updates that go with it.
        let is_due =
            self.kept.uids.is_none() && request.subresource.is_empty() && metadata.deletion_timestamp.is_none();
        let Some(pool) = self.pool.filter(|_| is_due && self.context.may_patch()) else { return Ok(None) };
        let seed = stable_hash(if metadata.name.is_empty() { &request.uid } else { &metadata.name });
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
        // The list comes last: an administrator must be able to set a range when it fails.
        let Some(access) = denied else { return Ok(None) };
        if self.is_first_free_block()? {
            return Ok(None);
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
        let Some(block) = block.filter(|_| self.stored.uids.is_none()) else { return Ok(false) };
        let own_label = RangeAnnotations { mcs: self.stored.mcs.clone(), ..RangeAnnotations::default() };
        let matches = self.kept == block.annotations() || self.kept == own_label.or(block.annotations());
        Ok(matches && !self.used()?.iter().any(|range| range.overlaps(block.range)))
    }

    fn inspect_stored(&self) -> Lookup<Option<RangeMatter>> {
        Ok(match (self.sent.get(RangeKey::Uids), self.sent.uid_block()) {
            (None, _) => self.pool.map(|_| RangeMatter::Unset),
            (Some(text), None) => Some(RangeMatter::Malformed(text.to_owned())),
            (Some(text), Some(own)) => {
                let mut others = self.others()?;
                others.retain(|other| other.ranges.uid_block().is_some_and(|theirs| theirs.overlaps(own)));
                let namespaces = Vec::from_iter(BTreeSet::from_iter(others.into_iter().map(|other| other.name)));
                (!namespaces.is_empty()).then(|| RangeMatter::Overlaps { range: text.to_owned(), namespaces })
            }
        })
    }
}
