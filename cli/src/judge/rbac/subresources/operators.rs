//! The service accounts of the input that lack such a permission, by what they have made, their last release, or their rules alone.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clusterfit_policy::Outcome;

use super::fields::{Demand, Sending, demands};
use super::networks::Networks;
use crate::cluster::rbac::BoundRule;
use crate::cluster::{Fact, World};
use crate::judge::rbac::account::Account;
use crate::judge::rbac::baseline::{Loss, losses};
use crate::judge::rbac::made::{Made, made_by};
use crate::judge::rbac::names::Names;
use crate::judge::rbac::need::in_words;
use crate::judge::rbac::resource::Resource;
use crate::judge::rbac::source::KnownKinds;
use crate::model::{JudgedObjects, Options, Report, Reports, RouteUse, Subresource};

const WHEN: &str =
    "It matters only if the operator sets that field. --source, --owners-from or --live shows whether it does.";

/// The account's position, and the permission of which evidence has shown whether it is needed.
type Settled = BTreeSet<(usize, Subresource)>;

pub(super) fn run(
    world: &World<'_>,
    options: &Options,
    judged: &JudgedObjects<'_>,
    networks: &Networks,
) -> Result<Reports> {
    if options.baseline.is_none() && options.evidence.children.is_empty() && options.source.is_none() {
        // The stock roles that allow creating a Route allow its host too.
        let has_roles = world.inventory.facts.values().any(|fact| matches!(fact, Fact::Role(_)));
        let accounts = has_roles.then(|| Account::each(world, judged, &options.evidence));
        return Ok(accounts.into_iter().flatten().flat_map(|account| guesses(&account, |_| false)).collect());
    }
    let (accounts, mut settled) = (Account::all(world, judged, &options.evidence), Settled::new());
    let mut reports = by_children(&accounts, &made_by(world, &accounts, &options.evidence), networks, &mut settled);
    if let Some(source) = &options.source {
        let known = KnownKinds::of(source, &Names::new(world, &accounts, &options.evidence));
        reports.extend(by_source(&accounts, &known, &source.routes, &mut settled));
    }
    let previous = options.baseline.as_ref().map(|it| World::new(&options.existing, it, options)).transpose()?;
    let losses = Vec::from_iter(previous.iter().flat_map(|previous| losses(previous, &accounts, relied_on)));
    reports.extend(losses.iter().map(Loss::report));
    for (position, account) in accounts.iter().enumerate() {
        let is_lost = |member| losses.iter().any(|it| it.account.user == account.user && it.needs.contains(&member));
        reports.extend(guesses(account, |member| settled.contains(&(position, member)) || is_lost(member)));
    }
    Ok(reports)
}

/// One report for each account and permission, with the first object that needs it.
fn by_children(accounts: &[Account<'_>], made: &[Made<'_>], networks: &Networks, settled: &mut Settled) -> Reports {
    let mut reports = BTreeMap::new();
    for Made { child, accounts: makers, by, confined_to, .. } in made {
        let Some(manifest) = child.manifest() else { continue };
        if Subresource::guarding(manifest) == Some(Subresource::RouteHost) {
            settled.extend(makers.iter().map(|maker| (*maker, Subresource::RouteHost)));
        }
        let mut demands = demands(manifest, Sending::AsStored, networks).into_iter();
        let Some(Demand { member, path, fact }) = demands.find(|it| !child.is_written_by_others(&it.path)) else {
            continue;
        };
        settled.extend(makers.iter().map(|maker| (*maker, member)));
        let namespace = confined_to.as_deref().or(child.namespace.as_deref()).unwrap_or_default();
        let name = if member.is_asked_by_name() { child.name.as_str() } else { "" };
        if !makers.iter().any(|maker| accounts[*maker].holds_in(&member, namespace, name)) {
            let because = format!(", and in {}, {}, {path} {fact}", manifest.identity.describe(), by.describe());
            for maker in makers {
                let report = || lacks(&accounts[*maker], member, Outcome::Refused, &because);
                reports.entry((*maker, member)).or_insert_with(report);
            }
        }
    }
    reports.into_values().collect()
}

fn by_source(accounts: &[Account<'_>], known: &KnownKinds, routes: &RouteUse, settled: &mut Settled) -> Reports {
    let own = || accounts.iter().enumerate().filter(|(_, account)| !known.rule_out(account));
    let member = Subresource::RouteHost;
    if !matches!(routes, RouteUse::Unknown) {
        settled.extend(own().map(|(position, _)| (position, member)));
    }
    let RouteUse::WithHost(place) = routes else { return Reports::new() };
    let because = format!(", and {place} gives a Route a host or a certificate");
    let lacking = own().filter(|(_, account)| is_usual(account, member) && !account.holds(&member));
    lacking.map(|(_, account)| lacks(account, member, Outcome::Refused, &because)).collect()
}

/// Says that the account lacks the permission. `because` reads on from that, and starts with its own comma or stop.
fn lacks(account: &Account<'_>, member: Subresource, outcome: Outcome, because: &str) -> (usize, Report) {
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

fn guesses(account: &Account<'_>, is_settled: impl Fn(Subresource) -> bool) -> Reports {
    let guess = |member: Subresource| {
        account.rule_about(&member)?;
        // A rule for a Route's host is right with `create` alone.
        let is_attempted = member != Subresource::RouteHostChange && rule_meant_for(account, member).is_some();
        let aside = if is_attempted { ", which this rule does not grant" } else { "" };
        let is_likely = (is_attempted || is_usual(account, member)) && !account.holds(&member);
        let (position, report) =
            is_likely.then(|| lacks(account, member, Outcome::Warned, &format!("{aside}. This is a guess.")))?;
        Some((position, report.note(WHEN)))
    };
    Subresource::ALL.into_iter().filter(|member| !is_settled(*member)).filter_map(guess).collect()
}
