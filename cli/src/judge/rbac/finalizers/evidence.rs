//! `--owners-from` and `--live`: stored objects show which blocking references an operator really sets.

use std::collections::{BTreeMap, HashSet};

use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule};

use crate::cluster::World;
use crate::judge::rbac::account::Account;
use crate::judge::rbac::makers::{Reference, Signs};
use crate::judge::rbac::names::Names;
use crate::judge::rbac::need::in_words;
use crate::judge::rbac::resource::Resource;
use crate::model::{Evidence, Part, Report, Reports};

pub(super) struct Learnt {
    pub reports: Reports,
    /// The positions of the accounts that have made any of the objects.
    pub makers: HashSet<usize>,
}

pub(super) fn run(world: &World<'_>, accounts: &[Account<'_>], names: &Names, evidence: &Evidence) -> Learnt {
    let references = Reference::all(names, evidence);
    let signs = Signs::new(world, accounts, &references);
    let mut learnt = Learnt { reports: Reports::new(), makers: HashSet::new() };
    let mut lacking: BTreeMap<(usize, &Resource), (&Reference<'_>, bool)> = BTreeMap::new();
    for reference in &references {
        let makers = signs.makers(reference);
        learnt.makers.extend(&makers);
        // Of accounts that cannot be told apart, the one that has the rule is taken to be the maker.
        let is_cured = || makers.iter().any(|maker| may_block(&accounts[*maker], reference));
        if reference.ownership.is_blocking && !is_cured() {
            for maker in makers {
                let is_certain = signs.is_certain(maker, reference);
                let known = lacking.entry((maker, &reference.owner)).or_insert((reference, is_certain));
                *known = if is_certain && !known.1 { (reference, true) } else { *known };
            }
        }
    }
    for ((maker, _), (reference, is_certain)) in lacking {
        learnt.reports.push(report(&accounts[maker], reference, is_certain));
    }
    // An operator that sets no references at all shows itself by the program that its objects record.
    let mut unowned = evidence.children.iter().filter(|child| child.part != Part::Surrounding && child.owner.is_none());
    let has_unowned = unowned.any(|child| !signs.makers_of_child(child, names, &references).is_empty());
    if let Some(account) = accounts.first().filter(|_| evidence.is_named && learnt.makers.is_empty() && !has_unowned) {
        let problem = "no service account of the input can have made any object of --owners-from";
        let finding = Finding::new(Rule::NotJudged, Path::default(), problem);
        let report = Report::new(Outcome::Warned, "the operator's owners are still unknown".into(), vec![finding]);
        learnt.reports.push((account.workload, report.advice("save the objects that this operator has made")));
    }
    learnt
}

/// Where the rule must hold: in the child's namespace, or cluster-wide if this is None.
fn scope<'r>(account: &'r Account<'_>, reference: &'r Reference<'_>) -> Option<&'r str> {
    let namespace =
        reference.ownership.namespace.as_deref().filter(|_| !account.is_cluster_scoped(&reference.owner))?;
    account.confinement(&reference.child, namespace).or(Some(namespace))
}

fn may_block(account: &Account<'_>, reference: &Reference<'_>) -> bool {
    let namespace = scope(account, reference).unwrap_or_default();
    let may = |name: &str| account.holds_in(&reference.owner, namespace, name);
    may("") || reference.instances.owner_names.iter().all(|name| may(name))
}

fn report(account: &Account<'_>, reference: &Reference<'_>, is_certain: bool) -> (usize, Report) {
    let (Reference { ownership, instances, .. }, owners) = (reference, std::slice::from_ref(&reference.owner));
    let problem = format!(
        "lacks {}, and {} {} has the blocking owner {} {}",
        in_words(owners),
        Shown(&ownership.child.kind),
        Shown(&instances.example),
        Shown(&ownership.owner.kind),
        Shown(instances.owner_names.first().map_or("", String::as_str)),
    );
    let outcome = if is_certain { Outcome::Refused } else { Outcome::Warned };
    let (position, mut report) = account.report(outcome, account.rule_about(&reference.owner), problem, owners);
    let namespace = scope(account, reference).and_then(|namespace| {
        account.rules_for("create", &reference.child).all(|bound| bound.namespace.is_some()).then_some(namespace)
    });
    report.cures = vec![account.adding(&[(&reference.owner, namespace)])];
    if !is_certain {
        let program = ownership.manager.as_deref().map(|name| format!(", by the program {}", Shown(name)));
        report.notes.push(format!("Another operator may have set that reference{}.", program.unwrap_or_default()));
    }
    (position, report)
}
