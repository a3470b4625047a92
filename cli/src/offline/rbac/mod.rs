//! Kubernetes' RBAC, over objects from files.

mod aggregation;
mod authorizer;
mod held;
mod index;
mod objects;
mod rule;
mod stock;

pub(super) use authorizer::Definition;
pub use authorizer::Rbac;
pub use held::{BoundRule, HeldRules};
pub use objects::{Binding, Reference, Role, RoleName, service_accounts_in};
pub(super) use objects::{GROUPS, Subject};
pub use rule::PolicyRule;
pub(super) use stock::{stock_bindings, stock_roles};
