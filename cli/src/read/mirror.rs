//! A folder as it would be with one file changed, without touching it: links to all that is there, and the new file.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::tools::PrivateFolder;

pub struct Mirror {
    /// What stands for the folder of the changed file.
    pub folder: PathBuf,
    _root: PrivateFolder,
}

impl Mirror {
    /// `file` is a real path. From its folder, `..` leads to the same things as before, for so many levels.
    pub fn new(file: &Path, content: &[u8], levels: usize) -> Result<Self> {
        let root = PrivateFolder::new()?;
        let mut steps = Vec::from_iter(file.ancestors().filter_map(|path| path.parent().zip(path.file_name())));
        steps.truncate(levels + 1);
        let mut path = root.path().to_owned();
        for (folder, next) in steps.into_iter().rev() {
            std::fs::create_dir_all(&path)?;
            link_all_but(next, folder, &path)?;
            path.push(next);
        }
        std::fs::write(&path, content)?;
        path.pop();
        Ok(Self { folder: path, _root: root })
    }
}

fn link_all_but(left_out: &OsStr, folder: &Path, into: &Path) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let name = entry?.file_name();
        if name != left_out {
            link(&folder.join(&name), &into.join(&name))?;
        }
    }
    Ok(())
}

#[cfg(unix)]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}

#[cfg(windows)]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_dir() { symlink_dir(target, name) } else { symlink_file(target, name) }
}
