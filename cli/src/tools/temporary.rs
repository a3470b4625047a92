//! Temporary files, which nobody else may read and which outlast no signal.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::interrupt::{Cleanup, uninterrupted};

/// It is removed with all that it holds when this is dropped.
pub struct PrivateFolder {
    path: PathBuf,
    _removal: Cleanup,
}

impl PrivateFolder {
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        uninterrupted(|| {
            let folder =
                builder.prefix("clusterfit-").rand_bytes(10).tempdir().context("cannot make a temporary folder")?;
            Ok(Self { path: folder.path().to_owned(), _removal: Cleanup::new(|| drop(folder)) })
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes an empty file in it.
    pub fn create(&self) -> Result<(File, PathBuf)> {
        uninterrupted(|| Ok(tempfile::NamedTempFile::new_in(&self.path)?.keep()?))
    }

    /// Makes a file in it.
    pub fn write(&self, bytes: &[u8]) -> Result<PathBuf> {
        let (mut file, path) = self.create()?;
        file.write_all(bytes).context("cannot write a temporary file")?;
        Ok(path)
    }
}

/// A file that has no name, and so is gone with the last process that holds it open.
pub(super) fn nameless_file() -> Result<File> {
    let file = tempfile::tempfile().context("cannot make a temporary file")?;
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(file)
}
