//! `--baseline`: the owners that the previous release could finalize.

use std::collections::BTreeSet;

use crate::cluster::World;
use crate::judge::rbac::account::Account;
use crate::judge::rbac::baseline::{Loss, losses};
use crate::judge::rbac::resource::Resource;
use crate::model::Reports;

pub(super) fn run(previous: &World<'_>, accounts: &[Account<'_>]) -> Reports {
    losses(previous, accounts, owners_of).iter().map(Loss::report).collect()
}

/// The owners that the old rules named. Of those that a wildcard covered, only the ones still reconciled count.
fn owners_of(before: &Account<'_>, now: &Account<'_>) -> BTreeSet<Resource> {
    let reconciled = now.reconciled();
    let is_spelled_out =
        |owner: &Resource| owner.plural == "*" && reconciled.iter().any(|kind| kind.group == owner.group);
    let named = before.named_finalizers().map(|(owner, _)| owner).filter(|owner| !is_spelled_out(owner));
    named.chain(reconciled.iter().cloned()).collect()
}
