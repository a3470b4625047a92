//! What is kept of one file of an image.

use serde::{Deserialize, Serialize};

use super::capabilities::Capabilities;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub kind: Kind,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    /// What a process gains by executing this file.
    pub capabilities: Option<FileCapabilities>,
    /// All of a shell script or an account file, and the `#!` line of any other script.
    pub text: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Folder,
    Regular,
    Link(Box<str>),
    /// A device or a pipe.
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileCapabilities {
    pub permitted: Capabilities,
    /// The kernel refuses to execute such a file unless it can grant every permitted capability.
    pub is_effective: bool,
}

impl File {
    /// A folder that no layer lists, which the runtime makes on the way to something else.
    pub fn implied_folder() -> Self {
        Self { kind: Kind::Folder, mode: 0o755, uid: 0, gid: 0, capabilities: None, text: None }
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    pub fn is_program(&self) -> bool {
        self.kind == Kind::Regular && self.mode & 0o111 != 0
    }

    /// The words of the `#!` line.
    pub fn interpreter(&self) -> Option<Vec<&str>> {
        let line = self.text.as_deref()?.strip_prefix("#!")?.split('\n').next()?;
        Some(line.split([' ', '\t']).filter(|word| !word.is_empty()).collect())
    }
}

impl FileCapabilities {
    /// Reads the attribute `security.capability`: flags, then permitted and inheritable sets in 32-bit halves.
    pub fn parse(attribute: &[u8]) -> Option<Self> {
        let word = |index: usize| attribute.as_chunks().0.get(index).map(|bytes| u64::from(u32::from_le_bytes(*bytes)));
        let permitted = Capabilities::from_bits(word(1)? | word(3).unwrap_or(0) << 32);
        Some(Self { permitted, is_effective: word(0)? & 1 == 1 })
    }
}

pub fn is_shell(program: &str) -> bool {
    matches!(base_name(program), "sh" | "bash" | "dash" | "ash" | "ksh" | "zsh")
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
