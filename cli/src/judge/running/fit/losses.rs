//! The access to an image's files that one process has and another lacks.

use std::collections::{BTreeMap, BTreeSet};

use super::launch::Launch;
use crate::tools::images::{Access, File, FileId, FileTable, Kind, Process};

/// With more places than this, those in one folder are reported as that folder.
pub const FEW_PLACES: usize = 6;
/// `useradd` makes a mailbox, which no container uses.
const MAIL_FOLDERS: [&str; 2] = ["/var/mail", "/var/spool/mail"];
/// These hold every program's files, so a cure must not change one of them as a whole.
pub(super) const SHARED_FOLDERS: &str = "/ /bin /etc /home /lib /opt /run /sbin /srv /tmp /usr /usr/bin /usr/lib /usr/local \
    /usr/local/bin /usr/local/etc /usr/local/lib /usr/local/share /usr/sbin /usr/share /var /var/cache /var/lib /var/log";

#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    pub path: String,
    /// None for a folder that the process would have to make.
    pub file: Option<FileId>,
    pub access: Access,
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// Only the file or folder itself is needed.
    Itself,
    /// It and what it holds.
    Whole,
    /// This many files or folders in it.
    Within(usize),
}

impl Loss {
    /// Whether an empty volume at this path would hide no file.
    pub fn is_empty_folder(&self, files: &FileTable) -> bool {
        self.file.is_none_or(|top| files.walk_from(top).all(|id| files.file(id).is_folder()))
    }
}

pub fn is_shared_folder(files: &FileTable, folder: FileId) -> bool {
    SHARED_FOLDERS.split(' ').any(|path| files.find(path) == Some(folder))
}

/// The topmost places where `after` may do less than `before`.
pub fn between(before: &Process, after: &Process, launch: &Launch<'_>) -> Vec<Loss> {
    let files = launch.files;
    let mail: BTreeSet<FileId> = MAIL_FOLDERS.iter().filter_map(|path| files.find(path)).collect();
    let mut places = Places::new();
    let mut pending = vec![FileTable::ROOT];
    while let Some(id) = pending.pop() {
        let file = files.file(id);
        if launch.hidden.contains(&id) || mail.contains(&id) {
            continue;
        }
        let had = useful(before.access_to(files, id), file);
        let lost = had - useful(after.access_to(files, id), file);
        if lost != Access::NONE {
            places.insert(id, (lost | lost_below(before, after, launch, id), Extent::Whole));
        } else if had.contains(Access::EXECUTE) {
            pending.extend(files.children(id));
        }
    }
    while places.len() > FEW_PLACES && merge_neighbours(&mut places, files) {}
    let loss = |(id, (access, extent))| Loss { path: files.path(id), file: Some(id), access, extent };
    let mut losses: Vec<Loss> = places.into_iter().map(loss).collect();
    losses.sort_by(|one, other| one.path.cmp(&other.path));
    losses
}

/// Leaves out the bits that nothing depends on: a link's, writing to a program, and any of a closed folder.
fn useful(access: Access, file: &File) -> Access {
    match file.kind {
        Kind::Link(_) => Access::NONE,
        Kind::Folder if !access.contains(Access::EXECUTE) => Access::NONE,
        _ if file.is_program() => access - Access::WRITE,
        _ => access,
    }
}

/// Reading, if it is lost for a file in this folder: the folder's own mode does not show that.
fn lost_below(before: &Process, after: &Process, launch: &Launch<'_>, top: FileId) -> Access {
    let lost = |file: &File| useful(before.access(file), file) - useful(after.access(file), file);
    let is_unreadable = |id| !launch.hidden.contains(&id) && lost(launch.files.file(id)).contains(Access::READ);
    if launch.files.walk_from(top).any(is_unreadable) { Access::READ } else { Access::NONE }
}

type Places = BTreeMap<FileId, (Access, Extent)>;

/// Replaces the places below the deepest folders that hold several by those folders. False if there are none.
fn merge_neighbours(places: &mut Places, files: &FileTable) -> bool {
    let mut below: BTreeMap<FileId, usize> = BTreeMap::new();
    for folder in places.keys().flat_map(|id| files.ancestors(*id).skip(1)) {
        *below.entry(folder).or_default() += 1;
    }
    below.retain(|folder, count| *count > 1 && !is_shared_folder(files, *folder));
    let depth = |folder: &FileId| files.ancestors(*folder).count();
    let Some(deepest) = below.keys().map(depth).max() else { return false };
    below.retain(|folder, _| depth(folder) == deepest);
    for (id, (access, extent)) in std::mem::take(places) {
        let Some(folder) = files.ancestors(id).skip(1).find(|folder| below.contains_key(folder)) else {
            places.insert(id, (access, extent));
            continue;
        };
        let count = |extent| if let Extent::Within(count) = extent { count } else { 1 };
        let merged = places.entry(folder).or_insert((Access::NONE, Extent::Within(0)));
        *merged = (merged.0 | access, Extent::Within(count(merged.1) + count(extent)));
    }
    true
}
