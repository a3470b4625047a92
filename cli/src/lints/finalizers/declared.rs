//! `--owner`: kinds that the maintainer says are owners, for which a missing rule is an error.

use clusterfit_policy::decision::Outcome;
use clusterfit_policy::owners::regular_plural;

use super::account::{Account, Resource, update_on};
use crate::judged::Reports;
use crate::offline::World;
use crate::owners::OwnerName;

impl OwnerName {
    /// People also write the plural, and the input may hold no CRD.
    fn resource(&self, world: &World<'_>, accounts: &[Account<'_>]) -> Resource {
        let as_typed = Resource::new(&self.group, &self.kind.to_ascii_lowercase());
        let mut in_group = world.inventory.resources.iter().filter(|((group, _), _)| *group == self.group);
        match in_group
            .find(|((_, kind), found)| kind.eq_ignore_ascii_case(&self.kind) || found.plural == as_typed.plural)
        {
            Some((_, found)) => Resource::new(&self.group, &found.plural),
            None if accounts.iter().flat_map(Account::named).any(|(named, _)| named == as_typed) => as_typed,
            None => Resource::new(&self.group, &regular_plural(&self.kind)),
        }
    }
}

pub(super) fn run(world: &World<'_>, accounts: &[Account<'_>], owners: &[OwnerName]) -> Reports {
    let mut reports = Reports::new();
    for owner in owners.iter().map(|owner| owner.resource(world, accounts)) {
        for account in lacking(accounts, &owner) {
            let owners = std::slice::from_ref(&owner);
            let problem = format!("lacks {}, and --owner declares that kind an owner", update_on(owners));
            reports.push(account.report(Outcome::Refused, account.rule_about(&owner), problem, owners));
        }
    }
    reports
}

/// The accounts that work with the owner and may not finalize it. If the rules point at none, some account must be able to.
fn lacking<'a, 'w>(accounts: &'a [Account<'w>], owner: &Resource) -> Vec<&'a Account<'w>> {
    let everything = Resource::new("*", "*");
    let operators =
        || accounts.iter().filter(|account| !account.children().is_empty() && !account.may("*", &everything));
    let signs: [&dyn Fn(&Account<'_>) -> bool; 2] =
        [&|account| account.may_write(&owner.sub("status")), &|account| account.rule_about(owner).is_some()];
    let found = signs
        .into_iter()
        .map(|sign| Vec::from_iter(operators().filter(|account| sign(account))))
        .find(|found| !found.is_empty());
    match found {
        Some(found) if owner.is_custom() || !found.iter().any(|account| account.may_finalize(owner)) => {
            found.into_iter().filter(|account| !account.may_finalize(owner)).collect()
        }
        _ if accounts.iter().any(|account| account.may_finalize(owner)) => Vec::new(),
        _ => accounts.iter().max_by_key(|account| account.children().len()).into_iter().collect(),
    }
}
