//! Replaces files without losing anything: their owner, mode, extended attributes and hard links stay.

use std::fs::{File, Metadata};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempPath};

use super::interrupt::{is_interrupted, uninterrupted};
use crate::text::{Source, say};

/// Each file comes as it was read, and as it is to be. None is touched until all of them are ready.
pub fn write(files: &[(&Source, &Source)]) -> Result<()> {
    uninterrupted(|| {
        let result = replace_all(files);
        // After a signal the command ends here, and the user must know what became of the files.
        match &result {
            Ok(()) if is_interrupted() => say("interrupted, but every file was written first"),
            Err(error) if is_interrupted() => say(format_args!("{error:#}")),
            _ => {}
        }
        result
    })
}

fn replace_all(files: &[(&Source, &Source)]) -> Result<()> {
    let mut prepared = Vec::new();
    for (old, new) in files {
        prepared.push(prepare(old, new).with_context(|| format!("cannot write {}, so nothing was changed", old.name))?);
        ensure!(!is_interrupted(), "interrupted, so nothing was changed");
    }
    for (position, (replacement, (old, new))) in prepared.into_iter().zip(files).enumerate() {
        let outcome = || match Vec::from_iter(files[..position].iter().map(|(done, _)| done.name.as_str())).join(", ") {
            done if done.is_empty() => "nothing was changed".to_owned(),
            done => format!("only these were changed: {done}"),
        };
        replacement.commit(old, new).with_context(|| format!("cannot write {}, so {}", old.name, outcome()))?;
    }
    Ok(())
}

enum Replacement {
    /// A finished copy takes the file's place in one step.
    Rename(TempPath, PathBuf),
    /// No copy can stand in for the file: it has other names, or an owner or attributes that we may not give away.
    Overwrite(PathBuf),
}

fn prepare(old: &Source, new: &Source) -> Result<Replacement> {
    // Through a link, it is the target that must change.
    let path = old.path.as_ref().context("it is not a file")?.canonicalize()?;
    let metadata = path.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    ensure!(!metadata.permissions().readonly(), "it is read-only");
    ensure!(std::fs::read(&path)? == old.bytes(), "it has changed since it was read");
    let copy = path
        .parent()
        .filter(|_| !has_other_names(&metadata))
        .map(|folder| tempfile::Builder::new().prefix(".clusterfit-").tempfile_in(folder));
    if let Some(Ok(mut copy)) = copy {
        copy.write_all(&new.bytes())?;
        if give_identity(&path, &copy).is_ok() {
            copy.as_file().sync_all()?;
            return Ok(Replacement::Rename(copy.into_temp_path(), path));
        }
    }
    File::options().write(true).open(&path)?;
    Ok(Replacement::Overwrite(path))
}

impl Replacement {
    fn commit(self, old: &Source, new: &Source) -> io::Result<()> {
        match self {
            // A file that is mounted on its own cannot be renamed over.
            Self::Rename(copy, path) => copy.persist(&path).or_else(|_| Self::Overwrite(path).commit(old, new)),
            Self::Overwrite(path) => {
                let mut file = File::options().write(true).open(path)?;
                overwrite(&mut file, &new.bytes()).inspect_err(|_| drop(overwrite(&mut file, &old.bytes())))
            }
        }
    }
}

fn overwrite(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(0))?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

#[cfg(unix)]
fn has_other_names(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
fn has_other_names(_: &Metadata) -> bool {
    false
}

/// Fails if the copy cannot be all that the original is.
#[cfg(unix)]
fn give_identity(original: &Path, copy: &NamedTempFile) -> Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let metadata = original.metadata()?;
    fchown(copy.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
    let names = |path: &Path| match xattr::list(path) {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(Vec::new()),
        listed => listed.map(Vec::from_iter),
    };
    // The copy may have inherited an access list from its folder.
    for name in [names(original)?, names(copy.path())?].concat() {
        match xattr::get(original, &name)? {
            value if value == xattr::get(copy.path(), &name)? => {}
            Some(value) => xattr::set(copy.path(), &name, &value)?,
            None => xattr::remove(copy.path(), &name)?,
        }
    }
    Ok(copy.as_file().set_permissions(metadata.permissions())?)
}

#[cfg(not(unix))]
fn give_identity(_: &Path, _: &NamedTempFile) -> Result<()> {
    anyhow::bail!("access lists cannot be copied here")
}
