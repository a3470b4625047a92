//! The repository that a file comes with, which its files must not lead out of.

use std::path::{Path, PathBuf};

/// With every link resolved. A path that does not exist is returned as it is.
pub fn real_path(path: &Path) -> PathBuf {
    // The folder of a bare file name is the empty path.
    let named = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    named.canonicalize().unwrap_or_else(|_| path.to_owned())
}

#[derive(Clone, Debug)]
pub struct Repository {
    root: PathBuf,
}

impl Repository {
    /// The Git work tree that holds the path. Without one it is the working folder if that holds the path, and else
    /// the path's own folder.
    pub fn around(path: &Path) -> Self {
        let folder = real_path(if path.is_dir() { path } else { path.parent().unwrap_or(path) });
        let work_tree = folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).map(Path::to_owned);
        // People start programs in these, which hold far more than a project.
        let is_project = |working: &PathBuf| dirs::home_dir().is_none_or(|home| !real_path(&home).starts_with(working));
        let working = Some(real_path(Path::new("."))).filter(|working| folder.starts_with(working)).filter(is_project);
        Self { root: work_tree.or(working).unwrap_or(folder) }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The path from the root, after links are followed. None if it leads outside, into Git's own folder, or nowhere.
    pub fn path_to(&self, path: &Path) -> Option<PathBuf> {
        let inside = real_path(path).strip_prefix(&self.root).ok().filter(|_| path.exists())?.to_owned();
        // A checkout in CI keeps its token there.
        inside.iter().all(|name| name != ".git").then_some(inside)
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.path_to(path).is_some()
    }
}
