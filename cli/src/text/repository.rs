//! The repository that a file comes with, which its files must not lead out of.

use std::path::{Component, Path, PathBuf};

/// With every link resolved. A path that does not exist is returned as it is.
pub fn real_path(path: &Path) -> PathBuf {
    // The folder of a bare file name is the empty path.
    let named = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    named.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Without `..` where that leads to the same file, so that reports name it as the repository does.
pub fn shortened(written: PathBuf) -> PathBuf {
    let mut short = PathBuf::new();
    for part in written.components() {
        if part == Component::ParentDir && short.file_name().is_some() {
            short.pop();
        } else {
            short.push(part);
        }
    }
    if !short.as_os_str().is_empty() && real_path(&short) == real_path(&written) { short } else { written }
}

#[derive(Clone, Debug)]
pub struct Repository {
    root: PathBuf,
}

impl Repository {
    /// The Git work tree that holds the path. Without one it is the working folder if that holds the path, and else
    /// the path's own folder.
    pub fn around(path: &Path) -> Self {
        Self::project_around(path).unwrap_or_else(|| Self { root: folder_of(path) })
    }

    /// None if neither a Git work tree nor the working folder holds the path.
    pub fn project_around(path: &Path) -> Option<Self> {
        let folder = folder_of(path);
        // People start programs in these, which hold far more than a project.
        let is_project = |working: &PathBuf| dirs::home_dir().is_none_or(|home| !real_path(&home).starts_with(working));
        let working = Some(real_path(Path::new("."))).filter(|working| folder.starts_with(working)).filter(is_project);
        Self::checkout_around(path).or(working.map(|root| Self { root }))
    }

    /// The Git work tree that holds the path.
    pub fn checkout_around(path: &Path) -> Option<Self> {
        folder_of(path).ancestors().find(|folder| folder.join(".git").exists()).map(|root| Self { root: root.into() })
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

    /// As [`Self::holds`], but a path that does not exist is judged by where it would be.
    pub fn would_hold(&self, path: &Path) -> bool {
        let path = Path::new(".").join(path);
        let mut folders = path.ancestors().take_while(|part| part.exists() || !part.ends_with(".."));
        folders.find(|part| part.exists()).is_some_and(|existing| self.holds(existing))
    }
}

fn folder_of(path: &Path) -> PathBuf {
    real_path(if path.is_dir() { path } else { path.parent().unwrap_or(path) })
}
