//! The files that a flag such as `--cluster` names, whose folders hold nothing but manifests.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::errors::no_manifests;
use super::walk::{Sought, Walk, Walked};
use crate::model::Input;
use crate::text::{Failures, Patterns, Source};

/// Files, the YAML and JSON files below folders, and standard input for `-`. Each file is read once.
fn texts_in(paths: &[PathBuf]) -> Result<Vec<Source>> {
    let walk = Walk { paths, excluded: &Patterns::default(), follows_ignore_rules: false, sought: Sought::MANIFESTS };
    let Walked { found, failures, .. } = walk.run();
    ensure!(failures.is_empty(), Failures(failures));
    found.iter().map(|file| Source::read(file)).collect()
}

/// What a command has saved, such as a cluster's objects. A `kubectl get` that finds nothing still prints a list.
pub fn saved_in(paths: &[PathBuf]) -> Result<Input> {
    let texts = texts_in(paths)?;
    if let Some(empty) = texts.iter().find(|source| source.text.trim().is_empty()) {
        bail!(
            "{} is empty, so the command that was to save it may have failed. Save it again, or leave it out",
            empty.name
        );
    }
    Input::parse(texts)
}

/// The same, and fails if the paths hold no object at all.
pub fn objects_in(paths: &[PathBuf]) -> Result<Input> {
    let input = saved_in(paths)?;
    ensure!(input.manifests().next().is_some(), no_manifests(paths));
    Ok(input)
}
