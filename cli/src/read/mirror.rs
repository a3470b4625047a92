//! Folders as they would be with some files changed, without touching them: links to all that is there, and the drafts.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::text::Drafts;
use crate::tools::PrivateFolder;

pub struct Mirror {
    top: PathBuf,
    root: PrivateFolder,
}

impl Mirror {
    /// Each of the `folders` is a real path, and comes with the number of levels for which `..` must lead from it to
    /// the same things as before.
    pub fn new(folders: &[(&Path, usize)], drafts: &Drafts) -> Result<Self> {
        let highest = Vec::from_iter(folders.iter().filter_map(|(it, levels)| it.ancestors().take(levels + 1).last()));
        let is_above_all = |folder: &&Path| highest.iter().all(|other| other.starts_with(folder));
        let top = highest.first().and_then(|first| first.ancestors().find(is_above_all)).unwrap_or(Path::new("/"));
        let mirror = Self { top: top.to_owned(), root: PrivateFolder::new()? };

        let below = Vec::from_iter(drafts.iter().filter(|(file, _)| file.starts_with(top)));
        let innermost = folders.iter().map(|(it, _)| *it).chain(below.iter().filter_map(|(file, _)| file.parent()));
        let copied = BTreeSet::from_iter(innermost.flat_map(Path::ancestors).filter(|it| it.starts_with(top)));
        copied.iter().try_for_each(|folder| std::fs::create_dir_all(mirror.path_of(folder)))?;
        below.iter().try_for_each(|(file, source)| std::fs::write(mirror.path_of(file), source.bytes()))?;
        for folder in copied {
            for entry in folder.read_dir()? {
                let target = entry?.path();
                let name = mirror.path_of(&target);
                // A link would lead past the draft, to the file as it is on disk.
                if let Some(draft) = target.is_symlink().then(|| drafts.get(&target)).flatten() {
                    std::fs::write(name, draft.bytes())?;
                } else if !name.exists() {
                    link(&target, &name)?;
                }
            }
        }
        Ok(mirror)
    }

    /// What stands for this real path.
    pub fn path_of(&self, real: &Path) -> PathBuf {
        self.root.path().join("mirror").join(real.strip_prefix(&self.top).unwrap_or(Path::new("")))
    }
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
