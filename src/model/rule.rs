//! The rule ids. They are part of the public contract.

use std::fmt::{self, Display};

macro_rules! rules {
    ($($variant:ident = $id:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($variant,)+ }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$variant,)+];

            pub fn id(self) -> &'static str {
                match self { $(Rule::$variant => $id,)+ }
            }
        }
    };
}

rules! {
    RunAsUser = "run-as-user",
    RunAsGroup = "run-as-group",
    FsGroup = "fs-group",
    SupplementalGroups = "supplemental-groups",
    SeLinux = "selinux",
    Privileges = "privileges",
    Capabilities = "capabilities",
    HostAccess = "host-access",
    UserNamespace = "user-namespace",
    Volumes = "volumes",
    ReadOnlyRoot = "read-only-root",
    Seccomp = "seccomp",
    Sysctls = "sysctls",
    RequiredScc = "required-scc",
    NoProfile = "no-profile",
    NamespaceRange = "namespace-range",
    WontStart = "wont-start",
    ImageUidReplaced = "image-uid-replaced",
    OwnerFinalizers = "owner-finalizers",
    OwnerDelete = "owner-delete",
    OwnerUnknownKind = "owner-unknown-kind",
    OwnerScope = "owner-scope",
    FinalizerProtected = "finalizer-protected",
    RbacFinalizers = "rbac-finalizers",
    RbacSubresource = "rbac-subresource",
    OperatorIds = "operator-ids",
SidecarInjection = "sidecar-injection",
    SccSkipped = "scc-skipped",
    LookupFailed = "lookup-failed",
    LimitExceeded = "limit-exceeded",
    PodSecurity = "pod-security",
    CsiVolume = "csi-volume",
    RbacEscalation = "rbac-escalation",
    InvalidScc = "invalid-scc",
    NeedsAdmin = "needs-admin",
    RemovedApi = "removed-api",
    NotJudged = "not-judged",
    LowPort = "low-port",
    ImageFiles = "image-files",
    HostPathSeLinux = "host-path-selinux",
    TrialFailed = "trial-failed",
    TrialInconclusive = "trial-inconclusive",
}

impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}
