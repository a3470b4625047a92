//! `--owner`: kinds that the maintainer says are owners, for which a missing rule is an error.

use clusterfit_policy::Outcome;

use crate::judge::rbac::account::Account;
use crate::judge::rbac::need::in_words;
use crate::judge::rbac::resource::Resource;
use crate::model::Reports;

pub(super) fn run(accounts: &[Account<'_>], owners: &[Resource]) -> Reports {
    let mut reports = Reports::new();
    for owner in owners {
        for account in lacking(accounts, owner) {
            let owners = std::slice::from_ref(owner);
            let problem = format!("lacks {}, and --owner declares that kind an owner", in_words(owners));
            reports.push(account.report(Outcome::Refused, account.rule_about(owner), problem, owners));
        }
    }
    reports
}

/// The accounts that work with the owner and may not finalize it. If the rules point at none, some account must be able to.
pub(super) fn lacking<'a, 'w>(accounts: &'a [Account<'w>], owner: &Resource) -> Vec<&'a Account<'w>> {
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
