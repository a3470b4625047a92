//! Warnings from RBAC alone. Manifests do not show which owner references an operator sets, so each is a guess.

use std::collections::{BTreeSet, HashMap};

use clusterfit_policy::model::kinds::regular_plural;
use clusterfit_policy::{Finding, Outcome};

use crate::cluster::rbac::BoundRule;
use crate::judge::rbac::account::Account;
use crate::judge::rbac::need::in_words;
use crate::judge::rbac::resource::Resource;
use crate::model::{Report, Reports};

/// Some formats repeat all the rules of a report for each of its findings.
const KINDS_IN_A_REPORT: usize = 8;
const WHEN: &str = "It matters only if the operator sets blockOwnerDeletion, as controller-runtime does.";
const SETTLE: &str = "settle it with --source DIR, --owners-from, --owner KIND.GROUP or --owner none";

/// `is_open` leaves out the kinds that evidence has settled.
pub(super) fn run(account: &Account<'_>, is_open: impl Fn(&Resource) -> bool) -> Reports {
    let reconciled = account.reconciled();
    let children = account.children();
    let mut lacking: Vec<Resource> =
        reconciled.iter().filter(|kind| is_open(kind) && !account.may_finalize(kind)).cloned().collect();
    let mut reports = Reports::new();
    let attempts = attempts(account);
    lacking.retain(|owner| {
        let Some((rule, mistake)) = near_miss(account, &attempts, owner) else { return true };
        reports.push(warning(account, Some(rule), std::slice::from_ref(owner), &format!(": {mistake}")));
        false
    });

    // An author who has granted it for some kinds knows the permission, so only their siblings are in doubt.
    let granted =
        account.named_finalizers().filter(|(owner, bound)| owner.is_custom() && bound.rule.has_verb("update"));
    let groups = BTreeSet::from_iter(granted.map(|(owner, _)| owner.group));
    lacking.retain(|owner| groups.is_empty() || groups.contains(&owner.group));
    lacking.retain(|owner| children.iter().any(|child| child != owner));
    let on_child = account.named_finalizers().find(|(named, _)| groups.is_empty() && children.contains(named));
    reports.extend(lacking.chunks(KINDS_IN_A_REPORT).map(|owners| match &on_child {
        Some((child, rule)) => {
            warning(account, Some(rule), owners, &format!(": it belongs on the owner, and not on the child {child}"))
        }
        None => warning(account, account.rule_about(&owners[0]), owners, ""),
    }));
    // With children to own, such a rule has its proper use.
    if children.is_empty() {
        let finalized: HashMap<_, _> = account.named_finalizers().collect();
        reports.extend(reconciled.iter().filter_map(|kind| mistaken_for_editing(account, kind, finalized.get(kind)?)));
    }
    reports
}

/// One finding for each kind.
fn warning(account: &Account<'_>, rule: Option<&BoundRule<'_>>, owners: &[Resource], aside: &str) -> (usize, Report) {
    let (position, mut report) = account.report(Outcome::Warned, rule, String::new(), owners);
    let Finding { rule, path, problem: lead, .. } = report.findings.remove(0);
    let finding = |owner| {
        let needed = in_words(std::slice::from_ref(owner));
        Finding::new(rule, path.clone(), format!("{lead}may need {needed}{aside}. This is a guess."))
    };
    report.findings.extend(owners.iter().map(finding));
    (position, report.note(WHEN).advice(SETTLE))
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

pub(super) fn mistake<'a>(account: &'a Account<'_>, owner: &Resource) -> Option<(&'a BoundRule<'a>, String)> {
    near_miss(account, &attempts(account), owner)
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
        let mistake = match (stem == owner.plural && subresource == "finalizers", is_same_group) {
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
        Some((*bound, mistake))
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
    let (position, report) = account.report(Outcome::Warned, Some(rule), problem, std::slice::from_ref(kind));
    let headline = format!("objects of {kind} may never finish terminating");
    Some((
        position,
        Report { headline, cures: Vec::new(), ..report }.advice(format!("grant update or patch on {kind} itself")),
    ))
}
