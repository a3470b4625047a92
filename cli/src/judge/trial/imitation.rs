//! The flags with which podman or Docker gives a container what a cluster's runtime would.

use std::path::Path;

use anyhow::{Result, bail};
use clusterfit_policy::model::sysctl::LOW_PORT_SYSCTL;
use clusterfit_policy::settings::Platform;
use clusterfit_policy::text::Shown;

use super::environment::Environment;
use super::scratch::{Rights, Scratch};
use super::supplies::{HOSTNAME, Supplies};
use crate::judge::running::fit::{Launch, Located};
use crate::model::{FIRST_UNPRIVILEGED_PORT, InPod};
use crate::tools::images::Process;
use crate::tools::{ContainerTool, MAPPED_IDS, Program};

const TERMINATION_LOG: &str = "/dev/termination-log";
const SHARED_MEMORY: &str = "/dev/shm";
/// CRI-O makes a missing folder from outside a user namespace. Inside, its owner has no ID, and shows as this one.
const OF_NOBODY: Rights = Rights { uid: 65534, gid: 65534, mode: 0o755 };

/// What every container gets, whatever its pod asks for. `seconds` holds even if this command is killed.
pub fn confinement(tool: &ContainerTool, seconds: u64) -> Vec<String> {
    let common = "--pull=never --network=none --no-healthcheck --stop-timeout=0 --log-opt=max-size=4m";
    let own = match tool.program {
        Program::Podman => format!(
            "--log-driver=k8s-file --http-proxy=false --systemd=false --passwd=false --read-only-tmpfs=false \
             --timeout={seconds}"
        ),
        Program::Docker => "--log-driver=json-file --pids-limit=2048".to_owned(),
    };
    let names = [format!("--hostname={HOSTNAME}"), format!("--add-host={HOSTNAME}:127.0.0.1")];
    common.split(' ').chain(own.split(' ')).map(str::to_owned).chain(names).collect()
}

/// An account file of the image, with one more entry.
pub struct Extended {
    pub path: &'static str,
    pub rights: Rights,
    pub text: String,
}

pub struct Imitation<'i> {
    pub tool: &'i ContainerTool,
    /// CRI-O runs the containers of OpenShift, and containerd those of plain Kubernetes.
    pub platform: Platform,
    /// The start that shows what the container does when nothing is in its way.
    pub is_baseline: bool,
    pub has_user_namespace: bool,
    pub container: InPod<'i>,
    pub launch: &'i Launch<'i>,
    pub process: &'i Process,
    pub environment: &'i Environment,
}

impl Imitation<'_> {
    pub fn identity(&self) -> Vec<String> {
        let (container, process) = (self.container, self.process);
        let id = |id: &u32| self.tool.id(*id);
        let mut flags = vec![format!("--user={}:{}", id(&process.uid), id(&process.gid))];
        flags.extend(process.groups.iter().map(|group| format!("--group-add={}", id(group))));

        let is_open = self.platform == Platform::Kubernetes && container.pod.host_network != Some(true);
        let first_port = if is_open { 0 } else { FIRST_UNPRIVILEGED_PORT };
        flags.push(format!("--sysctl={LOW_PORT_SYSCTL}={}", container.unprivileged_port_start().unwrap_or(first_port)));
        let mounts_shared_memory = container.mounts().any(|it| it.mount_path.trim_end_matches('/') == SHARED_MEMORY);
        if process.is_root_read_only && self.tool.program == Program::Podman && !mounts_shared_memory {
            // Newer versions would make it read-only with the root.
            flags.push(format!("--tmpfs={SHARED_MEMORY}:rw,nosuid,nodev,noexec,mode=1777,size=64m"));
        }
        let switches = [
            (container.own(|own| own.allow_privilege_escalation) == Some(false), "--security-opt=no-new-privileges"),
            (process.is_root_read_only, "--read-only"),
            (container.container.stdin == Some(true), "--interactive"),
            (container.container.tty == Some(true), "--tty"),
        ];
        flags.extend(switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned()));
        flags
    }

    /// The flags for the pod's user namespace. Docker has none, so there only its effects on files are imitated.
    pub fn user_namespace(&self, supplies: &Supplies<'_>) -> Result<Vec<String>> {
        if !self.has_user_namespace || self.tool.is_rootless {
            return Ok(Vec::new());
        }
        if self.tool.program == Program::Podman {
            // Each ID maps to itself, so the volumes need no other owners, as with a node's ID-mapped mounts.
            return Ok(["uid", "gid"].map(|kind| format!("--{kind}map=0:0:{MAPPED_IDS}")).into());
        }
        let files = self.launch.files;
        if let Some(id) = files.walk().find(|id| files.file(*id).uid.max(files.file(*id).gid) >= MAPPED_IDS) {
            let path = files.path(id);
            bail!(
                "Docker gives no user namespace, which would close {} for its ID above 65535; use podman",
                Shown(&path)
            );
        }
        supplies.withhold("a user namespace, beyond what one does to its files".to_owned());
        Ok(Vec::new())
    }

    /// The files and folders that the runtime adds. They are made in `scratch`, with names that start with `prefix`.
    pub fn additions(&self, accounts: Vec<Extended>, scratch: &mut Scratch<'_>, prefix: &str) -> Result<Vec<String>> {
        let (launch, process) = (self.launch, self.process);
        let mut flags = vec![format!("--workdir=/{}", launch.working_folder.trim_start_matches('/'))];
        let mut additions = Vec::new();
        let termination_log = self.container.container.termination_message_path.as_deref().unwrap_or(TERMINATION_LOG);
        additions.push((termination_log, Rights::of_root(0o666), Some(Vec::new()), false));
        additions.extend(accounts.into_iter().map(|file| (file.path, file.rights, Some(file.text.into()), false)));
        let made = |path, rights, is_read_only| {
            let is_unmapped = self.has_user_namespace && self.platform == Platform::OpenShift;
            // What has no ID is closed to root too, and to the user that it shows as.
            let is_closed = is_unmapped && [0, OF_NOBODY.uid].contains(&process.uid);
            (path, if is_unmapped { OF_NOBODY } else { rights }, None, is_read_only || is_closed)
        };

        let is_missing = |path| matches!(launch.existing(path), Located::Nowhere);
        let volumes = launch.image.volumes();
        for path in volumes.iter().copied() {
            if is_missing(path) {
                additions.push(made(
                    path,
                    Rights { uid: process.uid, gid: process.gid, mode: 0o755 },
                    process.is_root_read_only && self.platform == Platform::OpenShift,
                ));
            } else if self.platform == Platform::Kubernetes
                && process.is_root_read_only
                && matches!(launch.existing(path), Located::At(_))
                && path.starts_with('/')
                && !path.contains(':')
            {
                // containerd mounts a copy, which can be written.
                flags.push(format!("--volume={path}"));
            }
        }
        if is_missing(launch.working_folder) && !volumes.contains(&launch.working_folder) {
            additions.push(made(launch.working_folder, Rights::of_root(0o755), process.is_root_read_only));
        }
        let mounted = self.container.mounts().map(|mount| mount.mount_path.as_str());
        let targets = Vec::from_iter(additions.iter().map(|(target, ..)| *target).chain(mounted).map(Path::new));
        for (index, (target, mut rights, content, mut is_read_only)) in additions.into_iter().enumerate() {
            // The place for a further mount cannot be made in a read-only one, so there the mode has to close it.
            if is_read_only && targets.iter().any(|other| other.starts_with(target) && *other != Path::new(target)) {
                (rights.mode, is_read_only) = (0o555, false);
            }
            let path = format!("{prefix}-{index}");
            match content {
                Some(content) => scratch.file(&path, rights, content),
                None => scratch.folder(&path, rights),
            }
            flags.push(scratch.mount(&path, target, is_read_only)?);
        }
        Ok(flags)
    }

    /// The kubelet fills variables into the pod's own words, and not into the image's.
    pub fn command(&self) -> Vec<String> {
        let expanded = |words: &Option<Vec<String>>| {
            words.as_ref().map(|words| words.iter().map(|word| self.environment.expand(word)).collect())
        };
        let mut container = self.container.container.clone();
        (container.command, container.args) = (expanded(&container.command), expanded(&container.args));
        let words = InPod { container: &container, ..self.container }.command(self.launch.image);
        words.into_iter().map(str::to_owned).collect()
    }
}
