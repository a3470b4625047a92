//! The flags with which podman or Docker gives a container what a cluster's runtime would.

use anyhow::Result;
use clusterfit_policy::model::sysctl::LOW_PORT_SYSCTL;
use clusterfit_policy::settings::Platform;

use super::environment::Environment;
use super::scratch::{Rights, Scratch};
use super::supplies::HOSTNAME;
use crate::judge::running::fit::{Launch, Located};
use crate::model::{FIRST_UNPRIVILEGED_PORT, InPod};
use crate::tools::images::{Capabilities, Process};
use crate::tools::{ContainerTool, Program};

const PASSWD: &str = "/etc/passwd";
const TERMINATION_LOG: &str = "/dev/termination-log";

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

pub struct Imitation<'i> {
    pub tool: &'i ContainerTool,
    /// CRI-O runs the containers of OpenShift, and containerd those of plain Kubernetes.
    pub platform: Platform,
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

        // A trial gets no more than any container gets unasked.
        let bounding = process.capabilities & Capabilities::of_containerd();
        // podman hands an added capability to a process that is not root, where CRI-O needs a file that carries it.
        let added = if process.uid == 0 { bounding } else { bounding & self.launch.carried_capabilities(process) };
        flags.extend((Capabilities::ALL - bounding).names().map(|name| format!("--cap-drop={name}")));
        flags.extend(added.names().map(|name| format!("--cap-add={name}")));

        let is_open = self.platform == Platform::Kubernetes && container.pod.host_network != Some(true);
        let first_port = if is_open { 0 } else { FIRST_UNPRIVILEGED_PORT };
        flags.push(format!("--sysctl={LOW_PORT_SYSCTL}={}", container.unprivileged_port_start().unwrap_or(first_port)));
        let switches = [
            (container.own(|own| own.allow_privilege_escalation) == Some(false), "--security-opt=no-new-privileges"),
            (process.is_root_read_only, "--read-only"),
            (container.container.stdin == Some(true), "--interactive"),
            (container.container.tty == Some(true), "--tty"),
        ];
        flags.extend(switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned()));
        flags
    }

    /// The files and folders that the runtime adds. They are made in `scratch`, with names that start with `prefix`.
    pub fn additions(&self, scratch: &mut Scratch<'_>, prefix: &str) -> Result<Vec<String>> {
        let (launch, process) = (self.launch, self.process);
        let mut flags = vec![format!("--workdir=/{}", launch.working_folder.trim_start_matches('/'))];
        let mut additions = Vec::new();
        let termination_log = self.container.container.termination_message_path.as_deref().unwrap_or(TERMINATION_LOG);
        additions.push((termination_log, Rights::of_root(0o666), Some(Vec::new()), false));
        additions.extend(self.passwd().map(|(rights, text)| (PASSWD, rights, Some(text.into()), false)));

        let is_missing = |path| matches!(launch.existing(path), Located::Nowhere);
        let volumes = launch.image.volumes();
        for path in volumes.iter().copied() {
            if is_missing(path) {
                additions.push((path, Rights { uid: process.uid, gid: process.gid, mode: 0o755 }, None, false));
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
            additions.push((launch.working_folder, Rights::of_root(0o755), None, process.is_root_read_only));
        }
        for (index, (target, rights, content, is_read_only)) in additions.into_iter().enumerate() {
            let path = format!("{prefix}-{index}");
            match content {
                Some(content) => scratch.file(&path, rights, content),
                None => scratch.folder(&path, rights),
            }
            flags.push(scratch.mount(&path, target, is_read_only)?);
        }
        Ok(flags)
    }

    /// The image's `/etc/passwd` with the entry that CRI-O adds for an unknown UID. None where it adds none.
    fn passwd(&self) -> Option<(Rights, String)> {
        let (launch, uid) = (self.launch, self.tool.id(self.process.uid));
        let Located::At(path) = launch.existing(PASSWD) else { return None };
        let file = launch.files.file(path.last);
        let text = file.text.as_deref().filter(|text| !text.is_empty() && file.mode & 0o022 == 0)?;
        if self.platform != Platform::OpenShift || launch.image.accounts().user(self.process.uid).is_some() {
            return None;
        }
        let home = self.environment.0.get("HOME").map(String::as_str).or(launch.image.variable("HOME"));
        let home = home.unwrap_or(launch.working_folder);
        let entry = format!("{uid}:x:{uid}:{}:{uid} user:{home}:/sbin/nologin", self.tool.id(self.process.gid));
        Some((Rights { uid: file.uid, gid: file.gid, mode: file.mode }, format!("{}\n{entry}\n", text.trim_end())))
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
