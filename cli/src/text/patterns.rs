//! Patterns for paths in Git's syntax, such as the user's `exclude`.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use clusterfit_policy::text::Shown;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::repository::real_path;

/// Lines as a `.gitignore` has them, each list with the folder that it starts at.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<Gitignore>);

impl Patterns {
    pub fn new<'l>(folder: &Path, lines: impl IntoIterator<Item = &'l str>) -> Result<Self> {
        let mut list = GitignoreBuilder::new(real_path(folder));
        for line in lines {
            ensure!(!line.starts_with("../"), "{} leads out of the folder that the patterns start at", Shown(line));
            // People write `./docs`, which Git would match with nothing.
            let pattern = line.strip_prefix("./").map_or_else(|| line.to_owned(), |rest| format!("/{rest}"));
            list.add_line(None, &pattern).map_err(|_| anyhow!("{} is not a pattern", Shown(line)))?;
        }
        Ok(Self(vec![list.build()?]))
    }

    pub fn and(mut self, more: &Self) -> Self {
        self.0.extend_from_slice(&more.0);
        self
    }

    /// `path` is absolute. A pattern for a folder around it does not count.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let matches = |list: &Gitignore| {
            path.strip_prefix(list.path()).is_ok_and(|inside| list.matched(inside, is_folder).is_ignore())
        };
        self.0.iter().any(matches)
    }
}
