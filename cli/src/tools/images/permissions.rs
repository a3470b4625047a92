//! What the kernel lets a process do with a file.

use std::collections::BTreeSet;
use std::ops::{BitAnd, BitOr, Sub};

use super::capabilities::Capabilities;
use super::file::File;
use super::table::{FileId, FileTable, Resolved};

const LAST_MAPPED_ID: u32 = 65_535;

/// The three bits of one class of a mode. On a folder, execute means that it may be entered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access(u32);

impl Access {
    pub const NONE: Self = Self(0);
    pub const EXECUTE: Self = Self(1);
    pub const WRITE: Self = Self(2);
    pub const READ: Self = Self(4);

    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }
}

impl BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Access {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Access {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// Who a container's process is.
#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub uid: u32,
    pub gid: u32,
    /// Every group, the GID included.
    pub groups: BTreeSet<u32>,
    /// The bounding set. Only root holds these from the start.
    pub capabilities: Capabilities,
    pub is_root_read_only: bool,
    /// Whether a setuid program or a file's capabilities give it more, beyond the container's own command.
    pub may_escalate: bool,
    pub has_user_namespace: bool,
    /// Whether CRI-O has unpacked its image, and not containerd.
    pub is_under_crio: bool,
}

impl Process {
    pub fn holds(&self, capability: Capabilities) -> bool {
        self.uid == 0 && self.capabilities.contains(capability)
    }

    /// The kernel takes the bits of one class only, even where a later class allows more.
    pub fn access(&self, file: &File) -> Access {
        // A user namespace has no name for this file's owner, so it is nobody's, and nothing overrides its mode.
        if self.has_user_namespace && file.uid.max(file.gid) > LAST_MAPPED_ID {
            return Access(file.mode & 0o7) - Access::WRITE;
        }
        let shift = match (file.uid == self.uid, self.groups.contains(&file.gid)) {
            (true, _) => 6,
            (false, true) => 3,
            (false, false) => 0,
        };
        let mut access = Access(file.mode >> shift & 0o7);
        let execute_if = |is_allowed| if is_allowed { Access::EXECUTE } else { Access::NONE };
        if self.holds(Capabilities::DAC_READ_SEARCH) {
            access = access | Access::READ | execute_if(file.is_folder());
        }
        if self.holds(Capabilities::DAC_OVERRIDE) {
            access = access | Access::READ | Access::WRITE | execute_if(file.is_folder() || file.is_program());
        }
        if self.is_root_read_only { access - Access::WRITE } else { access }
    }

    /// The access to a file as its runtime has unpacked it.
    pub fn access_to(&self, files: &FileTable, id: FileId) -> Access {
        self.access(if self.is_under_crio { files.file(id) } else { files.file_under_containerd(id) })
    }

    /// The access to the last file of a path, which is none unless every folder on the way may be entered.
    pub fn access_along(&self, files: &FileTable, path: &Resolved) -> Access {
        if self.closed_folder(files, path).is_some() { Access::NONE } else { self.access_to(files, path.last) }
    }

    /// The first folder on the way that may not be entered.
    pub fn closed_folder(&self, files: &FileTable, path: &Resolved) -> Option<FileId> {
        path.searched.iter().copied().find(|folder| !self.access_to(files, *folder).contains(Access::EXECUTE))
    }

    /// The capabilities for lack of which the kernel refuses to execute this file.
    pub fn lacks_for(&self, file: &File) -> Capabilities {
        let demanded = file.capabilities.filter(|capabilities| capabilities.is_effective);
        demanded.map_or(Capabilities::NONE, |demanded| demanded.permitted - self.capabilities)
    }
}
