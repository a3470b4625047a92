//! `--source`: kinds that the operator's code makes blocking owners.

use std::collections::BTreeMap;

use clusterfit_policy::Outcome;

use super::declared::lacking;
use super::guess::mistake;
use crate::judge::rbac::account::Account;
use crate::judge::rbac::names::Names;
use crate::judge::rbac::need::in_words;
use crate::judge::rbac::resource::Resource;
use crate::judge::rbac::source::KnownKinds;
use crate::model::{Blocks, OperatorSource, OwnerSite, Report, Reports};

pub(super) struct Owners<'s> {
    /// Each owner, with the first of the most certain lines that make it one.
    sites: BTreeMap<Resource, &'s OwnerSite>,
    known: KnownKinds,
    /// Whether any other kind may be a blocking owner too.
    has_gaps: bool,
}

impl<'s> Owners<'s> {
    pub fn new(source: &'s OperatorSource, names: &Names) -> Self {
        let known = KnownKinds::of(source, names);
        let mut owners = Self { sites: BTreeMap::new(), known, has_gaps: !source.unreadable.is_empty() };
        for site in &source.owners {
            let kinds = Vec::from_iter(site.kinds.iter().filter_map(|kind| names.in_source(kind)));
            owners.has_gaps |= kinds.is_empty() && site.blocks != Blocks::No;
            for kind in kinds {
                let known = owners.sites.entry(kind).or_insert(site);
                *known = if site.blocks > known.blocks { site } else { known };
            }
        }
        owners
    }

    /// Whether the source leaves it open if the kind is a blocking owner.
    pub fn is_open(&self, account: &Account<'_>, kind: &Resource) -> bool {
        match self.sites.get(kind) {
            Some(site) => site.blocks == Blocks::Unseen,
            None if self.known.contains(kind) => self.has_gaps,
            // A library may reconcile a kind that the input defines.
            None => account.is_declared(kind) || self.known.rule_out(account),
        }
    }

    pub fn reports(&self, accounts: &[Account<'_>]) -> Reports {
        // An owner that no account may read belongs to a program of the repository that the input does not install.
        let is_read = |owner: &Resource| accounts.iter().any(|account| account.rule_about(owner).is_some());
        let blocking = self.sites.iter().filter(|(owner, site)| site.blocks >= Blocks::Perhaps && is_read(owner));
        let reports_of = |(owner, site): (&Resource, &&OwnerSite)| {
            Vec::from_iter(lacking(accounts, owner).into_iter().map(|account| missing_rule(account, owner, site)))
        };
        blocking.flat_map(reports_of).collect()
    }
}

fn missing_rule(account: &Account<'_>, owner: &Resource, site: &OwnerSite) -> (usize, Report) {
    let (outcome, makes) =
        if site.blocks == Blocks::Yes { (Outcome::Refused, "makes") } else { (Outcome::Warned, "may make") };
    let (owners, near_miss) = (std::slice::from_ref(owner), mistake(account, owner));
    let aside = near_miss.as_ref().map(|(_, mistake)| format!(": {mistake}")).unwrap_or_default();
    let problem = format!("lacks {}, and {} {makes} that kind a blocking owner{aside}", in_words(owners), site.place);
    account.report(outcome, near_miss.map(|(rule, _)| rule).or_else(|| account.rule_about(owner)), problem, owners)
}
