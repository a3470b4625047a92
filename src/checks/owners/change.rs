//! One list of owner references, as it is stored and as it is sent.

use super::kinds::Kinds;
use crate::checks::context::Context;
use crate::json::Path;
use crate::lookup::Lookup;
use crate::model::access::{Access, Permission};
use crate::model::object::OwnerReference;
use crate::model::request::User;
use crate::settings::Action;
use crate::verdict::owners::Holder;

pub(super) struct ListChange<'r> {
    pub context: &'r Context<'r>,
    pub action: Action,
    pub kinds: &'r Kinds<'r>,
    pub holder: Holder,
    pub user: &'r User,
    pub path: Path,
    pub old: &'r [OwnerReference<'r>],
    pub new: &'r [OwnerReference<'r>],
}

impl ListChange<'_> {
    /// The question, if the sender lacks this permission.
    pub fn denies(&self, permission: Permission, name: &str) -> Lookup<Option<Access>> {
        self.context.denies(self.user, permission, name, self.context.freshness(self.action))
    }
}
