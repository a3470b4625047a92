//! The fields of a pod spec that admission reads.

use crate::json::{Raw, Read, ReadError, Reader, Shape, Text, read_struct};

/// An object with more is not judged.
pub(crate) const MAX_CONTAINERS: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct PodSpec<'a> {
    pub security: PodSecurity<'a>,
    pub init_containers: Vec<Container<'a>>,
    pub containers: Vec<Container<'a>>,
    pub ephemeral_containers: Vec<Container<'a>>,
    pub volumes: Vec<Volume<'a>>,
    pub host_network: bool,
    pub host_pid: bool,
    pub host_ipc: bool,
    pub host_users: Option<bool>,
    pub service_account_name: Text<'a>,
    /// The deprecated spelling of `serviceAccountName`.
    pub service_account: Text<'a>,
    pub automount_token: Option<bool>,
    pub os: Os<'a>,
}
read_struct!(PodSpec<'a> {
    "securityContext" => security,
    "initContainers" => init_containers,
    "containers" => containers,
    "ephemeralContainers" => ephemeral_containers,
    "volumes" => volumes,
    "hostNetwork" => host_network,
    "hostPID" => host_pid,
    "hostIPC" => host_ipc,
    "hostUsers" => host_users,
    "serviceAccountName" => service_account_name,
    "serviceAccount" => service_account,
    "automountServiceAccountToken" => automount_token,
    "os" => os,
});

/// Every key of a pod spec, to tell one from some other `spec`.
pub(crate) const POD_SPEC_KEYS: &str = "activeDeadlineSeconds affinity automountServiceAccountToken containers \
    dnsConfig dnsPolicy enableServiceLinks ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers \
    hostname hostnameOverride imagePullSecrets initContainers nodeName nodeSelector os overhead preemptionPolicy \
    priority priorityClassName readinessGates resourceClaims resources restartPolicy runtimeClassName schedulerName \
    schedulingGates securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace \
    subdomain terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes";

#[derive(Clone, Debug, Default)]
pub struct Os<'a> {
    pub name: Text<'a>,
}
read_struct!(Os<'a> { "name" => name });

/// What a pod sets for all its containers, and each container may set for itself.
#[derive(Clone, Debug, Default)]
pub struct Inheritable<'a> {
    pub run_as_user: Option<i64>,
    pub run_as_group: Option<i64>,
    pub run_as_non_root: Option<bool>,
    pub selinux: Option<SeLinuxOptions>,
    pub seccomp: Option<SeccompProfile<'a>>,
}

#[derive(Clone, Debug, Default)]
pub struct PodSecurity<'a> {
    pub shared: Inheritable<'a>,
    pub fs_group: Option<i64>,
    pub supplemental_groups: Vec<i64>,
    pub sysctls: Vec<Sysctl<'a>>,
}
read_struct!(PodSecurity<'a> {
    "runAsUser" => shared.run_as_user,
    "runAsGroup" => shared.run_as_group,
    "runAsNonRoot" => shared.run_as_non_root,
    "seLinuxOptions" => shared.selinux,
    "seccompProfile" => shared.seccomp,
    "fsGroup" => fs_group,
    "supplementalGroups" => supplemental_groups,
    "sysctls" => sysctls,
});

#[derive(Clone, Debug, Default)]
pub struct Sysctl<'a> {
    pub name: Text<'a>,
}
read_struct!(Sysctl<'a> { "name" => name });

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeLinuxOptions {
    pub user: String,
    pub role: String,
    pub kind: String,
    pub level: String,
}
read_struct!(SeLinuxOptions { "user" => user, "role" => role, "type" => kind, "level" => level });

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeccompProfile<'a> {
    pub kind: Text<'a>,
    pub localhost_profile: Text<'a>,
}
read_struct!(SeccompProfile<'a> { "type" => kind, "localhostProfile" => localhost_profile });

#[derive(Clone, Debug, Default)]
pub struct Container<'a> {
    pub name: Text<'a>,
    pub image: Text<'a>,
    pub security: ContainerSecurity<'a>,
    pub ports: Vec<Port>,
    pub command: Raw<'a>,
    pub args: Raw<'a>,
    pub volume_mounts: Raw<'a>,
    pub volume_devices: Raw<'a>,
}
read_struct!(Container<'a> {
    "name" => name,
    "image" => image,
    "securityContext" => security,
    "ports" => ports,
    "command" => command,
    "args" => args,
    "volumeMounts" => volume_mounts,
    "volumeDevices" => volume_devices,
} keeping [MAX_CONTAINERS + 1]);

#[derive(Clone, Debug, Default)]
pub struct ContainerSecurity<'a> {
    pub own: Inheritable<'a>,
    pub privileged: bool,
    pub allow_escalation: Option<bool>,
    pub read_only_root: Option<bool>,
    pub capabilities: Capabilities<'a>,
}
read_struct!(ContainerSecurity<'a> {
    "runAsUser" => own.run_as_user,
    "runAsGroup" => own.run_as_group,
    "runAsNonRoot" => own.run_as_non_root,
    "seLinuxOptions" => own.selinux,
    "seccompProfile" => own.seccomp,
    "privileged" => privileged,
    "allowPrivilegeEscalation" => allow_escalation,
    "readOnlyRootFilesystem" => read_only_root,
    "capabilities" => capabilities,
});

#[derive(Clone, Debug, Default)]
pub struct Capabilities<'a> {
    pub add: Vec<Text<'a>>,
    pub drop: Vec<Text<'a>>,
}
read_struct!(Capabilities<'a> { "add" => add, "drop" => drop });

#[derive(Clone, Debug, Default)]
pub struct Port {
    pub container_port: i64,
    pub host_port: i64,
}
read_struct!(Port { "containerPort" => container_port, "hostPort" => host_port });

pub struct VolumeType {
    pub in_pod: &'static str,
    pub in_scc: &'static str,
}

const fn same(name: &'static str) -> VolumeType {
    VolumeType { in_pod: name, in_scc: name }
}

/// The types that SCC admission knows, the common ones first.
pub const VOLUME_TYPES: &[VolumeType] = &[
    same("projected"),
    same("configMap"),
    same("secret"),
    same("emptyDir"),
    same("persistentVolumeClaim"),
    same("downwardAPI"),
    same("hostPath"),
    same("csi"),
    same("ephemeral"),
    same("image"),
    same("nfs"),
    same("awsElasticBlockStore"),
    same("azureDisk"),
    same("azureFile"),
    same("cinder"),
    same("fc"),
    same("flexVolume"),
    same("flocker"),
    same("gcePersistentDisk"),
    same("gitRepo"),
    same("glusterfs"),
    same("iscsi"),
    same("photonPersistentDisk"),
    same("portworxVolume"),
    same("quobyte"),
    same("rbd"),
    same("scaleIO"),
    VolumeType { in_pod: "cephfs", in_scc: "cephFS" },
    VolumeType { in_pod: "storageos", in_scc: "storageOS" },
    VolumeType { in_pod: "vsphereVolume", in_scc: "vsphere" },
];

#[derive(Clone, Debug)]
pub struct Volume<'a> {
    pub name: Text<'a>,
    /// In an SCC's spelling.
    pub kind: Text<'a>,
    /// Read only for the few profiles that look inside.
    pub source: Raw<'a>,
}

impl Volume<'_> {
    pub const CLAIM: &'static str = "persistentVolumeClaim";
}

impl<'a> Read<'a> for Volume<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        // The API server's default for a volume with no source.
        let mut volume = Self { name: Text::default(), kind: "emptyDir".into(), source: Raw::default() };
        let mut is_known = false;
        reader.object(|reader, key| {
            if key == "name" && reader.shape()? == Shape::String {
                return reader.set(&mut volume.name);
            }
            if key == "name" || is_known {
                return reader.skip();
            }
            if let Some(source) = Option::read(reader)? {
                let known = VOLUME_TYPES.iter().find(|known| known.in_pod == key);
                is_known = known.is_some();
                (volume.kind, volume.source) = (known.map_or_else(|| key.clone(), |known| known.in_scc.into()), source);
            }
            Ok(())
        })?;
        Ok(volume)
    }
}
