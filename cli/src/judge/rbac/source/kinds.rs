//! The kinds that a source works with, which tell whose source it is.

use std::collections::BTreeSet;

use crate::judge::rbac::account::Account;
use crate::judge::rbac::names::Names;
use crate::judge::rbac::resource::Resource;
use crate::model::OperatorSource;

pub(in crate::judge::rbac) struct KnownKinds(BTreeSet<Resource>);

impl KnownKinds {
    pub fn of(source: &OperatorSource, names: &Names) -> Self {
        Self(source.kinds.iter().filter_map(|kind| names.in_source(kind)).collect())
    }

    pub fn contains(&self, kind: &Resource) -> bool {
        self.0.contains(kind)
    }

    pub fn are_reconciled_by(&self, account: &Account<'_>) -> bool {
        account.reconciled().iter().any(|kind| self.contains(kind))
    }

    /// Whether the account runs another operator than this one.
    pub fn rule_out(&self, account: &Account<'_>) -> bool {
        !account.reconciled().is_empty() && !self.are_reconciled_by(account)
    }
}
