//! The Pod Security Standards: which fields each level forbids or requires, in each version.

use std::collections::BTreeMap;

use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;
use k8s_openapi::api::core::v1::{
    AppArmorProfile, Container, ContainerPort, Lifecycle, PodSecurityContext, PodSpec, PodTemplateSpec, Probe,
    SELinuxOptions, SeccompProfile, SecurityContext, Volume, WindowsSecurityContextOptions,
};

use super::level::{Level, Version};
use crate::model::Pod;

pub(super) const BASELINE_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
pub(super) const FIRST_SELINUX_TYPES: [&str; 4] = ["", "container_t", "container_init_t", "container_kvm_t"];
pub(super) const FIRST_SAFE_SYSCTLS: [&str; 5] = [
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.ip_unprivileged_port_start",
    "net.ipv4.ping_group_range",
    "net.ipv4.tcp_syncookies",
];
/// Each with the version that made it safe.
const LATER_SAFE_SYSCTLS: [(&str, u32); 7] = [
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
];
pub(super) const RESTRICTED_VOLUMES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];
const CONFINING_TYPES: [&str; 2] = ["RuntimeDefault", "Localhost"];

/// Whether a seccomp profile, as annotations and SCCs spell it, confines the container.
pub(super) fn is_confining_profile(profile: &str) -> bool {
    ["runtime/default", "docker/default"].contains(&profile) || profile.starts_with("localhost/")
}

/// What `restricted` requires of a pod, and an SCC may fill in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Requirement {
    NoEscalation,
    DropAll,
    NonRoot,
    Seccomp,
}

pub(super) struct Violation {
    pub path: Path,
    /// What is there, such as `is true`.
    pub found: String,
    pub allowed: &'static str,
    /// The laxest level that objects.
    pub level: Level,
    /// Set if the pod only leaves something out.
    pub lacks: Option<Requirement>,
}

#[derive(Clone, Copy)]
pub(super) struct Standard {
    pub level: Level,
    /// No later than the cluster's own version.
    pub version: Version,
    /// Whether the cluster lets every version pass root and `procMount` inside a user namespace.
    pub always_trusts_user_namespaces: bool,
}

/// `template` is the content of `pod`, which says where its parts are written.
pub(super) fn violations(standard: Standard, pod: &Pod, template: &PodTemplateSpec) -> Vec<Violation> {
    let Some(spec) = template.spec.as_ref().filter(|_| standard.level > Level::Privileged) else { return Vec::new() };
    let (no_context, no_annotations) = (PodSecurityContext::default(), BTreeMap::new());
    let annotations = template.metadata.as_ref().and_then(|metadata| metadata.annotations.as_ref());
    let context = spec.security_context.as_ref().unwrap_or(&no_context);
    let mut review = Review { standard, spec, context, found: Vec::new() };
    review.pod(&pod.spec);
    review.annotations(&pod.metadata, annotations.unwrap_or(&no_annotations));
    for (key, containers) in
        [("initContainers", spec.init_containers.as_deref()), ("containers", Some(&spec.containers))]
    {
        for (index, container) in containers.into_iter().flatten().enumerate() {
            review.container(&pod.spec.clone().key(key).index(index), Parts::from(container));
        }
    }
    for (index, debugger) in spec.ephemeral_containers.iter().flatten().enumerate() {
        let parts = Parts { context: debugger.security_context.as_ref(), ..Parts::default() };
        review.container(&pod.spec.clone().key("ephemeralContainers").index(index), parts);
    }
    review.found
}

/// The parts of a container that are examined. An ephemeral container may have only the first.
#[derive(Default)]
struct Parts<'c> {
    context: Option<&'c SecurityContext>,
    ports: &'c [ContainerPort],
    probes: [Option<&'c Probe>; 3],
    lifecycle: Option<&'c Lifecycle>,
}

impl<'c> From<&'c Container> for Parts<'c> {
    fn from(container: &'c Container) -> Self {
        Self {
            context: container.security_context.as_ref(),
            ports: container.ports.as_deref().unwrap_or_default(),
            probes: [&container.liveness_probe, &container.readiness_probe, &container.startup_probe]
                .map(Option::as_ref),
            lifecycle: container.lifecycle.as_ref(),
        }
    }
}

/// The fields that a pod's security context and a container's both have.
struct Shared<'c> {
    app_armor: Option<&'c AppArmorProfile>,
    seccomp: Option<&'c SeccompProfile>,
    selinux: Option<&'c SELinuxOptions>,
    windows: Option<&'c WindowsSecurityContextOptions>,
    user: Option<i64>,
    non_root: Option<bool>,
}

macro_rules! shared {
    ($context:expr) => {
        Shared {
            app_armor: $context.app_armor_profile.as_ref(),
            seccomp: $context.seccomp_profile.as_ref(),
            selinux: $context.se_linux_options.as_ref(),
            windows: $context.windows_options.as_ref(),
            user: $context.run_as_user,
            non_root: $context.run_as_non_root,
        }
    };
}

struct Review<'r> {
    standard: Standard,
    spec: &'r PodSpec,
    context: &'r PodSecurityContext,
    found: Vec<Violation>,
}

impl Review<'_> {
    fn since(&self, minor: u32) -> bool {
        self.standard.version >= Version(minor)
    }

    /// Whether a requirement that means nothing on Windows applies.
    fn applies_to_os(&self) -> bool {
        !self.since(25) || self.spec.os.as_ref().is_none_or(|os| os.name != "windows")
    }

    fn is_in_trusted_user_namespace(&self) -> bool {
        self.spec.host_users == Some(false) && (self.since(35) || self.standard.always_trusts_user_namespaces)
    }

    fn forbid(&mut self, level: Level, path: Path, value: &str, allowed: &'static str) {
        if level <= self.standard.level {
            self.found.push(Violation { path, found: format!("is {}", Shown(value)), allowed, level, lacks: None });
        }
    }

    fn require(&mut self, requirement: Requirement, path: Path, allowed: &'static str) {
        if self.standard.level == Level::Restricted {
            let found = if requirement == Requirement::DropAll { "lacks ALL" } else { "is unset" }.to_owned();
            self.found.push(Violation { path, found, allowed, level: Level::Restricted, lacks: Some(requirement) });
        }
    }

    fn pod(&mut self, path: &Path) {
        let Self { spec, context, .. } = *self;
        for (key, value) in [("hostNetwork", spec.host_network), ("hostPID", spec.host_pid), ("hostIPC", spec.host_ipc)]
        {
            if value == Some(true) {
                self.forbid(Level::Baseline, path.clone().key(key), "true", "false");
            }
        }
        for (index, volume) in spec.volumes.iter().flatten().enumerate() {
            self.volume(path.clone().key("volumes").index(index), volume);
        }
        for (index, sysctl) in context.sysctls.iter().flatten().enumerate() {
            let became_safe = LATER_SAFE_SYSCTLS.iter().any(|(name, minor)| *name == sysctl.name && self.since(*minor));
            if !became_safe && !FIRST_SAFE_SYSCTLS.contains(&sysctl.name.as_str()) {
                let path = path.clone().keys(&["securityContext", "sysctls"]).index(index);
                self.forbid(Level::Baseline, path, &sysctl.name, "safe sysctls");
            }
        }
        self.shared(path, &shared!(context));
    }

    fn volume(&mut self, path: Path, volume: &Volume) {
        let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(volume) else { return };
        // A volume with no source becomes an emptyDir.
        match fields.keys().map(String::as_str).find(|key| *key != "name") {
            Some("hostPath") => self.forbid(Level::Baseline, path, "hostPath", "volumes that are not the host's"),
            Some(kind) if !RESTRICTED_VOLUMES.contains(&kind) => {
                self.forbid(Level::Restricted, path, kind, "volumes that need no storage driver, or a claim");
            }
            _ => {}
        }
    }

    fn annotations(&mut self, path: &Path, annotations: &BTreeMap<String, String>) {
        for (key, value) in annotations {
            let is_forbidden = if key.starts_with("container.apparmor.security.beta.kubernetes.io/") {
                !["", "runtime/default"].contains(&value.as_str()) && !value.starts_with("localhost/")
            } else {
                let is_seccomp =
                    key.trim_start_matches("container.").starts_with("seccomp.security.alpha.kubernetes.io/");
                is_seccomp && !self.since(19) && !is_confining_profile(value)
            };
            if is_forbidden {
                let path = path.clone().key("annotations").key(key.clone());
                self.forbid(Level::Baseline, path, value, "runtime/default or a localhost profile");
            }
        }
    }

    fn shared(&mut self, owner: &Path, context: &Shared<'_>) {
        let at = |keys: &[&'static str]| owner.clone().key("securityContext").keys(keys);
        let profiles = [
            ("appArmorProfile", context.app_armor.map(|profile| &profile.type_)),
            ("seccompProfile", context.seccomp.filter(|_| self.since(19)).map(|profile| &profile.type_)),
        ];
        for (key, kind) in profiles {
            if let Some(kind) = kind.filter(|kind| !CONFINING_TYPES.contains(&kind.as_str())) {
                self.forbid(Level::Baseline, at(&[key, "type"]), kind, "RuntimeDefault or Localhost");
            }
        }
        if let Some(SELinuxOptions { user, role, type_, .. }) = context.selinux {
            let kind = type_.as_deref().unwrap_or_default();
            if !(FIRST_SELINUX_TYPES.contains(&kind) || kind == "container_engine_t" && self.since(31)) {
                self.forbid(
                    Level::Baseline,
                    at(&["seLinuxOptions", "type"]),
                    kind,
                    "the types for containers, such as container_t",
                );
            }
            for (key, value) in [("user", user), ("role", role)] {
                if let Some(value) = value.as_ref().filter(|value| !value.is_empty()) {
                    self.forbid(Level::Baseline, at(&["seLinuxOptions", key]), value, "leaving it out");
                }
            }
        }
        if context.windows.is_some_and(|windows| windows.host_process == Some(true)) {
            self.forbid(Level::Baseline, at(&["windowsOptions", "hostProcess"]), "true", "false");
        }
        if !self.is_in_trusted_user_namespace() {
            if context.user == Some(0) && self.since(23) {
                self.forbid(Level::Restricted, at(&["runAsUser"]), "0", "other UIDs");
            }
            if context.non_root == Some(false) {
                self.forbid(Level::Restricted, at(&["runAsNonRoot"]), "false", "true");
            }
        }
    }

    fn container(&mut self, path: &Path, parts: Parts<'_>) {
        let no_context = SecurityContext::default();
        let context = parts.context.unwrap_or(&no_context);
        let at = |keys: &[&'static str]| path.clone().key("securityContext").keys(keys);
        self.shared(path, &shared!(context));
        self.capabilities(path, context);
        self.host_access(path, &parts);
        if context.privileged == Some(true) {
            self.forbid(Level::Baseline, at(&["privileged"]), "true", "false");
        }
        if let Some(mount) = context.proc_mount.as_ref().filter(|mount| *mount != "Default") {
            match self.is_in_trusted_user_namespace() {
                false => self.forbid(Level::Baseline, at(&["procMount"]), mount, "Default"),
                true if self.since(35) => self.forbid(Level::Restricted, at(&["procMount"]), mount, "Default"),
                true => {}
            }
        }
        if self.since(8) && self.applies_to_os() {
            match context.allow_privilege_escalation {
                Some(false) => {}
                Some(true) => self.forbid(Level::Restricted, at(&["allowPrivilegeEscalation"]), "true", "false"),
                None => self.require(Requirement::NoEscalation, at(&["allowPrivilegeEscalation"]), "false"),
            }
        }
        if context.run_as_non_root.or(self.context.run_as_non_root).is_none() && !self.is_in_trusted_user_namespace() {
            self.require(Requirement::NonRoot, at(&["runAsNonRoot"]), "true");
        }
        let has_seccomp = context.seccomp_profile.is_some() || self.context.seccomp_profile.is_some();
        if !has_seccomp && self.since(19) && self.applies_to_os() {
            self.require(Requirement::Seccomp, at(&["seccompProfile", "type"]), "RuntimeDefault or Localhost");
        }
    }

    fn capabilities(&mut self, container: &Path, context: &SecurityContext) {
        let at = |key| container.clone().keys(&["securityContext", "capabilities", key]);
        let is_restricted = self.since(22) && self.applies_to_os();
        let capabilities = context.capabilities.as_ref();
        for added in capabilities.and_then(|capabilities| capabilities.add.as_ref()).into_iter().flatten() {
            // An SCC may have sorted the list, so the index would not be the written one.
            if !BASELINE_CAPABILITIES.contains(&added.as_str()) {
                self.forbid(Level::Baseline, at("add"), added, "capabilities that a container has by default");
            } else if is_restricted && added != "NET_BIND_SERVICE" {
                self.forbid(Level::Restricted, at("add"), added, "NET_BIND_SERVICE");
            }
        }
        let mut dropped = capabilities.and_then(|capabilities| capabilities.drop.as_ref()).into_iter().flatten();
        if is_restricted && !dropped.any(|capability| capability == "ALL") {
            self.require(Requirement::DropAll, at("drop"), "a list that has ALL");
        }
    }

    fn host_access(&mut self, container: &Path, parts: &Parts<'_>) {
        for (index, port) in parts.ports.iter().enumerate() {
            if let Some(number) = port.host_port.filter(|number| *number != 0) {
                let path = container.clone().key("ports").index(index).key("hostPort");
                self.forbid(Level::Baseline, path, &number.to_string(), "leaving it out");
            }
        }
        let probes = [&["livenessProbe"][..], &["readinessProbe"], &["startupProbe"]].into_iter().zip(parts.probes);
        let probes = probes.filter_map(|(keys, probe)| Some((keys, &probe?.http_get, &probe?.tcp_socket)));
        let handlers = parts.lifecycle.into_iter().flat_map(|lifecycle| {
            [(&["lifecycle", "postStart"][..], &lifecycle.post_start), (&["lifecycle", "preStop"], &lifecycle.pre_stop)]
        });
        let handlers =
            handlers.filter_map(|(keys, handler)| handler.as_ref().map(|it| (keys, &it.http_get, &it.tcp_socket)));
        for (keys, http, tcp) in probes.chain(handlers) {
            let hosts =
                [("httpGet", http.as_ref().map(|http| &http.host)), ("tcpSocket", tcp.as_ref().map(|tcp| &tcp.host))];
            for (key, host) in hosts {
                if let Some(host) = host.and_then(Option::as_ref).filter(|host| !host.is_empty() && self.since(34)) {
                    self.forbid(
                        Level::Baseline,
                        container.clone().keys(keys).keys(&[key, "host"]),
                        host,
                        "leaving it out",
                    );
                }
            }
        }
    }
}
