//! Which package a file is in, and which package an import means.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::text::{Source, pattern};

static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?mR)^package\s+(\w+)\s*(//.*|/\*.*|;.*)?$"));
static MODULE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^\s*module\s+"?([^\s"]+)"#));

pub struct GoFile {
    pub source: Arc<Source>,
    /// Its import path, or the path of its folder if it is in no module.
    pub package: String,
    pub package_name: String,
}

/// A folder, and its import path if it has one.
pub struct Module {
    pub folder: PathBuf,
    pub path: String,
}

impl Module {
    pub fn of(folder: PathBuf, go_mod: &Source) -> Option<Self> {
        Some(Self { folder, path: MODULE.captures(&go_mod.text)?[1].to_owned() })
    }
}

impl GoFile {
    pub fn new(source: Source, folder: &Path, modules: &[Module]) -> Self {
        let inside =
            modules.iter().filter_map(|module| Some((folder.strip_prefix(&module.folder).ok()?, &*module.path)));
        let (inside, start) =
            inside.min_by_key(|(inside, start)| (start.is_empty(), inside.as_os_str().len())).unwrap_or((folder, ""));
        let parts = [start.into()].into_iter().chain(inside.iter().map(|part| part.to_string_lossy()));
        let package = Vec::from_iter(parts.filter(|part| !part.is_empty())).join("/");
        let package_name = PACKAGE.captures(&source.text).map_or(String::new(), |found| found[1].to_owned());
        Self { source: source.into(), package, package_name }
    }
}

/// The name of each of the source's own packages.
pub struct Packages(HashMap<String, String>);

impl Packages {
    pub fn of(files: &[GoFile]) -> Self {
        Self(files.iter().map(|file| (file.package.clone(), file.package_name.clone())).collect())
    }

    /// The package, and the names that it may go by. Another module's name is not known, but follows its path.
    pub fn imported<'s>(&'s self, path: &'s str) -> (&'s str, Vec<&'s str>) {
        let mut endings = [path].into_iter().chain(path.match_indices('/').map(|(at, _)| &path[at + 1..]));
        // With no go.mod, only the end of an import tells its folder.
        let may_be_ours = self.0.contains_key(path) || (path.contains('/') && !path.contains("k8s.io/"));
        match endings.find_map(|ending| self.0.get_key_value(ending)).filter(|_| may_be_ours) {
            Some((own, name)) => (own, vec![name]),
            None => {
                let mut parts = path.rsplit('/');
                let last = parts.next().unwrap_or(path);
                let is_major_version = last.strip_prefix('v').is_some_and(|it| it.parse::<u8>().is_ok_and(|it| it > 1));
                (path, [last].into_iter().chain(parts.next().filter(|_| is_major_version)).collect())
            }
        }
    }
}
