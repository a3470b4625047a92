//! Warnings from RBAC alone. Manifests do not show which owner references an operator sets, so each is a guess.

use std::collections::{BTreeSet, HashMap};

use clusterfit_policy::decision::{Outcome, Report};
use clusterfit_policy::owners::regular_plural;
use clusterfit_policy::text::list;

use super::account::{Account, Resource, update_on};
use crate::judged::Reports;
use crate::offline::BoundRule;

const GUESS: &str = "This is a guess from its RBAC: it matters only if the operator sets blockOwnerDeletion, as controller-runtime does.";

/// The custom kinds that the account seems to reconcile, by the strongest sign that finds any.
pub(super) fn reconciled(account: &Account<'_>) -> Vec<Resource> {
    let mut watched = BTreeSet::new();
    for (named, _) in account.named().filter(|(named, bound)| named.is_custom() && bound.rule.has_verb("watch")) {
        match named.plural.as_str() {
            "*" => watched.extend(account.declared_in(&named.group).cloned()),
            plural if !plural.contains('/') => drop(watched.insert(named)),
            _ => {}
        }
    }
    let signs: [&dyn Fn(&Resource) -> bool; 3] =
        [&|kind| account.may_write(&kind.sub("status")), &|kind| account.may_write(kind), &|kind| {
            account.is_declared(kind)
        }];
    let found = signs.into_iter().map(|sign| Vec::from_iter(watched.iter().filter(|kind| sign(kind)).cloned()));
    found.into_iter().find(|kinds| !kinds.is_empty()).unwrap_or_default()
}

pub(super) fn run(account: &Account<'_>) -> Reports {
    let reconciled = reconciled(account);
    let children = account.children();
    let mut lacking: Vec<Resource> = reconciled.iter().filter(|kind| !account.may_finalize(kind)).cloned().collect();
    let mut reports = Reports::new();
    let attempts = attempts(account);
    lacking.retain(|owner| {
        let Some((rule, slip)) = near_miss(account, &attempts, owner) else { return true };
        let owner = std::slice::from_ref(owner);
        reports.push(warning(account, Some(rule), format!("lacks {}: {slip}.", update_on(owner)), owner));
        false
    });

    // An author who has granted it for one custom kind knows the permission, and probably needs no more.
    let knows_it = account.named_finalizers().any(|(owner, bound)| owner.is_custom() && bound.rule.has_verb("update"));
    lacking.retain(|owner| children.iter().any(|child| child != owner));
    if let Some(first) = lacking.first().filter(|_| !knows_it) {
        let on_children: Vec<_> = account.named_finalizers().filter(|(named, _)| children.contains(named)).collect();
        let (rule, aside) = match on_children.first() {
            Some((_, rule)) => {
                let useless = list(on_children.iter().map(|(child, _)| child.sub("finalizers")));
                (
                    Some(*rule),
                    format!(" It has {useless}, but the permission belongs on the owner and not on the child."),
                )
            }
            None => (account.rule_about(first), String::new()),
        };
        reports.push(warning(account, rule, format!("lacks {}.{aside}", update_on(&lacking)), &lacking));
    }
    // With children to own, such a rule has its proper use.
    if children.is_empty() {
        let finalized: HashMap<_, _> = account.named_finalizers().collect();
        reports.extend(reconciled.iter().filter_map(|kind| mistaken_for_editing(account, kind, finalized.get(kind)?)));
    }
    reports
}

fn warning(
    account: &Account<'_>,
    rule: Option<&BoundRule<'_>>,
    problem: String,
    owners: &[Resource],
) -> (usize, Report) {
    let (position, report) = account.report(Outcome::Warned, rule, format!("{problem} {GUESS}"), owners);
    (position, report.advice("name the real owners with --owner KIND.GROUP, which replaces the guess"))
}

/// The rules that name something like `/finalizers`, by each plural that they may be meant for.
type Attempts<'a> = HashMap<String, Vec<(Resource, &'a BoundRule<'a>)>>;

fn attempts<'a>(account: &'a Account<'_>) -> Attempts<'a> {
    let mut attempts = Attempts::new();
    for (named, bound) in account.named() {
        if let Some((stem, _)) = named.plural.split_once("/finalize") {
            for plural in [stem.to_owned(), regular_plural(stem)] {
                attempts.entry(plural).or_default().push((named.clone(), bound));
            }
        }
    }
    attempts
}

/// A rule that was evidently meant to grant the owner's `/finalizers`, and why it does not.
fn near_miss<'a>(
    account: &Account<'_>,
    attempts: &Attempts<'a>,
    owner: &Resource,
) -> Option<(&'a BoundRule<'a>, String)> {
    attempts.get(&owner.plural)?.iter().find_map(|(named, bound)| {
        let (stem, subresource) = named.plural.split_once('/')?;
        let is_same_group = named.group == owner.group || named.group == "*";
        let slip = match (stem == owner.plural && subresource == "finalizers", is_same_group) {
            (true, true) if !bound.rule.has_verb("update") => "this rule has the wrong verb".to_owned(),
            (true, true) => "the kind is cluster-scoped, so only a ClusterRoleBinding can grant that".to_owned(),
            (true, false) if !account.may("watch", &Resource::new(&named.group, stem)) => {
                format!("this rule has the wrong group, {named}")
            }
            (false, true) if stem == owner.plural || regular_plural(stem) == owner.plural => {
                format!("this rule misspells it as {named}")
            }
            _ => return None,
        };
        Some((*bound, slip))
    })
}

/// `/finalizers` sounds like the permission to edit `metadata.finalizers`, but that takes `update` on the object.
fn mistaken_for_editing(account: &Account<'_>, kind: &Resource, rule: &BoundRule<'_>) -> Option<(usize, Report)> {
    if account.may_write(kind) {
        return None;
    }
    let problem = format!(
        "has {} but neither update nor patch on {kind}, so it cannot add or remove a finalizer. \
         This is a guess: it matters only if the operator uses finalizers.",
        kind.sub("finalizers")
    );
    let (position, report) = account.report(Outcome::Warned, Some(rule), problem, &[]);
    let headline = format!("objects of {kind} may never finish terminating");
    Some((position, Report { headline, ..report }.advice(format!("grant update or patch on {kind} itself"))))
}
