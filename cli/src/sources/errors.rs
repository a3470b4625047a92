//! The errors for input that gives nothing to judge.

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::{Error, anyhow};

use crate::source::shown_path;

/// The error for a standard input of nothing but comments, which is what a post-renderer gets from an empty chart.
#[derive(Debug)]
pub struct EmptyStream(pub String);

impl Display for EmptyStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&no_manifests(&["-".into()]))
    }
}

impl std::error::Error for EmptyStream {}

pub fn no_manifests(paths: &[PathBuf]) -> String {
    let names = Vec::from_iter(paths.iter().map(|path| shown_path(path))).join(", ");
    format!("no manifests in {names}: expected YAML or JSON objects with apiVersion, kind and metadata")
}

/// Several errors, each printed as it would be alone.
pub fn all_of<'e>(failures: impl IntoIterator<Item = &'e Error>) -> Error {
    anyhow!(Vec::from_iter(failures.into_iter().map(|error| format!("{error:#}"))).join("\nerror: "))
}
