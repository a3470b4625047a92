//! The errors for input that gives nothing to judge.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::{Error, anyhow};

use super::charts::is_archive;
use crate::text::shown_path;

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

/// Helm also takes `repository/chart` and addresses, which are no files.
pub fn with_hint(error: Error, path: &Path) -> Error {
    let name = shown_path(path);
    let is_in_repository = name.split_once('/').is_some_and(|(repository, chart)| {
        !repository.is_empty() && !Path::new(repository).exists() && !chart.contains(['/', '.'])
    });
    match shlex::try_quote(&name) {
        Ok(chart) if is_in_repository || (name.contains("://") && is_archive(path)) => {
            anyhow!("{error:#}\n  If this is a chart in a Helm repository, run `helm pull {chart}` and name the .tgz.")
        }
        _ => error,
    }
}
