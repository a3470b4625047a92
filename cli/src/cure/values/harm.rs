//! What a change of values costs besides the findings that it cures.

use std::collections::{BTreeMap, BTreeSet};

use super::judged_rendering::{Container, JudgedRendering, UidNeed, Workload};
use crate::model::{Lost, ValuesLoss, Verdict};
use crate::read::charts::ObjectKey;

/// Who suggests a change, which decides how far it may go.
#[derive(Clone, Copy, PartialEq)]
pub enum Suggester {
    /// We do, so nothing may change but what the engine would repair.
    Search,
    /// The chart's authors do, who know what their images and init containers need.
    Chart,
}

/// What may be paid when nothing cheaper cures a finding. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Price {
    Nothing,
    InitContainer,
    Hardening,
    /// Something else that the chart renders changes too.
    SideEffect,
    Grant,
}

/// The highest price of a change, or None if no cure is worth it.
pub fn price(before: &JudgedRendering, after: &JudgedRendering, suggester: Suggester) -> Option<Price> {
    let loses_object = || before.rendering.keys().any(|key| after.rendering.object(key).is_none());
    let is_tolerable = |(key, old): (_, &Workload)| match after.workloads.get(key) {
        Some(new) => is_kept(old, new, suggester),
        // An object without pods is among the workloads only as long as it has findings.
        None => old.containers.is_empty() && after.rendering.object(key).is_some(),
    };
    let is_allowed = before.workloads.iter().all(is_tolerable) && (suggester == Suggester::Chart || !loses_object());
    is_allowed.then(|| losses(before, after).iter().map(price_of).max().unwrap_or(Price::Nothing))
}

fn price_of(loss: &ValuesLoss) -> Price {
    match loss {
        ValuesLoss::Container { lost: Lost::InitContainer(_), .. } => Price::InitContainer,
        ValuesLoss::Container { lost: Lost::Hardening(_), .. } => Price::Hardening,
        ValuesLoss::Grant { .. } => Price::Grant,
        // Only the chart's own switch takes powers away, so they are named and cost nothing.
        _ => Price::Nothing,
    }
}

fn is_kept(old: &Workload, new: &Workload, suggester: Suggester) -> bool {
    let is_container_kept = |(key, was): (_, &Container)| match (new.containers.get(key), was.uid_need) {
        (None, _) => was.chore.is_some() || (was.is_init && suggester == Suggester::Chart),
        (Some(now), _) if was.keeps_ids && !was.running_ids.are_kept_by(&now.running_ids) => false,
        (Some(now), _) if suggester == Suggester::Search && !now.powers.is_superset(&was.powers) => false,
        (Some(now), _) if was.uid.is_none() || now.uid == was.uid => true,
        (Some(_), UidNeed::None) => true,
        // Root is not given up for a pod that needs a grant all the same.
        (Some(_), UidNeed::Unknown) if was.uid == Some(0) && new.verdict == Verdict::Refused => false,
        (Some(_), UidNeed::Unknown) => suggester == Suggester::Chart,
        (Some(_), UidNeed::Certain) => false,
    };
    old.containers.iter().all(is_container_kept)
        && (old.is_scaled_to_zero || !new.is_scaled_to_zero)
        && (old.errors > 0 || new.errors == 0)
        && new.claims >= old.claims
        && new.image_findings <= old.image_findings
        && (old.misses_its_uid || !new.misses_its_uid)
}

/// The cheapest first.
pub fn losses(before: &JudgedRendering, after: &JudgedRendering) -> Vec<ValuesLoss> {
    let pairs = || before.workloads.iter().filter_map(|(key, old)| Some((old, after.workloads.get(key)?)));
    let mut losers = BTreeMap::<_, BTreeSet<String>>::new();
    for (old, new) in pairs() {
        for (slot, was) in &old.containers {
            for lost in lost_in(was, new.containers.get(slot)) {
                losers.entry((lost, was.name.clone())).or_default().insert(old.name.clone());
            }
        }
    }
    let loss = |((lost, container), names)| ValuesLoss::Container { lost, container, workloads: Vec::from_iter(names) };
    let mut losses = Vec::from_iter(losers.into_iter().map(loss));
    let is_new = |key: &ObjectKey| before.grants().all(|(old, _)| old != key);
    let objects = Vec::from_iter(after.grants().filter(|(key, _)| is_new(key)).map(|(_, new)| new.identity.describe()));
    if !objects.is_empty() {
        let moved = pairs().filter(|(old, new)| old.profile != new.profile).filter_map(|(_, new)| new.profile.clone());
        losses.push(ValuesLoss::Grant { objects, profiles: Vec::from_iter(BTreeSet::from_iter(moved)) });
    }
    losses
}

fn lost_in(was: &Container, now: Option<&Container>) -> Vec<Lost> {
    let Some(now) = now else { return vec![Lost::InitContainer(was.chore)] };
    let hardening = Vec::from_iter(was.written_hardening.difference(&now.admitted_hardening).copied());
    let root = (was.uid == Some(0) && now.uid != was.uid).then(|| "root".to_owned());
    let powers = Vec::from_iter(root.into_iter().chain(was.powers.difference(&now.powers).cloned()));
    let hardening = (!hardening.is_empty()).then_some(Lost::Hardening(hardening));
    hardening.into_iter().chain((!powers.is_empty()).then_some(Lost::Powers(powers))).collect()
}
