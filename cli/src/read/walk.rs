//! Finds the files of one sort below a folder.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::passed_over::{PassedOver, Reason};
use crate::text::{Failure, Patterns, Repository, real_path, shown_path};
use crate::tools::IgnoreRules;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// Each sought file that was met is in one of these lists, by itself or with its folder.
#[derive(Default)]
pub struct Walked {
    /// In the order of the paths, and below each sorted by name.
    pub found: Vec<PathBuf>,
    pub passed_over: Vec<PassedOver>,
    pub failures: Vec<Failure>,
}

pub struct Walk<'w> {
    /// Any that is no folder is found as it is.
    pub paths: &'w [PathBuf],
    pub excluded: &'w Patterns,
    pub follows_ignore_rules: bool,
    pub sought: Sought,
}

pub struct Sought {
    pub is_wanted: fn(&Path) -> bool,
    /// Whether a folder is found as a whole, and not entered.
    pub is_whole: fn(&Path) -> bool,
    /// Whether a folder is not even looked at.
    pub is_unwanted: fn(&Path) -> bool,
}

impl Sought {
    pub const MANIFESTS: Self = Self { is_wanted: is_manifest, is_whole: |_| false, is_unwanted: |_| false };
}

impl Walk<'_> {
    /// Links are followed within the repository, and what two paths lead to is found once.
    pub fn run(&self) -> Walked {
        let (mut all, mut seen) = (Walked::default(), HashSet::new());
        for path in self.paths {
            let Walked { found, passed_over, failures } = self.at(path);
            for path in found {
                if seen.insert(real_path(&path)) {
                    all.found.push(path);
                } else {
                    all.passed_over.push(PassedOver { path, reason: Reason::Repeated });
                }
            }
            all.passed_over.extend(passed_over);
            all.failures.extend(failures);
        }
        all
    }

    fn at(&self, path: &Path) -> Walked {
        if !path.is_dir() || (self.sought.is_whole)(path) {
            return Walked { found: vec![path.to_owned()], ..Walked::default() };
        }
        match self.below(path, self.follows_ignore_rules.then(|| IgnoreRules::below(path))) {
            // Whoever names a folder of build output means the files in it.
            walked if walked.found.is_empty() && self.follows_ignore_rules => self.below(path, None),
            walked => walked,
        }
    }

    fn below(&self, folder: &Path, mut ignore_rules: Option<IgnoreRules>) -> Walked {
        let (repository, real_folder) = (Repository::around(folder), real_path(folder));
        let mut reason_against = |path: &Path, is_folder| match path.strip_prefix(folder).ok()? {
            inside if inside.as_os_str().is_empty() => None,
            _ if is_hidden(path) => Some(Reason::Hidden),
            inside if self.excluded.matches(&real_folder.join(inside), is_folder) => Some(Reason::Excluded),
            inside if ignore_rules.as_mut().is_some_and(|rules| rules.ignore(inside, is_folder)) => {
                Some(Reason::Ignored)
            }
            _ => (is_folder && holds_dependencies(path)).then_some(Reason::Dependencies),
        };
        let (mut walked, mut entered) = (Walked::default(), HashSet::from([real_folder.clone()]));
        let entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        let mut entries =
            entries.filter_entry(|entry| !(entry.file_type().is_dir() && (self.sought.is_unwanted)(entry.path())));
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) if entry.file_type().is_dir() => entry,
                Ok(entry) if entry.file_type().is_file() && (self.sought.is_wanted)(entry.path()) => entry,
                Ok(_) => continue,
                Err(error) => {
                    let path = error.path().unwrap_or(folder);
                    match reason_against(path, path.is_dir()).or(error.loop_ancestor().map(|_| Reason::Repeated)) {
                        Some(reason) => walked.passed_over.push(PassedOver { path: path.to_owned(), reason }),
                        None => walked.failures.extend(failure(&error, path, &self.sought)),
                    }
                    continue;
                }
            };
            let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
            let mut is_repeated = || is_folder && (leads_back_up(&entry) || !entered.insert(real_path(path)));
            if let Some(reason) = reason_against(path, is_folder).or_else(|| is_repeated().then_some(Reason::Repeated))
            {
                walked.passed_over.push(PassedOver { path: path.to_owned(), reason });
            } else if entry.path_is_symlink() && !repository.holds(path) && !self.is_named(path) {
                walked.failures.push(link_out(path));
            } else if !is_folder || (self.sought.is_whole)(path) {
                walked.found.push(path.to_owned());
            } else {
                continue;
            }
            if is_folder {
                entries.skip_current_dir();
            }
        }
        walked
    }

    /// Whether the user has named what a link leads to, or a folder around that.
    fn is_named(&self, link: &Path) -> bool {
        let is_in = |named: &PathBuf| real_path(link).starts_with(real_path(named));
        self.paths.iter().any(|named| is_in(named) && Repository::around(named).holds(link))
    }
}

fn link_out(link: &Path) -> Failure {
    let problem = "is a link that leads out of the repository, so it was not read; name its target too, or exclude it";
    Failure::at(link, format!("{} {problem}", shown_path(link)))
}

/// None for a broken link that is not named like a sought file.
fn failure(error: &walkdir::Error, path: &Path, sought: &Sought) -> Option<Failure> {
    let cause = error.io_error()?;
    let is_broken_link = path.is_symlink() && cause.kind() != ErrorKind::PermissionDenied;
    (!is_broken_link || (sought.is_wanted)(path))
        .then(|| Failure::at(path, format!("cannot read {}: {cause}", shown_path(path))))
}

/// A link to a folder that holds the link is a loop, even if that folder is above the one that is searched.
fn leads_back_up(entry: &DirEntry) -> bool {
    let holds_link = |folder: &Path| real_path(folder).starts_with(real_path(entry.path()));
    entry.path_is_symlink() && entry.path().parent().is_some_and(holds_link)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Of npm, Python, Go or Composer. Any other `vendor` may hold manifests that are installed.
fn holds_dependencies(folder: &Path) -> bool {
    let has = |file| folder.join(file).is_file();
    folder.ends_with("node_modules")
        || has("pyvenv.cfg")
        || (folder.ends_with("vendor") && (has("modules.txt") || has("autoload.php")))
}

fn is_manifest(path: &Path) -> bool {
    path.ends_with("Kustomization")
        || path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}
