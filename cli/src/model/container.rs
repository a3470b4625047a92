//! One container in its pod, with the settings that it inherits from the pod.

use clusterfit_policy::json::{Edit, Path, Value};
use clusterfit_policy::model::command::only_sets_owners;
use clusterfit_policy::model::sysctl;
use clusterfit_policy::model::sysctl::LOW_PORT_SYSCTL;
use clusterfit_policy::settings::Platform;
use k8s_openapi::api::core::v1::{Container, PodSecurityContext, PodSpec, SecurityContext, Volume, VolumeMount};

use crate::tools::images::{Capabilities, Image};

pub const FIRST_UNPRIVILEGED_PORT: i32 = sysctl::FIRST_UNPRIVILEGED_PORT as i32;
/// What `harden` gives an image that would run as root. Images that are made for no particular user mostly have this one.
pub const STAND_IN_UID: i64 = 65532;

#[derive(Clone, Copy)]
pub struct InPod<'p> {
    pub pod: &'p PodSpec,
    pub container: &'p Container,
    pub is_init: bool,
    /// Its position among the init containers, or among the others.
    pub index: usize,
}

impl<'p> InPod<'p> {
    /// In the order in which they start.
    pub fn all(pod: &'p PodSpec) -> impl Iterator<Item = Self> {
        let listed = move |containers: &'p [Container], is_init| {
            containers.iter().enumerate().map(move |(index, container)| Self { pod, container, is_init, index })
        };
        listed(pod.init_containers.as_deref().unwrap_or_default(), true).chain(listed(&pod.containers, false))
    }

    pub fn named(pod: &'p PodSpec, name: &str) -> Option<Self> {
        Self::all(pod).find(|it| it.container.name == name)
    }

    /// Where it is, if its pod's spec is at `spec`.
    pub fn path(self, spec: &Path) -> Path {
        spec.clone().key(if self.is_init { "initContainers" } else { "containers" }).index(self.index)
    }

    pub fn own<T>(self, field: impl FnOnce(&'p SecurityContext) -> Option<T>) -> Option<T> {
        self.container.security_context.as_ref().and_then(field)
    }

    pub fn of_pod<T>(self, field: impl FnOnce(&'p PodSecurityContext) -> Option<T>) -> Option<T> {
        self.pod.security_context.as_ref().and_then(field)
    }

    /// An init container that is no sidecar.
    pub fn must_finish(self) -> bool {
        self.is_init && self.container.restart_policy.as_deref() != Some("Always")
    }

    pub fn image(self) -> &'p str {
        self.container.image.as_deref().unwrap_or_default()
    }

    pub fn run_as_user(self) -> Option<i64> {
        self.own(|own| own.run_as_user).or(self.of_pod(|pod| pod.run_as_user))
    }

    pub fn run_as_group(self) -> Option<i64> {
        self.own(|own| own.run_as_group).or(self.of_pod(|pod| pod.run_as_group))
    }

    /// With `fsGroup`.
    pub fn supplemental_groups(self) -> impl Iterator<Item = i64> {
        let listed = self.of_pod(|pod| pod.supplemental_groups.as_ref()).into_iter().flatten().copied();
        listed.chain(self.of_pod(|pod| pod.fs_group))
    }

    /// A `command` replaces both `ENTRYPOINT` and `CMD`, and `args` replace `CMD`.
    pub fn command(self, image: &'p Image) -> Vec<&'p str> {
        let written = |words: &'p Option<Vec<String>>| words.as_deref().filter(|words| !words.is_empty());
        let (program, arguments) = match (written(&self.container.command), written(&self.container.args)) {
            (Some(command), arguments) => (command, arguments.unwrap_or_default()),
            (None, arguments) => (image.entrypoint(), arguments.unwrap_or(image.cmd())),
        };
        program.iter().chain(arguments).map(String::as_str).collect()
    }

    pub fn working_folder(self, image: &'p Image) -> &'p str {
        let own = self.container.working_dir.as_deref().filter(|path| !path.is_empty());
        own.or(image.working_folder()).unwrap_or("/")
    }

    pub fn added_capabilities(self) -> Capabilities {
        Capabilities::named(self.own(|own| own.capabilities.as_ref()?.add.as_ref()).into_iter().flatten())
    }

    /// Whether its own command sets the owners or the modes of files, and does nothing else.
    pub fn sets_owners(self) -> bool {
        only_sets_owners(self.container.command.iter().chain(&self.container.args).flatten().map(String::as_str))
    }

    pub fn must_not_be_root(self) -> bool {
        self.own(|own| own.run_as_non_root).or(self.of_pod(|pod| pod.run_as_non_root)) == Some(true)
    }

    pub fn is_privileged(self) -> bool {
        self.own(|own| own.privileged) == Some(true)
    }

    /// A container's own options replace the pod's as a whole.
    pub fn selinux_type(self) -> Option<&'p str> {
        let options = self.own(|own| own.se_linux_options.as_ref());
        options.or(self.of_pod(|pod| pod.se_linux_options.as_ref()))?.type_.as_deref().filter(|name| !name.is_empty())
    }

    /// The bounding set: root holds these, and no other process can gain more.
    pub fn capabilities(self, platform: Platform) -> Capabilities {
        if self.is_privileged() {
            return Capabilities::ALL;
        }
        let added = self.added_capabilities();
        let dropped =
            Capabilities::named(self.own(|own| own.capabilities.as_ref()?.drop.as_ref()).into_iter().flatten());
        let defaults = match platform {
            Platform::OpenShift => Capabilities::of_cri_o(),
            Platform::Kubernetes => Capabilities::of_containerd(),
        };
        // `ALL` is dropped first, and a single capability last.
        if dropped == Capabilities::ALL { added } else { (defaults | added) - dropped }
    }

    /// The lowest port that needs no capability, if the pod sets it.
    pub fn unprivileged_port_start(self) -> Option<i32> {
        let sysctls = self.of_pod(|pod| pod.sysctls.as_ref())?;
        sysctls.iter().find(|sysctl| sysctl.name.replace('/', ".") == LOW_PORT_SYSCTL)?.value.trim().parse().ok()
    }

    /// The edit that sets that port, beside the pod's other sysctls.
    pub fn opening_ports_from(self, spec: &Path, port: i32) -> Edit {
        let sysctl = |name: &str, value: &str| Value::Map(vec![("name", name.into()), ("value", value.into())]);
        let written = self.of_pod(|pod| pod.sysctls.as_ref()).into_iter().flatten();
        let others =
            written.filter(|it| it.name.replace('/', ".") != LOW_PORT_SYSCTL).map(|it| sysctl(&it.name, &it.value));
        let sysctls = others.chain([sysctl(LOW_PORT_SYSCTL, &port.to_string())]).collect();
        Edit::set(spec.clone().keys(&["securityContext", "sysctls"]), Value::List(sysctls))
    }

    pub fn mounts(self) -> impl Iterator<Item = &'p VolumeMount> {
        self.container.volume_mounts.iter().flatten()
    }

    pub fn volumes(self) -> impl Iterator<Item = &'p Volume> {
        self.pod.volumes.iter().flatten()
    }
}
