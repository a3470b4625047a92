//! `rbac-finalizers`: operators that cannot set a blocking reference to the kinds that they reconcile.

mod account;
mod baseline;
mod declared;
mod guess;

use anyhow::{Result, ensure};

use self::account::Account;
use crate::judged::{JudgedObjects, Reports};
use crate::offline::World;
use crate::options::Options;

pub(super) fn run(world: &World<'_>, options: &Options, judged: &JudgedObjects<'_>) -> Result<Reports> {
    let accounts = Account::all(world, judged);
    let is_exact = !options.owners.is_empty() || options.baseline.is_some();
    ensure!(
        !is_exact || !accounts.is_empty(),
        "--owner and --baseline need a workload or a binding of a service account in the input"
    );
    let mut reports = declared::run(world, &accounts, &options.owners);
    if let Some(previous) = &options.baseline {
        reports.extend(baseline::run(&World::new(&options.existing, previous, options)?, &accounts));
    }
    // Whoever declares the owners has said all there is to guess.
    if options.owners.is_empty() {
        reports.extend(accounts.iter().flat_map(guess::run));
    }
    Ok(reports)
}
