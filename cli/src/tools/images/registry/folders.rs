//! Where podman and Docker keep their configuration.

use std::path::{Path, PathBuf};

pub const PODMAN_SYSTEM: &str = "/etc/containers";

pub fn from_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// podman follows `XDG_CONFIG_HOME` for some of its files only, so both folders count.
pub fn podman_user() -> impl Iterator<Item = PathBuf> {
    let folders = [from_variable("XDG_CONFIG_HOME"), dirs::home_dir().map(|home| home.join(".config"))];
    folders.into_iter().flatten().map(|folder| folder.join("containers"))
}

pub fn docker_user() -> Option<PathBuf> {
    from_variable("DOCKER_CONFIG").or_else(|| Some(dirs::home_dir()?.join(".docker")))
}

/// In the order of their names. A folder that is missing or closed to us has none.
pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files = Vec::from_iter(paths.filter(|path| path.is_file() && path.extension() == Some(extension.as_ref())));
    files.sort();
    files
}
