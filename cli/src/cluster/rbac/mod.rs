//! Kubernetes' RBAC, over objects from files.

mod aggregation;
mod authorizer;
mod held;
mod index;
mod objects;
mod rule;
mod stock;

pub use self::authorizer::{Definition, Rbac};
pub use self::held::{BoundRule, HeldRules};
pub use self::objects::{Binding, GROUPS, Role, RoleName, Subject, service_accounts_in};
pub use self::rule::PolicyRule;
pub use self::stock::{stock_bindings, stock_roles};
