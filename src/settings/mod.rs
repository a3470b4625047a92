//! The policy's settings. The doc comments here become the descriptions in the JSON Schema.

mod exempt;
mod images;
mod modes;
mod owners;
mod pods;
mod profiles;
mod root;
mod templates;
mod validation;

pub use exempt::Exempt;
pub use images::Images;
pub use modes::{Action, Phase, Platform};
pub use owners::{OwnerKind, Owners, ProtectedFinalizer};
pub use pods::{Pods, RepairKind, template_locations};
pub use profiles::ProfileSource;
pub use root::{Namespaces, Settings};
pub use templates::{Layout, TemplateLocation};
