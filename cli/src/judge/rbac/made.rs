//! The stored objects that the input's operators have made.

use clusterfit_policy::User;

use super::account::Account;
use super::makers::{Reference, Signs};
use super::names::Names;
use super::resource::Resource;
use crate::cluster::World;
use crate::model::{Child, Evidence, JudgedObjects, MadeBy, Options, OwnerName, Ownership};

pub(crate) struct Made<'e> {
    pub child: &'e Child,
    /// Its position among the children of the evidence.
    #[cfg_attr(not(feature = "network"), expect(dead_code, reason = "only a live cluster's children are read later"))]
    pub position: usize,
    pub maker: User,
    /// The positions of the accounts that it may as well be from, the maker first.
    pub(super) accounts: Vec<usize>,
    pub by: MadeBy,
    /// The namespace that the maker would create it in, if it may not do so everywhere.
    pub confined_to: Option<String>,
    pub owner_kinds: Vec<OwnerKind>,
}

/// A kind that the cluster of the evidence serves.
pub(crate) struct OwnerKind {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub is_namespaced: bool,
}

pub(crate) fn made<'e>(world: &World<'_>, options: &'e Options) -> Vec<Made<'e>> {
    made_by(world, &Account::all(world, &JudgedObjects::default(), &options.evidence), &options.evidence)
}

pub(super) fn made_by<'e>(world: &World<'_>, accounts: &[Account<'_>], evidence: &'e Evidence) -> Vec<Made<'e>> {
    let names = Names::new(world, accounts, evidence);
    let references = Reference::all(&names, evidence);
    let signs = Signs::new(world, accounts, &references);
    let made = |(position, child): (usize, &'e Child)| {
        let makers = signs.makers_of_child(child, &names, &references);
        let account = &accounts[*makers.first()?];
        let owner_kind = |Ownership { owner: owner @ OwnerName { kind, group }, version, .. }: &Ownership| {
            let resource = names.resource(owner);
            let (is_namespaced, Resource { plural, .. }) = (!account.is_cluster_scoped(&resource), resource);
            OwnerKind { group: group.clone(), version: version.clone(), kind: kind.clone(), plural, is_namespaced }
        };
        let seen_in = child.namespace.as_deref().unwrap_or_default();
        Some(Made {
            child,
            position,
            maker: account.user.clone(),
            by: MadeBy { service_account: account.name.clone(), resource: evidence.top_owner(child).cloned() },
            confined_to: account.confinement(&names.resource(&child.kind), seen_in).map(str::to_owned),
            owner_kinds: child.ownerships.iter().map(owner_kind).collect(),
            accounts: makers,
        })
    };
    evidence.children.iter().enumerate().filter_map(made).collect()
}
