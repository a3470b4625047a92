//! What Git ignores, where a repository comes from, and copies of other repositories.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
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

/// The addresses of a work tree's remotes. Empty where `git` cannot tell.
pub fn remotes(root: &Path) -> Vec<String> {
    let mut git = Process::new("git", ["config", "--local", "--get-regexp", r"^remote\..*\.url$"]);
    git.command.current_dir(root);
    git.output().unwrap_or_default().lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect()
}

/// An address in a repository must not make Git read a local folder, run a helper or wait for a password.
pub fn only_over_the_network(mut process: Process) -> Process {
    process.command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git").env("GIT_TERMINAL_PROMPT", "0");
    process
}

/// Fills an empty folder with one branch, tag or commit.
pub fn check_out(address: &str, revision: &str, into: &Path) -> Result<()> {
    let fetch = ["fetch", "--quiet", "--depth=1", "--", address, revision];
    for arguments in [&["init", "--quiet"][..], &fetch, &["checkout", "--quiet", "FETCH_HEAD"]] {
        let mut git = only_over_the_network(Process::new("git", arguments));
        // In a hook of Git's, these name the user's own repository.
        git.command.current_dir(into).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git.output()?;
    }
    Ok(())
}
