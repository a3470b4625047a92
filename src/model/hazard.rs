//! What a host knows against changing who a pod runs as, and a request does not show.

#[derive(Clone, Debug, PartialEq)]
pub enum Hazard {
    Data(DataVolume),
    /// One of the pod's images was to be read, and could not be.
    UnreadImage,
}

/// A volume that may hold data already. Each claim has its name.
#[derive(Clone, Debug, PartialEq)]
pub enum DataVolume {
    /// The cluster has this claim.
    ExistingClaim(String),
    /// The cluster has this workload, and so the claims that were made for it.
    ClaimsOfInstalled,
    /// The input mounts this claim, and does not make it.
    OutsideClaim(String),
    /// The input makes this claim from a source, or binds it to a volume that exists.
    FilledClaim(String),
    /// The policy has not seen this claim start empty under the namespace's present range.
    UnmarkedClaim(String),
    /// The claims in the pod's namespace may not be listed.
    HiddenClaims,
    /// Storage that the pod names itself, such as `nfs` or `hostPath`.
    Direct { name: String, kind: String },
}

impl DataVolume {
    /// Whether the kubelet may give its files to the pod's `fsGroup`.
    pub fn takes_fs_group(&self) -> bool {
        !matches!(self, Self::Direct { kind, .. } if kind == "hostPath" || kind == "nfs")
    }
}
