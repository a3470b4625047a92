//! `--baseline`: `/finalizers` permissions that the previous release had and this one has lost.

use std::collections::{BTreeSet, HashMap};

use clusterfit_policy::Outcome;

use super::account::{Account, Resource, update_on};
use super::guess::reconciled;
use crate::cluster::World;
use crate::model::Reports;

pub(super) fn run(previous: &World<'_>, accounts: &[Account<'_>]) -> Reports {
    // By name alone, since two releases are often rendered for different namespaces.
    let mut by_name: HashMap<&str, Vec<&Account<'_>>> = HashMap::new();
    accounts.iter().for_each(|account| by_name.entry(&account.name).or_default().push(account));
    let mut reports = Reports::new();
    for before in Account::all(previous, &Default::default(), &Default::default()) {
        // An account that is gone may have been renamed, so any may stand in for it.
        let successors = by_name.get(before.name.as_str()).cloned().unwrap_or_else(|| accounts.iter().collect());
        let Some(successor) = successors.iter().max_by_key(|account| account.rules.len()) else { continue };
        let mut lost = owners_of(&before, successor);
        lost.retain(|owner| {
            before.may_finalize(owner) && !successors.iter().any(|account| account.may_finalize(owner))
        });
        let lost = Vec::from_iter(lost);
        if let Some(first) = lost.first() {
            let problem = format!("has lost {} since the baseline", update_on(&lost));
            reports.push(successor.report(Outcome::Refused, successor.rule_about(first), problem, &lost));
        }
    }
    reports
}

/// The owners that the old rules named. Of those that a wildcard covered, only the ones still reconciled count.
fn owners_of(before: &Account<'_>, now: &Account<'_>) -> BTreeSet<Resource> {
    let reconciled = reconciled(now);
    let is_spelled_out =
        |owner: &Resource| owner.plural == "*" && reconciled.iter().any(|kind| kind.group == owner.group);
    let named = before.named_finalizers().map(|(owner, _)| owner).filter(|owner| !is_spelled_out(owner));
    named.chain(reconciled.iter().cloned()).collect()
}
