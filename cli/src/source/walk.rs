//! Finds the YAML and JSON files below a folder.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use walkdir::{DirEntry, WalkDir};

use super::name::shown_path;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// The YAML and JSON files below a folder, sorted by name. Any other path is returned as it is.
pub fn files_below(path: &Path) -> Result<Vec<PathBuf>> {
    walk(path, |_| false).into_iter().collect()
}

/// As [`files_below`], but it goes on after an error, and returns a folder whole where `stop_at` is true for it.
///
/// Hidden files and folders are left out. Symbolic links are followed, and each folder is entered once.
pub fn walk(path: &Path, stop_at: impl Fn(&Path) -> bool) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let mut entered = HashSet::new();
    let is_wanted = |entry: &DirEntry| {
        let is_new_folder = |entered: &mut HashSet<_>| !leads_back_up(entry) && entered.insert(real_path(entry.path()));
        (entry.depth() == 0 || !is_hidden(entry.path())) && (!entry.file_type().is_dir() || is_new_folder(&mut entered))
    };
    let mut entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    let mut found = Vec::new();
    while let Some(entry) = entries.next() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() && stop_at(entry.path()) => {
                entries.skip_current_dir();
                found.push(Ok(entry.into_path()));
            }
            Ok(entry) if entry.file_type().is_file() && is_manifest(entry.path()) => found.push(Ok(entry.into_path())),
            Ok(_) => {}
            Err(error) => found.extend(failure(&error, path).map(Err)),
        }
    }
    found
}

/// The paths without those that lead to the same file as an earlier one.
pub fn distinct(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    paths.into_iter().filter(|path| seen.insert(real_path(path))).collect()
}

/// None where nothing that we would have read is lost: a loop, or a broken link that is not named like a manifest.
fn failure(error: &walkdir::Error, root: &Path) -> Option<anyhow::Error> {
    let (path, cause) = (error.path().unwrap_or(root), error.io_error()?);
    let is_broken_link = path.is_symlink() && cause.kind() != ErrorKind::PermissionDenied;
    let is_harmless = error.depth() > 0 && (is_hidden(path) || (is_broken_link && !is_manifest(path)));
    (!is_harmless).then(|| anyhow!("cannot read {}: {cause}", shown_path(path)))
}

/// A link to a folder that holds the link is a loop, even if that folder is above the one that is searched.
fn leads_back_up(entry: &DirEntry) -> bool {
    let holds_link = |folder: &Path| real_path(folder).starts_with(real_path(entry.path()));
    entry.depth() > 0 && entry.path_is_symlink() && entry.path().parent().is_some_and(holds_link)
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}
