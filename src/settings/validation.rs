//! Checks that several settings share.

use crate::json::{Path, ReadError};

pub(super) fn require(text: &str, key: &'static str) -> Result<(), ReadError> {
    if text.is_empty() { Err(ReadError::missing(key)) } else { Ok(()) }
}

/// `apps/v1` in place of `apps` would match nothing, silently.
pub(super) fn check_api_group(group: &str) -> Result<(), ReadError> {
    if group.contains('/') {
        return Err(ReadError::at(Path::of(&["apiGroup"]), "must be a group without its version, such as apps"));
    }
    Ok(())
}
