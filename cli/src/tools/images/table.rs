//! The files of an image once all its layers are applied. CRI-O unpacks each layer alone, and lays it over the others.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clusterfit_policy::text::Shown;

use super::file::{File, Kind};
use super::layer::{Change, Layer};
use super::limits::{FILES, LINKS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(usize);

struct Node {
    parent: FileId,
    name: Arc<str>,
    file: File,
    children: BTreeMap<Arc<str>, FileId>,
    /// The last layer that has it.
    layer: usize,
}

pub struct FileTable {
    nodes: Vec<Node>,
    /// How many layers have been begun.
    layers: usize,
    /// The folders that a layer writes in and does not list, as they were before. CRI-O makes such a folder anew.
    remade: BTreeMap<FileId, File>,
}

/// Where a path leads.
pub struct Resolved {
    /// The last file on the way that exists.
    pub last: FileId,
    /// The names that are left after it. With none, `last` is the file at the path.
    pub missing: Vec<String>,
    /// The folders in which a name was looked up.
    pub searched: Vec<FileId>,
}

impl Resolved {
    pub fn found(&self) -> Option<FileId> {
        self.missing.is_empty().then_some(self.last)
    }
}

impl Default for FileTable {
    fn default() -> Self {
        let (file, children) = (File::implied_folder(), BTreeMap::new());
        let root = Node { parent: Self::ROOT, name: "".into(), file, children, layer: 0 };
        Self { nodes: vec![root], layers: 0, remade: BTreeMap::new() }
    }
}

impl FileTable {
    pub const ROOT: FileId = FileId(0);

    /// Each layer is a tar, plain or compressed.
    pub fn of_layers(layers: &[&[u8]]) -> Result<Self> {
        let mut table = Self::default();
        layers.iter().try_for_each(|layer| table.apply(Layer::read(*layer, layer.len() as u64, None)?))?;
        Ok(table)
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.nodes[id.0].file
    }

    /// Unlike CRI-O, containerd keeps the owner and mode of a folder that a later layer writes in and does not list.
    pub fn file_under_containerd(&self, id: FileId) -> &File {
        self.remade.get(&id).unwrap_or(self.file(id))
    }

    pub fn children(&self, id: FileId) -> impl DoubleEndedIterator<Item = FileId> {
        self.nodes[id.0].children.values().copied()
    }

    /// The file itself, then each folder above it.
    pub fn ancestors(&self, id: FileId) -> impl Iterator<Item = FileId> {
        std::iter::successors(Some(id), |id| (*id != Self::ROOT).then(|| self.nodes[id.0].parent))
    }

    pub fn path(&self, id: FileId) -> String {
        let mut names: Vec<&str> = self.ancestors(id).map(|id| &*self.nodes[id.0].name).collect();
        names.reverse();
        if id == Self::ROOT { "/".to_owned() } else { names.join("/") }
    }

    /// With its links followed, whether or not its end exists.
    pub fn real_path(&self, path: &Resolved) -> String {
        let mut real = std::path::PathBuf::from(self.path(path.last));
        real.extend(&path.missing);
        real.to_string_lossy().into_owned()
    }

    pub fn walk(&self) -> impl Iterator<Item = FileId> {
        self.walk_from(Self::ROOT)
    }

    /// This file and all below it, each folder before its content.
    pub fn walk_from(&self, top: FileId) -> impl Iterator<Item = FileId> {
        let mut pending = vec![top];
        std::iter::from_fn(move || pending.pop().inspect(|id| pending.extend(self.children(*id).rev())))
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.resolve(path)?.found()
    }

    /// Follows a path and its links as the kernel does, from the root. None if the links form a loop.
    pub fn resolve(&self, path: &str) -> Option<Resolved> {
        let mut pending: Vec<&str> = path.rsplit('/').filter(|name| !name.is_empty()).collect();
        let (mut last, mut searched, mut links) = (Self::ROOT, Vec::new(), 0);
        while let Some(name) = pending.last().filter(|_| self.file(last).is_folder()) {
            let node = &self.nodes[last.0];
            searched.push(last);
            let next = match *name {
                "." => last,
                ".." => node.parent,
                name if node.children.contains_key(name) => node.children[name],
                _ => break,
            };
            pending.pop();
            let Kind::Link(target) = &self.file(next).kind else {
                last = next;
                continue;
            };
            links += 1;
            if links > LINKS {
                return None;
            }
            pending.extend(target.rsplit('/').filter(|name| !name.is_empty()));
            if target.starts_with('/') {
                last = Self::ROOT;
            }
        }
        Some(Resolved { last, missing: pending.into_iter().rev().map(str::to_owned).collect(), searched })
    }

    pub(super) fn apply(&mut self, layer: Layer) -> Result<()> {
        // Neighbours in a layer mostly share their folder. A path with no link in it need not be followed again.
        let mut known = None;
        self.layers += 1;
        for change in layer.changes() {
            let (path, change) = change?;
            let (folder, name) = split(path);
            let id = match known {
                Some((same, id)) if same == folder => id,
                _ => {
                    let id = self.make_folder(folder)?;
                    known = (self.path(id)[1..] == *folder).then_some((folder, id));
                    id
                }
            };
            match change {
                Change::Add(file) => drop(self.put(id, name, file)?),
                Change::HardLink(target) => {
                    let file = self.linked(&target).cloned().with_context(|| {
                        format!("{} is a hard link to {}, which is no file of the image", Shown(path), Shown(&target))
                    })?;
                    self.put(id, name, file)?;
                }
                Change::Remove => drop(self.nodes[id.0].children.remove(name)),
                Change::Empty => self.nodes[id.0].children.clear(),
            }
        }
        Ok(())
    }

    fn linked(&self, target: &str) -> Option<&File> {
        let (folder, name) = split(target);
        let id = self.nodes[self.find(folder)?.0].children.get(name)?;
        Some(self.file(*id)).filter(|file| !file.is_folder())
    }

    /// Only this layer's own links are followed. One of a layer below is hidden by a new folder.
    fn make_folder(&mut self, path: &str) -> Result<FileId> {
        let mut last = Self::ROOT;
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            ensure!(name != "..", "the path {} leads through a folder that does not exist", Shown(path));
            let existing = self.nodes[last.0].children.get(name).copied();
            let own = existing.filter(|id| self.nodes[id.0].layer == self.layers);
            last = match own.map(|id| (id, &self.file(id).kind)) {
                Some((id, Kind::Folder)) => id,
                Some((id, Kind::Link(_))) => {
                    let Some(target) = self.resolve(&self.path(id)) else {
                        bail!("the path {} is past the limit of {LINKS} links, which may form a loop", Shown(path));
                    };
                    self.make_folder(&format!("{}/{}", self.path(target.last), target.missing.join("/")))?
                }
                _ => {
                    let before = existing.map(|id| self.file_under_containerd(id).clone()).filter(File::is_folder);
                    let id = self.put(last, name, File::implied_folder())?;
                    self.remade.extend(before.filter(|file| *file != File::implied_folder()).map(|file| (id, file)));
                    id
                }
            };
        }
        Ok(last)
    }

    /// A folder that replaces a folder keeps its content. The empty name stands for `parent` itself.
    fn put(&mut self, parent: FileId, name: &str, file: File) -> Result<FileId> {
        ensure!(!name.is_empty() || file.is_folder(), "its root is not a folder");
        let existing = if name.is_empty() { Some(parent) } else { self.nodes[parent.0].children.get(name).copied() };
        if let Some(id) = existing {
            let node = &mut self.nodes[id.0];
            if !file.is_folder() {
                node.children.clear();
            }
            (node.file, node.layer) = (file, self.layers);
            self.remade.remove(&id);
            return Ok(id);
        }
        ensure!(self.nodes.len() < FILES, "it is past the limit of {FILES} files");
        let id = FileId(self.nodes.len());
        let name = Arc::<str>::from(name);
        self.nodes[parent.0].children.insert(name.clone(), id);
        self.nodes.push(Node { parent, name, file, children: BTreeMap::new(), layer: self.layers });
        Ok(id)
    }
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
