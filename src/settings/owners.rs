//! The `owners` settings.

use super::exempt::names_user;
use super::{Action, check_api_group, require};
use crate::json::{ReadError, read_struct};
use crate::request::User;

/// Owner references and finalizers.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(default, deny_unknown_fields))]
pub struct Owners {
    pub action: Action,
    /// Owner kinds that need no look-up of their CRD.
    pub kinds: Vec<OwnerKind>,
    /// Finalizers that only some may remove.
    pub finalizers: Vec<ProtectedFinalizer>,
}
read_struct!(Owners { "action" => action, "kinds" => kinds, "finalizers" => finalizers });

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(deny_unknown_fields, rename_all = "camelCase"))]
pub struct OwnerKind {
    #[cfg_attr(feature = "schema", schemars(default))]
    pub api_group: String,
    pub kind: String,
    pub plural: String,
    /// Default: true.
    pub namespaced: Option<bool>,
}
read_struct!(OwnerKind {
    "apiGroup" => api_group,
    "kind" => kind,
    "plural" => plural,
    "namespaced" => namespaced,
} then OwnerKind::check);

impl OwnerKind {
    fn check(&self) -> Result<(), ReadError> {
        check_api_group(&self.api_group)?;
        require(&self.kind, "kind")?;
        require(&self.plural, "plural")
    }
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
pub struct ProtectedFinalizer {
    pub name: String,
    /// Who may remove it. A trailing * matches a prefix.
    #[cfg_attr(feature = "schema", schemars(default))]
    pub users: Vec<String>,
    #[cfg_attr(feature = "schema", schemars(default))]
    pub groups: Vec<String>,
}
read_struct!(ProtectedFinalizer { "name" => name, "users" => users, "groups" => groups } then ProtectedFinalizer::check);

impl ProtectedFinalizer {
    fn check(&self) -> Result<(), ReadError> {
        require(&self.name, "name")
    }

    pub(crate) fn belongs_to(&self, user: &User) -> bool {
        names_user(&self.users, &self.groups, user)
    }
}
