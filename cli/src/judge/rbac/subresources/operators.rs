//! The service accounts of the input that lack such a permission, by what their rules and the last release show.

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::Outcome;

use crate::cluster::rbac::BoundRule;
use crate::cluster::{Fact, World};
use crate::judge::rbac::account::Account;
use crate::judge::rbac::baseline::{Loss, losses};
use crate::judge::rbac::need::in_words;
use crate::judge::rbac::resource::Resource;
use crate::model::{JudgedObjects, Options, Report, Reports, Subresource};

pub(super) fn run(world: &World<'_>, options: &Options, judged: &JudgedObjects<'_>) -> Result<Reports> {
    let Some(previous) = &options.baseline else {
        // The stock roles that allow creating a Route allow its host too.
        let has_roles = world.inventory.facts.values().any(|fact| matches!(fact, Fact::Role(_)));
        let accounts = has_roles.then(|| Account::each(world, judged, &options.evidence));
        return Ok(accounts.into_iter().flatten().flat_map(|account| guesses(&account, &[])).collect());
    };
    let accounts = Account::all(world, judged, &options.evidence);
    let losses = losses(&World::new(&options.existing, previous, options)?, &accounts, relied_on);
    let mut reports = Reports::from_iter(losses.iter().map(Loss::report));
    for account in &accounts {
        let own = losses.iter().filter(|loss| loss.account.user == account.user);
        reports.extend(guesses(account, &Vec::from_iter(own.flat_map(|loss| loss.needs.clone()))));
    }
    Ok(reports)
}

/// Says that the account lacks the permission. `because` reads on from that, and starts with its own comma or stop.
pub(in crate::judge::rbac) fn lacks(
    account: &Account<'_>,
    member: Subresource,
    outcome: Outcome,
    because: &str,
) -> (usize, Report) {
    let verb = if outcome == Outcome::Refused { "lacks" } else { "may need" };
    let problem = format!("{verb} {}{because}", in_words(&[member]));
    account.report(outcome, rule_meant_for(account, member).or_else(|| account.rule_about(&member)), problem, &[member])
}

/// What the old rules named, or a wildcard covered and is likely needed, as long as the kind is still written.
fn relied_on(before: &Account<'_>, now: &Account<'_>) -> BTreeSet<Subresource> {
    let matters = |member: &Subresource| {
        now.rule_about(member).is_some() && (rule_meant_for(before, *member).is_some() || is_usual(now, *member))
    };
    Subresource::ALL.into_iter().filter(matters).collect()
}

/// Most programs that write Endpoints, Services or builds set none of the guarded fields.
fn is_usual(account: &Account<'_>, member: Subresource) -> bool {
    member == Subresource::RouteHost && account.may("create", &Resource::new(member.guarded().0, "routes"))
}

/// A rule that names the subresource, whatever its verbs and its group.
fn rule_meant_for<'a, 'w>(account: &'a Account<'w>, member: Subresource) -> Option<&'a BoundRule<'w>> {
    let wanted = member.permission("");
    let is_meant = |named: &String| {
        named.split_once('/').is_some_and(|(plural, sub)| {
            wanted.subresource.as_deref() == Some(sub)
                && (plural == wanted.resource || member.guarded().1.contains(&plural))
        })
    };
    account.rules.iter().find(|bound| bound.rule.resources.iter().any(is_meant))
}

fn guesses(account: &Account<'_>, settled: &[Subresource]) -> Reports {
    let guess = |member: Subresource| {
        account.rule_about(&member)?;
        // A rule for a Route's host is right with `create` alone.
        let is_attempted = member != Subresource::RouteHostChange && rule_meant_for(account, member).is_some();
        let aside = if is_attempted { ", which this rule does not grant" } else { "" };
        let is_likely = (is_attempted || is_usual(account, member)) && !account.holds(&member);
        let (position, report) =
            is_likely.then(|| lacks(account, member, Outcome::Warned, &format!("{aside}. This is a guess.")))?;
        Some((position, report.note(format!("It matters only if the program is to {}.", member.purpose()))))
    };
    Subresource::ALL.into_iter().filter(|member| !settled.contains(member)).filter_map(guess).collect()
}
