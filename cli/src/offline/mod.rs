//! A cluster that consists of objects from files. The command judges against it, and `host/` serves it to the module.

mod authority;
mod cluster;
mod facts;
mod feature_gate;
mod home;
mod inventory;
mod lifetime;
mod namespace;
mod rbac;
mod sccs;
mod view;
mod world;

pub use cluster::OfflineCluster;
pub use facts::Fact;
pub use inventory::{ClusterObject, Inventory, UNNAMED_NAMESPACE};
pub use namespace::DeclaredNamespace;
pub use rbac::{Binding, BoundRule, HeldRules, PolicyRule, Rbac, Reference, Role, RoleName, service_accounts_in};
pub use view::{PredictedCluster, owner_groups};
pub use world::World;

pub use crate::access::Question;
