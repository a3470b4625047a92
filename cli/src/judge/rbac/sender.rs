//! What is known of whoever applies the input, and whether that sends anything.

use anyhow::Result;
use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use serde_json::Value;

use crate::cluster::rbac::{Binding, RoleName};
use crate::cluster::{ClusterObject, Fact, World};
use crate::model::{Manifest, Options};

pub(super) const PASS_ROLES: &str = "pass the cluster's roles with --cluster, or use --live";

/// How much is known of what the sender may do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Knowledge {
    Whole,
    /// A binding names one of our stock roles, to which operators add rules for their namespaced kinds.
    OfStockRoles,
    /// A binding names a role that is in no file.
    Partial,
}

impl Knowledge {
    /// From the bindings that name the sender. None if nothing tells what it holds.
    pub fn of<'b>(world: &World<'_>, options: &Options, bindings: impl Iterator<Item = &'b Binding>) -> Option<Self> {
        if options.authority.is_some() {
            return Some(Self::Whole);
        }
        let roles = Vec::from_iter(bindings.flat_map(|binding| &binding.role));
        let is_in_files = |role: &&RoleName| {
            world.inventory.each_fact().any(|(_, object, fact)| {
                matches!(fact, Fact::Role(_))
                    && object.namespace == role.namespace
                    && object.manifest.identity.name == role.name
            })
        };
        match roles.iter().all(|role| world.cluster.rbac.rules_of_role(role).is_some()) {
            _ if roles.is_empty() => None,
            false => Some(Self::Partial),
            true if roles.iter().all(is_in_files) => Some(Self::Whole),
            true => Some(Self::OfStockRoles),
        }
    }

    pub fn is_enough_for(self, object: &ClusterObject<'_>) -> bool {
        let is_built_in = || built_in_kinds().any(|known| object.manifest.identity.is(known.group, known.kind));
        self == Self::Whole || (self == Self::OfStockRoles && (object.namespace.is_none() || is_built_in()))
    }
}

/// Applying an object that adds nothing to the stored one sends no request.
pub(super) fn is_unchanged(written: &Manifest, stored: &Manifest) -> Result<bool> {
    Ok(is_part_of(&serde_json::from_str(&written.json)?, &serde_json::from_str(&stored.json)?))
}

fn is_part_of(written: &Value, stored: &Value) -> bool {
    match (written, stored) {
        (Value::Null, _) => true,
        (Value::Object(members), _) => members.iter().all(|(key, member)| is_part_of(member, &stored[key])),
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(item, other)| is_part_of(item, other))
        }
        _ => written == stored,
    }
}
