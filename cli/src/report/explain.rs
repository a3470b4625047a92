//! Each rule's page. `clusterfit explain`, SARIF and `docs/reference/rules.md` all come from here.

use clusterfit_policy::Rule;

pub struct Page {
    pub summary: &'static str,
    pub cause: &'static str,
    pub cure: &'static str,
}

pub fn page(rule: Rule) -> String {
    let Page { summary, cause, cure } = Page::of(rule);
    format!("## {rule}\n\n{summary}\n\n{cause}\n\nCure: {cure}\n")
}

pub fn index() -> String {
    Rule::ALL.iter().map(|rule| format!("{:<20} {}\n", rule.id(), Page::of(*rule).summary)).collect()
}

impl Page {
    pub fn of(rule: Rule) -> Self {
        let (summary, cause, cure) = match rule {
            Rule::RunAsUser => (
                "A container's UID is not one that the profile allows.",
                "A container runs as its own `runAsUser`, or else the pod's. Under `restricted-v2` that must be in the \
                 namespace's range, which differs for each namespace, so no fixed UID is portable.",
                "If the image works under any UID, remove `runAsUser`, and the cluster assigns one. Or set `hostUsers: false`, \
                 which keeps a UID from 1000 to 65534 with no grant from OpenShift 4.20 on. `clusterfit fix` chooses between \
                 them. Failing that, have a cluster admin bind `nonroot-v2`. Only root needs `anyuid`.",
            ),
            Rule::RunAsGroup => (
                "A container's primary group is not one that the ID profile allows, or takes an assigned UID out of group 0.",
                "Only ID profiles judge `runAsGroup`, and SCCs never look at it. But an image that is made for an assigned \
                 UID gives its writable folders to group 0, so the command warns of another group.",
                "Use an allowed group, or remove the field. `clusterfit fix` removes it together with the UID.",
            ),
            Rule::FsGroup => (
                "The pod's `fsGroup` is not one that the profile allows, or the one that the SCC fills in would change files.",
                "An SCC with no ranges of its own allows exactly one ID: the first of the namespace's groups. The kubelet \
                 opens the pod's volumes to that group, so the command warns if that would change the mode of a mounted \
                 key or the group of existing data.",
                "Remove `fsGroup`, and the cluster assigns one; a repair does that for you. Or grant `nonroot-v2`, which fills in none.",
            ),
            Rule::SupplementalGroups => (
                "A supplemental group is not one that the profile allows.",
                "Each entry of `supplementalGroups` must be in one of the profile's ranges, or the namespace's.",
                "Remove those entries; a repair does that for you. Or grant a profile that allows them.",
            ),
            Rule::SeLinux => (
                "The SELinux options differ from the profile's.",
                "`user`, `role`, `type` and `level` must equal the SCC's, with the namespace's level if the SCC has none. \
                 The SCC does not fill in the rest of partial options, even of `{}`.",
                "Remove `seLinuxOptions`. A repair does that if only the level is wrong.",
            ),
            Rule::Privileges => (
                "A container is privileged or may escalate its privileges.",
                "`privileged: true` needs `allowPrivilegedContainer`, and the v2 SCCs refuse `allowPrivilegeEscalation: true`.",
                "Turn the field off, or grant the profile that the message names. It is not repaired.",
            ),
            Rule::Capabilities => (
                "A container adds a capability that the profile does not allow.",
                "Names are compared literally: case and a `CAP_` prefix matter. The v2 SCCs allow only `NET_BIND_SERVICE`. \
                 Only root can use an added capability, so the command warns of one under an assigned UID.",
                "Drop the capability, or apply the SCC that `clusterfit grant` writes, which allows just that one.",
            ),
            Rule::HostAccess => (
                "The pod uses the node's network, ports, processes or IPC.",
                "`hostNetwork`, `hostPID`, `hostIPC` and `hostPort` each need their flag in the SCC. Under `hostNetwork` \
                 every container port is a host port.",
                "Use a Service instead, or grant the profile that the message names, often `hostnetwork-v2`. It is not repaired.",
            ),
            Rule::UserNamespace => (
                "The profile requires a user namespace.",
                "`restricted-v3` and `nested-container` admit only pods with `hostUsers: false`.",
                "Set `hostUsers: false`, or fit another profile.",
            ),
            Rule::Volumes => (
                "A volume's type or flex driver is not one that the profile allows.",
                "The default SCCs allow neither `hostPath` nor network file systems mounted directly. A pod's token \
                 is a volume too, and needs `projected` or `secret`. Before 4.20 OpenShift has no `image` volumes, under any SCC.",
                "Use a PersistentVolumeClaim or an `emptyDir`, or apply what `clusterfit grant` prints.",
            ),
            Rule::ReadOnlyRoot => (
                "The profile requires a read-only root file system.",
                "The container says `readOnlyRootFilesystem: false`.",
                "Remove the field, and mount an `emptyDir` where the program writes.",
            ),
            Rule::Seccomp => (
                "The seccomp profile is not one that the SCC lists.",
                "An SCC that lists none, such as `anyuid`, refuses every seccomp profile, even `RuntimeDefault`.",
                "Use `RuntimeDefault` under the v2 SCCs, and no profile under the older ones. It is not repaired.",
            ),
            Rule::Sysctls => (
                "A sysctl is unsafe or forbidden.",
                "A sysctl must be on Kubernetes' safe list or match `allowedUnsafeSysctls`, and match no `forbiddenSysctls`.",
                "Remove it, or apply the SCC that `clusterfit grant` writes. The nodes must allow an unsafe one too.",
            ),
            Rule::RequiredScc => (
                "`openshift.io/required-scc` names a profile that is missing or not usable, or it has changed.",
                "The annotation narrows the choice to one profile, with no fallback. It grants nothing, and it cannot \
                 change on a Pod that exists.",
                "Correct the name, grant that profile, or remove the annotation.",
            ),
            Rule::NoProfile => (
                "No profile is usable.",
                "Neither the service account nor the sender may use any profile, or an incomplete SCC in the cluster \
                 blocks every pod, as it does on OpenShift.",
                "Grant a profile, list one in `pods.usableByAll`, or complete the SCC.",
            ),
            Rule::NamespaceRange => (
                "A namespace's range is missing, malformed, shared, or changed without permission.",
                "Ranges are the `openshift.io/sa.scc.*` annotations of the Namespace. Changing them needs cluster-wide \
                 `update` on `rangeallocations.security.openshift.io`, since they decide who may be root.",
                "Set `namespaces.pool` or `pods.defaultRange`, or have an administrator annotate the namespace.",
            ),
            Rule::WontStart => (
                "The pod is admitted, but the kubelet will not start it.",
                "With `runAsNonRoot` and no UID, the image's user must be a number other than 0. The command also reports \
                 UID 0 beside `runAsNonRoot`, a UID that a user namespace does not map, a sysctl that would change the node, \
                 and a program that may not be executed or gain its privileges. It gives a warning where the answer depends on an unknown image or on the node.",
                "Set a numeric `runAsUser` or `USER`, or pin a profile that assigns a UID; a repair does the latter. \
                 For the other causes, follow the message.",
            ),
            Rule::ImageUidReplaced => (
                "The winning profile replaces the image's UID, though another usable one would keep it.",
                "The first usable profile wins, whatever the image needs. Files that belong to the image's user may then \
                 be unwritable.",
                "Pin the other profile with `openshift.io/required-scc`; a repair does that for you.",
            ),
            Rule::OwnerFinalizers => (
                "A blocking owner reference needs `update` on the owner's `/finalizers`.",
                "The API server says \"cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set \
                 finalizers on\". Every verb on the owner itself is not enough.",
                "Apply the RBAC in the message, or set `blockOwnerDeletion: false`; a repair does the latter.",
            ),
            Rule::OwnerDelete => (
                "Changing the owner references of an existing object needs `delete` on it.",
                "The API server says \"cannot set an ownerRef on a resource you can't delete\". Adding, removing, reordering \
                 and unblocking all count.",
                "Apply the RBAC in the message. It is not repaired.",
            ),
            Rule::OwnerUnknownKind => (
                "A blocking owner reference names a kind that the cluster does not serve.",
                "Group, version and kind must match exactly. The API server learns of a new CRD within 30 seconds.",
                "Correct the reference, install the CRD, or list an aggregated API's kind in `owners.kinds`. RBAC does not help.",
            ),
            Rule::OwnerScope => (
                "The garbage collector cannot find the owner from where the child is.",
                "A cluster-scoped child of a namespaced owner is never collected. A child whose owner is in another \
                 namespace is deleted at once.",
                "Put the child beside its owner, or track it with a label and a finalizer.",
            ),
            Rule::FinalizerProtected => (
                "Someone else's finalizer is being removed.",
                "A finalizer in `owners.finalizers` may be removed only by its users and groups, or with `update` on the \
                 object's own `/finalizers`.",
                "Let its controller finish, or apply the RBAC in the message.",
            ),
            Rule::RbacFinalizers => (
                "An operator lacks `update` on the `/finalizers` of a kind that it reconciles.",
                "Manifests do not show which owner references an operator sets, so the warning is a guess from its RBAC. \
                 With `--source`, `--owners-from`, `--live`, `--owner` or `--baseline` it is an error and no guess. Only the command reports it.",
                "Add the rule. If the operator sets no blocking references to that kind, show its real owners with `--source` or `--owners-from`, or name them with `--owner`, which takes `none` too.",
            ),
            Rule::RbacSubresource => (
                "The sender lacks a permission that OpenShift demands for one field, such as `routes/custom-host` for a Route's host.",
                "OpenShift guards a Route's host and certificates, restricted addresses in Endpoints, a Service's external IPs and the \
                 build strategies. With a known sender, `--source`, `--owners-from`, `--live` or `--baseline` this is an error. From an operator's \
                 RBAC alone it is a guess. Only the command reports it.",
                "Add the rule, or leave the field out. If an operator never sets the field, show that with `--source` or `--owners-from`, or accept the guess with an exception.",
            ),
            Rule::OperatorIds => (
                "An operator's source gives its pods a fixed ID, which is outside a namespace's range.",
                "`--source` follows each `runAsUser`, `fsGroup` and other ID back to a number. It is a warning if the pods get it unless \
 someone opts out. It is a note if the ID is set only on request or only outside OpenShift, or if it is a group that `restricted-v2` admits. Only the command reports it.",
                "Leave the ID unset where the cluster assigns one, or let the resource switch it off. Pods that already have data must keep it, and so need a grant.",
            ),
            Rule::SidecarInjection => (
                "An annotation asks for a sidecar that has a fixed UID by default.",
                "The container is added by a webhook, so the manifest looks clean and the Pod is refused. Only the command \
                 reports it.",
                "Configure the injector to set no UID, or to take it from the namespace.",
            ),
            Rule::SccSkipped => (
                "OpenShift applies no SCC in this namespace.",
                "That holds for `default`, `kube-system`, `kube-public`, `openshift`, `openshift-infra`, `openshift-node`, \
                 run levels 0 and 1, and a namespace with the label `security.openshift.io/disable-securitycontextconstraints`. Only the command reports it, as a note.",
                "Render the manifests for an ordinary namespace to have their pods judged.",
            ),
            Rule::LookupFailed => (
                "A fact could not be read from the cluster or a registry.",
                "A failed look-up grants nothing: the request is refused where the policy enforces, and passes untouched \
                 with a warning where OpenShift does. For the policy, an image whose user cannot be read only gives a warning. \
                 The command exits with 2 if an image that it was asked to read cannot be read, and that pod keeps its IDs.",
                "Follow the message. Most often the PolicyServer lacks RBAC, or the policy lacks a `contextAwareResources` entry.",
            ),
            Rule::LimitExceeded => (
                "The object is past one of the policy's limits.",
                "Kubewarden gives a policy about a second, so an object with too many containers, templates or new blocking owners is \
                 refused at once, and so is one that would take too long under these settings. The message states the limit.",
                "Split the object, or add its owners in several updates.",
            ),
            Rule::PodSecurity => (
                "Pod Security admission refuses the pod, or warns about it.",
                "It judges the pod after the SCC has filled in its defaults, at the level in the namespace's \
                 `pod-security.kubernetes.io` labels. OpenShift sets those labels from the SCCs that the namespace's service \
                 accounts may use, but leaves a label that someone has set. Only the command reports it.",
                "Change the fields that the message names, or the namespace's label. Where no SCC applies, the repair \
                 `harden` adds the missing ones.",
            ),
            Rule::CsiVolume => (
                "An inline CSI volume needs a driver that is labelled as safe for the namespace.",
                "The CSIDriver's label `security.openshift.io/csi-ephemeral-volume-profile` must not exceed the namespace's \
                 Pod Security level. A driver without the label counts as privileged. Only the command reports it.",
                "Ask a cluster admin to label the CSIDriver. No SCC helps.",
            ),
            Rule::RbacEscalation => (
                "The sender may not create this role or binding.",
                "Nobody may grant more than they hold, unless they have the verb `escalate` or `bind`. The refused object \
                 grants nothing. Only the command reports it, when `--as` or `--live` names the sender.",
                "Have a cluster admin apply the object, or give the sender the permissions that the message lists.",
            ),
            Rule::InvalidScc => (
                "OpenShift refuses to store this SCC.",
                "Its fields contradict one another, as when a capability must be dropped and is also allowed. The refused \
                 SCC admits no pod. Only the command reports it.",
                "Correct the field that the message names.",
            ),
            Rule::NeedsAdmin => (
                "The sender may not apply this object.",
                "The sender must be allowed to create each object of the input, or to patch it if it exists. Only the command \
                 reports it: with `--live`, or with `--as` and the sender's bindings in `--cluster`.",
                "Have a cluster admin apply these objects once, and switch them off in the chart's values.",
            ),
            Rule::RemovedApi => (
                "The cluster does not serve this version of the kind.",
                "The object is never stored, so it makes no pods and grants nothing. Only the command reports it, and only \
                 for workloads, RBAC, SCCs, PodSecurityPolicies and the other kinds that decide admission. OpenShift's kinds \
                 at `apiVersion: v1` work only through `oc`, which is a warning, and an error in a chart.",
                "Write the object for the version that the message names, and leave a PodSecurityPolicy out. It is not repaired.",
            ),
            Rule::NotJudged => (
                "The object may make pods, and clusterfit cannot tell what they look like.",
                "Its pods are defined by something that is not in the input or cannot be read. It is an error with exit code 2 where \
                 there are sure to be pods: a release, an overlay that was not built, an encrypted workload. Otherwise it \
                 is a warning.",
                "Check the chart or the pods themselves, or say in `pods.templates` where the resource keeps its pod template. \
                 An exception accepts what is checked elsewhere.",
            ),
            Rule::LowPort => (
                "A process that is not root cannot bind a port below 1024.",
                "Docker and containerd 2 open those ports to everyone, and OpenShift's runtime does not. Adding \
                 `NET_BIND_SERVICE` helps only a program whose file carries that capability.",
                "Listen on a higher port, or set the safe sysctl `net.ipv4.ip_unprivileged_port_start`. `clusterfit fix` \
                 and the repair `low-ports` set it.",
            ),
            Rule::ImageFiles => (
                "The container loses access to files in its image.",
                "OpenShift runs it under another UID than the image was built for, in group 0. Files that only the old user \
                 or group may use are then out of reach, and its home folder may be too. Only the command reports it.",
                "Mount an `emptyDir` on a folder that starts empty, set `HOME`, give the folder to group 0 in the \
                 Containerfile, or keep the UID with `hostUsers: false`.",
            ),
            Rule::HostPathSeLinux => (
                "SELinux keeps a container from reading most host paths, even as root.",
                "An SCC such as `hostmount-anyuid` admits the pod, and the node then denies the read. Only the command \
                 reports it.",
                "Relabel the path on the nodes, or set `seLinuxOptions.type: spc_t`, which `hostmount-anyuid-v2` allows.",
            ),
            Rule::TrialFailed => (
                "The container starts as plain Kubernetes would run it, and fails under OpenShift's restrictions.",
                "`clusterfit try` started it both ways. The message has the log lines that say why.",
                "Apply the cure that the message names, which made it start in a further trial.",
            ),
            Rule::TrialInconclusive => (
                "The trial could not tell whether the container runs on OpenShift.",
                "It could not be tried, or it fails without OpenShift's restrictions too, often for lack of a network.",
                "Read its log, and give it the configuration that it needs to start.",
            ),
        };
        Self { summary, cause, cure }
    }
}
