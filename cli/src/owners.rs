//! The kinds that `--owner` declares to be an operator's owners.

use std::str::FromStr;

/// `KIND.GROUP`, or `KIND` alone for the core group.
#[derive(Clone, Debug)]
pub struct OwnerName {
    pub(crate) kind: String,
    pub(crate) group: String,
}

impl FromStr for OwnerName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, group) = text.split_once('.').unwrap_or((text, ""));
        let is_valid = !kind.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '-');
        is_valid
            .then(|| Self { kind: kind.into(), group: group.into() })
            .ok_or("expected KIND.GROUP, such as Tenant.capsule.clastix.io")
    }
}
