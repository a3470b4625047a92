//! What Git ignores.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};

use super::process::Process;
use crate::text::{Repository, real_path};

/// Git's ignore rules, as they hold below one folder.
pub struct IgnoreRules {
    patterns: IncrementalIgnore,
    is_in_git: bool,
    /// The files that a pattern covers and that have been committed all the same, with their folders.
    tracked: OnceCell<HashSet<PathBuf>>,
}

impl IgnoreRules {
    pub fn below(folder: &Path) -> Self {
        // An unpacked archive has its own `.gitignore` files, but nothing tells which of those above it are its own.
        let is_in_git = Repository::checkout_around(folder).is_some();
        let mut rules = WalkBuilder::new(real_path(folder));
        rules.hidden(false).ignore(false).require_git(is_in_git).parents(is_in_git).git_global(is_in_git);
        Self { patterns: rules.build_matchers().swap_remove(0), is_in_git, tracked: OnceCell::new() }
    }

    /// `path` starts at the folder.
    pub fn ignore(&mut self, path: &Path, is_folder: bool) -> bool {
        self.patterns.matched(path, is_folder).is_ignore()
            && !(self.is_in_git && self.tracked.get_or_init(|| tracked_in(self.patterns.root())).contains(path))
    }
}

/// Empty where `git` cannot tell. The report names what was ignored.
fn tracked_in(folder: &Path) -> HashSet<PathBuf> {
    // With either setting left to a repository, it could have Git run a program.
    let arguments =
        "-c core.fsmonitor=false -c safe.bareRepository=explicit ls-files -z --cached --ignored --exclude-standard";
    let mut git = Process::new("git", arguments.split(' '));
    git.command.current_dir(folder);
    let listed = git.output().unwrap_or_default();
    listed.split_terminator('\0').flat_map(|file| Path::new(file).ancestors()).map(Path::to_owned).collect()
}
