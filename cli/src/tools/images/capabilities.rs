//! Sets of Linux capabilities.

use std::ops::{BitAnd, BitOr, Sub};

use serde::{Deserialize, Serialize};

/// In the order of the kernel's numbers.
const NAMES: &str = "CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE \
    NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE \
    SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL \
    SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capabilities(u64);

impl Capabilities {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << 41) - 1);
    pub const DAC_OVERRIDE: Self = Self(1 << 1);
    pub const DAC_READ_SEARCH: Self = Self(1 << 2);
    pub const NET_BIND_SERVICE: Self = Self(1 << 10);

    /// What CRI-O gives a container on OpenShift, before the pod's `drop` and `add`.
    pub fn of_cri_o() -> Self {
        Self::named("CHOWN DAC_OVERRIDE FSETID FOWNER SETGID SETUID SETPCAP NET_BIND_SERVICE KILL".split(' '))
    }

    /// What Docker and containerd give.
    pub fn of_containerd() -> Self {
        Self::of_cri_o() | Self::named(["NET_RAW", "SYS_CHROOT", "MKNOD", "AUDIT_WRITE", "SETFCAP"])
    }

    /// Takes names as a pod writes them, in any case and with or without `CAP_`. An unknown name adds nothing.
    pub fn named(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let one = |name: &str| match name.strip_prefix("CAP_").unwrap_or(name) {
            "ALL" => Self::ALL,
            name => NAMES.split(' ').position(|known| known == name).map_or(Self::NONE, |bit| Self(1 << bit)),
        };
        names.into_iter().fold(Self::NONE, |set, name| set | one(&name.as_ref().to_ascii_uppercase()))
    }

    pub fn from_bits(bits: u64) -> Self {
        Self(bits) & Self::ALL
    }

    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        NAMES.split(' ').enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, name)| name)
    }
}

impl BitOr for Capabilities {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Capabilities {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Capabilities {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_are_the_masks_that_the_kernel_shows() {
        assert_eq!(Capabilities::of_containerd(), Capabilities(0xa804_25fb));
        assert_eq!(Capabilities::of_cri_o(), Capabilities(0x5fb));
        assert_eq!(Capabilities::named(NAMES.split(' ')), Capabilities::ALL);
        assert_eq!(Capabilities::named(["cap_net_bind_service", "nonsense"]), Capabilities::NET_BIND_SERVICE);
    }
}
