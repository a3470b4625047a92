//! One volume in the tool, whose folders stand in for all that a container mounts. No path of the user's is mounted.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use clusterfit_policy::text::Shown;
use tar::EntryType;

use crate::tools::images::File;
use crate::tools::{ContainerTool, Kind, Made, Program};

const MOUNT_PATH: &str = "/clusterfit-scratch";

#[derive(Clone, Copy)]
pub struct Rights {
    pub uid: u32,
    pub gid: u32,
    pub mode: u32,
}

impl Rights {
    pub const fn of_root(mode: u32) -> Self {
        Self { uid: 0, gid: 0, mode }
    }

    pub fn of(file: &File) -> Self {
        Self { uid: file.uid, gid: file.gid, mode: file.mode }
    }

    /// For a file with this content, or else for a folder.
    pub fn header(self, content: Option<&[u8]>) -> tar::Header {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(if content.is_some() { EntryType::Regular } else { EntryType::Directory });
        header.set_uid(self.uid.into());
        header.set_gid(self.gid.into());
        header.set_mode(self.mode);
        header.set_size(content.unwrap_or_default().len() as u64);
        header
    }
}

pub struct Scratch<'e> {
    tool: &'e ContainerTool,
    /// Never started: files go in and out of a volume only through a container. It must be removed first.
    door: Made,
    _volume: Made,
    /// Where the tool keeps the volume.
    root: String,
    /// What is still to be written. A folder has no content.
    pending: BTreeMap<String, (Rights, Option<Vec<u8>>)>,
}

impl<'e> Scratch<'e> {
    pub fn new(tool: &'e ContainerTool, any_image: &str) -> Result<Self> {
        let volume = tool.reserve(Kind::Volume);
        tool.text(["volume", "create", &volume.name])?;
        let root = tool.text(["volume", "inspect", "--format", "{{.Mountpoint}}", &volume.name])?;
        let (door, mount) = (tool.reserve(Kind::Container), format!("--volume={}:{MOUNT_PATH}", volume.name));
        let flags = ["--pull=never", "--network=none", "--entrypoint=none"];
        tool.text([&["create", "--name", &door.name, &mount], &flags[..], &[any_image]].concat())?;
        Ok(Self { tool, door, _volume: volume, root, pending: BTreeMap::new() })
    }

    pub fn folder(&mut self, path: &str, rights: Rights) {
        self.pending.entry(path.to_owned()).or_insert((rights, None));
    }

    pub fn file(&mut self, path: &str, rights: Rights, content: Vec<u8>) {
        self.pending.insert(path.to_owned(), (rights, Some(content)));
    }

    /// Makes the folders of `sub_path` that `top` lacks, as the kubelet does. The tool would follow a link that an
    /// earlier container has put there out of the volume, so a link is refused.
    pub fn open_sub_path(&mut self, top: &str, sub_path: &str, rights: Rights) -> Result<()> {
        self.write()?;
        let source = format!("{}:{MOUNT_PATH}/{top}", self.door.name);
        let mut missing = Vec::from_iter(beginnings(&format!("{top}/{sub_path}")).map(str::to_owned));
        for entry in tar::Archive::new(self.tool.stdout(["cp", &source, "-"])?).entries_with_seek()? {
            let entry = entry?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).trim_end_matches('/').to_owned();
            let is_plain = matches!(entry.header().entry_type(), EntryType::Directory | EntryType::Regular);
            ensure!(is_plain || !missing.contains(&path), "its subPath {} leads through a link", Shown(sub_path));
            missing.retain(|wanted| *wanted != path);
        }
        ensure!(!missing.iter().any(|path| path == top), "the engine does not show what a volume holds");
        missing.iter().for_each(|path| self.folder(path, rights));
        Ok(())
    }

    pub fn write(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let (pending, target) = (std::mem::take(&mut self.pending), format!("{}:{MOUNT_PATH}", self.door.name));
        // Docker keeps the archive's owners unless it is told otherwise, and podman the other way round.
        let flags = if self.tool.program == Program::Podman { &["--archive=false"][..] } else { &[] };
        self.tool.feed(&[&["cp"], flags, &["-", &target]].concat(), |out| {
            let mut archive = tar::Builder::new(out);
            for (path, (rights, content)) in pending {
                let rights = Rights { uid: self.tool.id(rights.uid), gid: self.tool.id(rights.gid), ..rights };
                let content = content.as_deref();
                archive.append_data(&mut rights.header(content), path, content.unwrap_or_default())?;
            }
            Ok(archive.finish()?)
        })
    }

    /// The flag that mounts one of its paths.
    pub fn mount(&self, path: &str, target: &str, is_read_only: bool) -> Result<String> {
        ensure!(!path.contains(':') && !target.contains(':'), "its mount at {} has a colon in a path", Shown(target));
        let (target, access) = (target.trim_start_matches('/'), if is_read_only { "ro" } else { "rw" });
        Ok(format!("--volume={}/{path}:/{target}:{access}", self.root))
    }
}

/// `a`, `a/b` and `a/b/c` for `a/b/c`.
pub fn beginnings(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at]).chain([path])
}

/// Without `.` and spare slashes. Kubernetes refuses the paths that this refuses.
pub fn relative(path: &str) -> Result<String> {
    let names = Vec::from_iter(path.split('/').filter(|name| !matches!(*name, "" | ".")));
    ensure!(!path.starts_with('/') && !names.contains(&".."), "the path {} leads out of its volume", Shown(path));
    Ok(names.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_in_its_volume() {
        assert_eq!(relative("./a//b..c/").unwrap(), "a/b..c");
        assert!(["/a", "..", "a/../../b"].iter().all(|path| relative(path).is_err()));
    }
}
