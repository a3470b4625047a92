//! The files of this repository.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clusterfit::text::Source;
use serde_json::Value;

/// A path in this repository.
pub fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The documents of a YAML or JSON text, without the empty ones.
pub fn documents(source: &Source) -> Result<Vec<Value>> {
    Ok(clusterfit::text::yaml::parse(source)?
        .iter()
        .map(|node| node.to_value())
        .filter(|value| !value.is_null())
        .collect())
}

pub fn read_documents(path: impl AsRef<Path>) -> Result<Vec<Value>> {
    documents(&Source::read(&in_repository(path))?)
}
