//! What is wrong in an operator's source itself. What it shows of missing rules is evidence for those rules' own checks.

mod claims;
mod ids;
mod kinds;
pub(super) mod new_rules;

use clusterfit_policy::json::Path;
use clusterfit_policy::{Finding, Outcome, Rule};

pub(super) use self::kinds::KnownKinds;
use super::account::Account;
use super::names::Names;
use super::resource::Resource;
use crate::cluster::World;
use crate::model::{JudgedObjects, Options, Place, Report};

const WORKLOADS: [(&str, &str); 5] =
    [("", "pods"), ("apps", "daemonsets"), ("apps", "deployments"), ("apps", "statefulsets"), ("batch", "jobs")];

/// Each report is about the operator's workload, and at a line of its source.
pub(crate) fn run(world: &World<'_>, options: &Options, judged: &JudgedObjects<'_>) -> Vec<(usize, Report, Place)> {
    let Some(source) = &options.source else { return Vec::new() };
    let accounts = Account::all(world, judged, &options.evidence);
    let makes_pods =
        |account: &Account<'_>| WORKLOADS.iter().any(|(group, it)| account.may("create", &Resource::new(group, it)));
    let names = Names::new(world, &accounts, &options.evidence);
    let known = KnownKinds::of(source, &names);
    let likeliest = accounts.iter().max_by_key(|it| (known.are_reconciled_by(it), makes_pods(it), it.rules.len()));
    let Some(operator) = likeliest else { return Vec::new() };
    let mut reports = claims::reports(world, source, &names);
    reports.extend(options.has_profiles.then(|| ids::reports(source)).into_iter().flatten());
    reports.extend(source.unreadable.iter().map(|place| (unreadable(), place.clone())));
    reports.into_iter().map(|(report, place)| (operator.workload, report, place)).collect()
}

fn unreadable() -> Report {
    let finding = Finding::new(Rule::NotJudged, Path::default(), "this Go code could not be parsed");
    Report::new(Outcome::Warned, "the operator may have owners and IDs that were not seen".into(), vec![finding])
        .advice("mend the code, or pass over the file with --exclude")
}
