//! `--baseline`: permissions that the previous release had and this one has lost.

use std::collections::{BTreeSet, HashMap};

use clusterfit_policy::Outcome;

use super::account::Account;
use super::need::{Need, in_words};
use crate::cluster::World;
use crate::model::Report;

pub(super) struct Loss<'a, N> {
    pub account: &'a Account<'a>,
    /// There is at least one.
    pub needs: Vec<N>,
}

/// `relied_on` gives what may matter to an account, from its old rules and its new ones.
pub(super) fn losses<'a, N: Need>(
    previous: &World<'_>,
    accounts: &'a [Account<'a>],
    relied_on: impl Fn(&Account<'_>, &Account<'_>) -> BTreeSet<N>,
) -> Vec<Loss<'a, N>> {
    // By name alone, since two releases are often rendered for different namespaces.
    let mut by_name: HashMap<&str, Vec<&Account<'_>>> = HashMap::new();
    accounts.iter().for_each(|account| by_name.entry(&account.name).or_default().push(account));
    let loss = |before: Account<'_>| {
        // An account that is gone may have been renamed, so any may stand in for it.
        let successors = by_name.get(before.name.as_str()).cloned().unwrap_or_else(|| accounts.iter().collect());
        let account = *successors.iter().max_by_key(|account| account.rules.len())?;
        let is_lost = |need: &N| before.holds(need) && !successors.iter().any(|account| account.holds(need));
        let needs = Vec::from_iter(relied_on(&before, account).into_iter().filter(is_lost));
        (!needs.is_empty()).then_some(Loss { account, needs })
    };
    Account::each(previous, &Default::default(), &Default::default()).filter_map(loss).collect()
}

impl<N: Need> Loss<'_, N> {
    pub fn report(&self) -> (usize, Report) {
        let Self { account, needs } = self;
        let problem = format!("has lost {} since the baseline", in_words(needs));
        account.report(Outcome::Refused, account.rule_about(&needs[0]), problem, needs)
    }
}
