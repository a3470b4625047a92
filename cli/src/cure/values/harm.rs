//! What a change of values costs besides the findings that it cures.

use std::collections::{BTreeMap, BTreeSet};

use clusterfit_policy::text::{Shown, list};

use super::candidate::{Chore, Container, Hardening, Trial, UidNeed, Workload};
use crate::model::Verdict;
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
pub fn price(before: &Trial, after: &Trial, suggester: Suggester) -> Option<Price> {
    let loses_object = || before.rendering.keys().any(|key| after.rendering.object(key).is_none());
    let is_tolerable = |(key, old): (_, &Workload)| match after.workloads.get(key) {
        Some(new) => is_kept(old, new, suggester),
        // An object without pods is among the workloads only as long as it has findings.
        None => old.containers.is_empty() && after.rendering.object(key).is_some(),
    };
    let is_allowed = before.workloads.iter().all(is_tolerable) && (suggester == Suggester::Chart || !loses_object());
    is_allowed.then(|| costs(before, after).into_iter().map(|(price, _)| price).max().unwrap_or(Price::Nothing))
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

/// Each cost as a sentence.
pub fn costs(before: &Trial, after: &Trial) -> BTreeSet<(Price, String)> {
    let pairs = || before.workloads.iter().filter_map(|(key, old)| Some((old, after.workloads.get(key)?)));
    let mut losers = BTreeMap::<_, BTreeSet<&str>>::new();
    for (old, new) in pairs() {
        for loss in old.containers.iter().flat_map(|(key, was)| losses(was, new.containers.get(key))) {
            losers.entry(loss).or_default().insert(&old.name);
        }
    }
    let sentence = |((price, loss), names): ((Price, String), BTreeSet<&str>)| {
        let verb = if names.len() == 1 { "loses" } else { "each lose" };
        (price, format!("{} {verb} {loss}", list(names)))
    };
    let mut costs = BTreeSet::from_iter(losers.into_iter().map(sentence));
    let is_new = |key: &ObjectKey| before.grants().all(|(old, _)| old != key);
    let grants = Vec::from_iter(after.grants().filter(|(key, _)| is_new(key)).map(|(_, new)| new.identity.describe()));
    if !grants.is_empty() {
        let moved = pairs().filter(|(old, new)| old.profile != new.profile).filter_map(|(_, new)| new.profile.as_ref());
        let profiles = BTreeSet::from_iter(moved);
        let under = format!(", and pods then run under {}", list(profiles.iter().map(|profile| Shown(profile))));
        let under = if profiles.is_empty() { "" } else { &under };
        let grants = list(grants);
        let sentence = format!(
            "the chart brings its own SCC grant ({grants}){under}; installing that takes a cluster administrator"
        );
        costs.insert((Price::Grant, sentence));
    }
    costs
}

/// What a workload loses in or with one container.
fn losses(was: &Container, now: Option<&Container>) -> Vec<(Price, String)> {
    let name = Shown(&was.name);
    let Some(now) = now else {
        let work = match was.chore {
            Some(Chore::SetsOwners) => {
                ", which set the owner of files; the assigned fsGroup does that for most volumes"
            }
            Some(Chore::RaisesMapCount) => ", which raised vm.max_map_count; OpenShift's nodes already have 262144",
            None => "",
        };
        return vec![(Price::InitContainer, format!("the init container {name}{work}"))];
    };
    let hardening = Vec::from_iter(was.written_hardening.difference(&now.admitted_hardening).map(Hardening::to_string));
    // Only the chart's own switch takes these away, so they are named and cost nothing.
    let root = (was.uid == Some(0) && now.uid != was.uid).then(|| "root".to_owned());
    let powers =
        Vec::from_iter(root.into_iter().chain(was.powers.difference(&now.powers).map(|it| Shown(it).to_string())));
    let kinds =
        [(Price::Hardening, hardening), (Price::Nothing, powers)].into_iter().filter(|(_, lost)| !lost.is_empty());
    kinds.map(|(price, lost)| (price, format!("{} in the container {name}", list(lost)))).collect()
}
