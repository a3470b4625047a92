//! `rbac-finalizers`: operators that cannot set a blocking reference to the kinds that they reconcile.

mod baseline;
mod declared;
mod evidence;
mod guess;
mod source;

use anyhow::{Result, ensure};

use super::account::Account;
use super::names::Names;
use crate::cluster::{Fact, World};
use crate::model::{Evidence, JudgedObjects, Options, OwnerName, Reports};

pub(super) fn run(world: &World<'_>, options: &Options, judged: &JudgedObjects<'_>) -> Result<Reports> {
    let Evidence { ownerships, is_named, .. } = &options.evidence;
    let is_asked = options.baseline.is_some() || options.source.is_some() || *is_named;
    if options.owners.is_empty() && ownerships.is_empty() && !is_asked {
        // No stock role names a custom kind.
        let has_roles = world.inventory.facts.values().any(|fact| matches!(fact, Fact::Role(_)));
        let accounts = (has_roles && options.checks_owners()).then(|| Account::each(world, judged, &options.evidence));
        return Ok(accounts.into_iter().flatten().flat_map(|account| guess::run(&account, |_| true)).collect());
    }
    let owners = Vec::from_iter(options.owners.iter().filter(|owner| !owner.is_none()));
    let has_none = options.owners.iter().any(OwnerName::is_none);
    ensure!(!has_none || owners.is_empty(), "--owner none cannot stand beside another --owner");
    let accounts = Account::all(world, judged, &options.evidence);
    ensure!(
        (owners.is_empty() && !is_asked) || !accounts.is_empty(),
        "--source, --owner, --owners-from and --baseline need a workload or a binding of a service account in the input"
    );
    let names = Names::new(world, &accounts, &options.evidence);
    let owners = owners.into_iter().map(|owner| names.typed(owner)).collect::<Result<Vec<_>>>()?;
    let mut reports = declared::run(&accounts, &owners);
    let learnt = evidence::run(world, &accounts, &names, &options.evidence);
    reports.extend(learnt.reports);
    if let Some(previous) = &options.baseline {
        reports.extend(baseline::run(&World::new(&options.existing, previous, options)?, &accounts));
    }
    let in_source = options.source.as_ref().map(|source| source::Owners::new(source, &names));
    reports.extend(in_source.iter().flat_map(|owners| owners.reports(&accounts)));
    // Whoever declares the owners has said all there is to guess, and so have the objects that an account has made.
    if options.owners.is_empty() {
        let is_open = |account: &_, kind: &_| in_source.as_ref().is_none_or(|owners| owners.is_open(account, kind));
        let unknown = accounts.iter().enumerate().filter(|(position, _)| !learnt.makers.contains(position));
        reports.extend(unknown.flat_map(|(_, account)| guess::run(account, |kind| is_open(account, kind))));
    }
    Ok(reports)
}
