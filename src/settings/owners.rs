//! The `owners` settings.

use super::exempt::names_user;
use super::modes::Action;
use super::validation::{check_api_group, require};
use crate::json::{ReadError, declare_struct};
use crate::model::request::User;

declare_struct! {
    /// Owner references and finalizers.
    pub struct Owners [default] {
        "action" => action: Action,
        /// Owner kinds that need no look-up of their CRD.
        "kinds" => kinds: Vec<OwnerKind>,
        /// Finalizers that only some may remove.
        "finalizers" => finalizers: Vec<ProtectedFinalizer>,
    }
}

declare_struct! {
    pub struct OwnerKind {
        "apiGroup" => api_group: String [default],
        "kind" => kind: String,
        "plural" => plural: String,
        /// Default: true.
        "namespaced" => namespaced: Option<bool>,
    } then OwnerKind::check
}

impl OwnerKind {
    fn check(&self) -> Result<(), ReadError> {
        check_api_group(&self.api_group)?;
        require(&self.kind, "kind")?;
        require(&self.plural, "plural")
    }
}

declare_struct! {
    pub struct ProtectedFinalizer {
        "name" => name: String,
        /// Who may remove it. A trailing * matches a prefix.
        "users" => users: Vec<String> [default],
        "groups" => groups: Vec<String> [default],
    } then ProtectedFinalizer::check
}

impl ProtectedFinalizer {
    fn check(&self) -> Result<(), ReadError> {
        require(&self.name, "name")
    }

    pub(crate) fn belongs_to(&self, user: &User) -> bool {
        names_user(&self.users, &self.groups, user)
    }
}
