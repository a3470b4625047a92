//! What objects are judged against: namespaces, SCCs and RBAC, from files or from a live cluster.

mod facts;
mod feature_gate;
mod from_files;
mod home;
mod inventory;
mod lifetime;
#[cfg(feature = "network")]
pub mod live;
mod namespace;
pub mod rbac;
mod sccs;
mod view;
mod world;

pub use self::facts::Fact;
pub use self::from_files::OfflineCluster;
pub use self::inventory::{ClusterObject, Inventory, Key, definition_of};
pub use self::namespace::DeclaredNamespace;
pub use self::sccs::scc_names;
pub use self::world::World;
