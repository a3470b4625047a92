//! Files as they would be after a change that is not written yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::file_name::shown_path;
use super::repository::real_path;
use super::source::Source;

/// By their real path.
#[derive(Clone, Default)]
pub struct Drafts(BTreeMap<PathBuf, Arc<Source>>);

impl Drafts {
    /// Each takes the place of the file that it was made from.
    pub fn of<'s>(sources: impl Iterator<Item = &'s Source>) -> Self {
        Self(sources.filter_map(|source| Some((key(source.path.as_ref()?), source.clone().into()))).collect())
    }

    pub fn get(&self, path: &Path) -> Option<&Source> {
        (!self.0.is_empty()).then(|| self.0.get(&key(path)))?.map(Arc::as_ref)
    }

    /// The draft of this file, or else what is on disk.
    pub fn read(&self, path: &Path) -> Result<Source> {
        let Some(draft) = self.get(path) else {
            return Source::read(path);
        };
        let mut source = draft.with_text(draft.text.clone());
        (source.name, source.path) = (shown_path(path), Some(path.to_owned()));
        Ok(source)
    }

    pub fn put(&mut self, path: &Path, source: Source) {
        self.0.insert(key(path), source.into());
    }

    /// Those of these files.
    pub fn only<'p>(&self, files: impl Iterator<Item = &'p PathBuf>) -> Self {
        let files = files.take_while(|_| !self.0.is_empty());
        Self(
            files
                .filter_map(|file| self.0.get_key_value(&key(file)))
                .map(|(file, it)| (file.clone(), it.clone()))
                .collect(),
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Path, &Source)> {
        self.0.iter().map(|(path, source)| (path.as_path(), &**source))
    }
}

/// A draft may be of a file that does not exist.
fn key(path: &Path) -> PathBuf {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) if !path.exists() => real_path(folder).join(name),
        _ => real_path(path),
    }
}
