//! How deep a document may be, and how much a file may grow as it is read.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Error, Result};

use crate::text::source::Source;

/// With aliases followed. Kubewarden's host has the same limit.
pub(super) const MAX_DEPTH: usize = 128;
/// More than the largest request that an API server takes.
const SPARE_BYTES: usize = 4 << 20;

pub(super) fn too_deep(source: &Source, at: usize) -> Error {
    source.error(at, format!("values are nested deeper than the limit of {MAX_DEPTH} levels"))
}

/// The bytes that aliases, a Template's parameters and copied annotations may still add to one file.
pub struct Growth(AtomicUsize);

impl Growth {
    /// What a value counts for besides its text, since even an empty one takes memory.
    pub(super) const PER_VALUE: usize = 8;

    pub fn allowed_for(source: &Source) -> Self {
        Self((SPARE_BYTES + source.text.len() * 10).into())
    }

    pub fn size_of(value: &serde_json::Value) -> usize {
        use serde_json::Value;
        Self::PER_VALUE
            + match value {
                Value::String(text) => text.len(),
                Value::Array(items) => items.iter().map(Self::size_of).sum(),
                Value::Object(members) => {
                    members.iter().map(|(key, member)| Self::PER_VALUE + key.len() + Self::size_of(member)).sum()
                }
                _ => 0,
            }
    }

    /// `culprits` are what the error blames, such as "aliases".
    pub fn spend(&self, bytes: usize, culprits: &str) -> Result<(), String> {
        let left = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes));
        left.map(drop).map_err(|_| {
            format!("{culprits} expand past the limit of ten times the file plus {} MiB", SPARE_BYTES >> 20)
        })
    }
}
