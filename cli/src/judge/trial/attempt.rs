//! Starts a pod's containers one after another, and watches each.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clusterfit_policy::model::sysctl::LOW_PORT_SYSCTL;
use clusterfit_policy::settings::Platform;
use k8s_openapi::api::core::v1::PodSpec;
use serde::Deserialize;

use super::copies::Copies;
use super::environment::Environment;
use super::imitation::{Imitation, confinement};
use super::log::Log;
use super::scratch::Scratch;
use super::supplies::Supplies;
use super::volumes::Volumes;
use super::{accounts, capabilities, refusal};
use crate::judge::running::fit::Launch;
use crate::judge::running::process;
use crate::model::{InPod, Options};
use crate::tools::images::{Capabilities, Image};
use crate::tools::{ContainerTool, Kind, Made, text_of};

/// An init container has to finish, and gets this many times as long as another container is watched.
const INIT_FACTOR: u32 = 3;
/// After its time and this, the tool ends a container by itself.
const GRACE: Duration = Duration::from_secs(60);
/// The codes of `run` for a command that cannot be executed, and for one that is not found.
const NOT_EXECUTED: [i32; 2] = [126, 127];
const STATES_AFTER_A_START: [&str; 3] = ["running", "stopped", "exited"];

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// It kept running, or ended with 0.
    Started,
    Exited(i32),
    /// The tool did not get as far as the command. That may be the fault of either.
    NotExecuted(i32),
    /// A node would refuse it, for this reason.
    NotCreated(&'static str),
    /// An init container was still running when its time was up.
    Unfinished,
}

#[derive(Clone)]
pub struct Start {
    pub ending: Ending,
    pub is_still_running: bool,
    /// It has used more than half of its time.
    pub was_slow: bool,
    pub log: Log,
}

impl Start {
    fn without_a_process(ending: Ending, log: Log) -> Self {
        Self { ending, is_still_running: false, was_slow: false, log }
    }

    /// A script may swallow an error and end with 0, where it would have gone on to run a server.
    pub fn is_as_good_as(&self, plain: &Self) -> bool {
        let gave_up =
            plain.is_still_running && !self.is_still_running && !self.log.denials_beyond(&plain.log).is_empty();
        self.ending == Ending::Started && !gave_up
    }
}

/// Or why the container could not be tried.
pub type Tried = Result<Start, String>;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct State {
    running: bool,
    exit_code: i32,
    status: Option<String>,
}

/// Starts the containers of one pod, with what all of its attempts share.
pub struct Starter<'b> {
    pub tool: &'b ContainerTool,
    pub copies: &'b Copies<'b>,
    pub options: &'b Options,
    pub supplies: Supplies<'b>,
    /// An older release drops `hostUsers`.
    pub has_user_namespaces: bool,
    /// How long a container must keep running.
    pub watch: Duration,
}

/// One pod, with volumes of its own.
struct Attempt<'a> {
    starter: &'a Starter<'a>,
    /// As plain Kubernetes would run it, with no user namespace and none of the kubelet's refusals.
    is_baseline: bool,
    scratch: Option<Scratch<'a>>,
    volumes: Volumes,
}

impl<'b> Starter<'b> {
    /// The baseline, in the order of [`InPod::all`].
    pub fn start_plainly(&self, pod: &PodSpec) -> Vec<Tried> {
        Attempt { is_baseline: true, ..self.attempt() }.start_all(pod)
    }

    /// In the same order.
    pub fn start_all(&self, pod: &PodSpec) -> Vec<Tried> {
        self.attempt().start_all(pod)
    }

    /// Starts one container after the init containers before it, perhaps from a rebuilt image.
    pub fn start_one(&self, pod: &PodSpec, index: usize, rebuilt: Option<&str>) -> Tried {
        let mut attempt = self.attempt();
        for (index, earlier) in InPod::all(pod).enumerate().take(index).filter(|(_, it)| it.must_finish()) {
            attempt.start(index, earlier, None)?;
        }
        attempt.start(index, InPod::all(pod).nth(index).ok_or("the pod has no such container")?, rebuilt)
    }

    /// The image after a `RUN` line of a Containerfile.
    pub fn rebuild(&self, container: InPod<'_>, image: &Image, line: &str) -> Result<Made> {
        let (_, variables) = Environment::of(container.container, &self.supplies)?.as_file_and_rest(image);
        let copy = self.copies.of(image, self.options.platform, variables)?;
        let (tool, limit) = (self.tool, self.watch * INIT_FACTOR + GRACE);
        let (image, container) = (tool.reserve(Kind::Image), tool.reserve(Kind::Container));
        let words = ["--user=0:0", "--workdir=/", "--entrypoint=/bin/sh", &copy, "-c", line].map(str::to_owned);
        let start = self.run(&container, "", words.into(), limit)?;
        ensure!(
            start.ending == Ending::Started && !start.is_still_running,
            "that line fails in this image, which may have no shell"
        );
        tool.text(["commit", &container.name, &image.name])?;
        Ok(image)
    }

    /// Why something could not be tried, on one line.
    pub fn reason(&self, error: &anyhow::Error) -> String {
        Vec::from_iter(self.supplies.secrets().hide(&format!("{error:#}")).split_whitespace()).join(" ")
    }

    fn attempt(&self) -> Attempt<'_> {
        Attempt { starter: self, is_baseline: false, scratch: None, volumes: Volumes::default() }
    }

    fn run(&self, container: &Made, env_file: &str, words: Vec<String>, limit: Duration) -> Result<Start> {
        let (tool, program, name) = (self.tool, self.tool.program.name(), container.name.as_str());
        let log = |text: &str| Log::new(text, &self.supplies.secrets());
        let own = ["--detach", "--name", name].map(str::to_owned);
        let words = own.into_iter().chain(confinement(tool, (limit + GRACE).as_secs())).chain(words).collect();
        let answer = tool.run(env_file, words, &self.supplies.secrets())?;
        if !answer.status.success() {
            let log = log(&tool.without_warnings(answer.stderr)?);
            let Some(code) = answer.status.code().filter(|code| NOT_EXECUTED.contains(code)) else {
                bail!("{program} says: {}", log.last_lines().join(" "));
            };
            return Ok(Start::without_a_process(Ending::NotExecuted(code), log));
        }
        let began = Instant::now();
        tool.wait(name, limit)?;
        let was_slow = began.elapsed() > limit / 2;
        let state = tool.text(["container", "inspect", "--format", "{{json .State}}", name])?;
        let State { running, exit_code, status } =
            serde_json::from_str(&state).with_context(|| format!("{program} does not tell the container's state"))?;
        let has_run = exit_code >= 0 && status.as_deref().is_none_or(|status| STATES_AFTER_A_START.contains(&status));
        ensure!(has_run, "{program} has lost the container, or never started it");
        let logs = tool.call(["logs", name])?;
        let log = log(&format!("{}\n{}", text_of(logs.stdout)?, tool.without_warnings(logs.stderr)?));
        ensure!(logs.status.success(), "{program} cannot show its log: {}", log.last_lines().join(" "));
        let is_foreign = exit_code != 0 && log.last_lines().iter().any(|line| line.ends_with("exec format error"));
        ensure!(!is_foreign, "this machine cannot execute its command (exec format error)");
        let ending = if running || exit_code == 0 { Ending::Started } else { Ending::Exited(exit_code) };
        Ok(Start { ending, is_still_running: running, was_slow, log })
    }
}

impl Attempt<'_> {
    fn start_all(mut self, pod: &PodSpec) -> Vec<Tried> {
        InPod::all(pod).enumerate().map(|(index, container)| self.start(index, container, None)).collect()
    }

    fn start(&mut self, index: usize, container: InPod<'_>, rebuilt: Option<&str>) -> Tried {
        let started = self.try_start(index, container, rebuilt);
        started.map_err(|error| self.starter.reason(&error))
    }

    fn try_start(&mut self, index: usize, container: InPod<'_>, rebuilt: Option<&str>) -> Result<Start> {
        let Self { starter, is_baseline, .. } = *self;
        let (tool, supplies, options) = (starter.tool, &starter.supplies, starter.options);
        let platform = if is_baseline { Platform::Kubernetes } else { options.platform };
        let reading = options.images.reading(container.image()).context("it names no image")?;
        let image = reading.map_err(|_| anyhow!("its image could not be read"))?;
        let process = process::of(container, &image, platform).context("its image's USER names nobody")?;
        let (launch, environment) = (Launch::new(container, &image), Environment::of(container.container, supplies)?);
        let has_user_namespace = !is_baseline && container.pod.host_users == Some(false) && starter.has_user_namespaces;
        let (launch, process, environment) = (&launch, &process, &environment);
        let imitation =
            Imitation { tool, platform, is_baseline, has_user_namespace, container, launch, process, environment };
        if let Some(reason) = refusal::of(&imitation).filter(|_| !is_baseline) {
            return Ok(Start::without_a_process(Ending::NotCreated(reason), Log::default()));
        }
        let mut words =
            [imitation.identity(), capabilities::flags(&imitation)?, imitation.user_namespace(supplies)?].concat();
        words.extend(accounts::home(&imitation).map(|home| format!("--env=HOME={home}")));

        let (env_file, other_variables) = environment.as_file_and_rest(&image);
        let copy = starter.copies.of(&image, platform, other_variables)?;
        let scratch = match &mut self.scratch {
            Some(scratch) => scratch,
            none => none.insert(Scratch::new(tool, &copy)?),
        };
        words.extend(self.volumes.mount(container, environment, supplies, scratch)?);
        words.extend(imitation.additions(accounts::extended(&imitation), scratch, &format!("container-{index}"))?);
        scratch.write()?;
        let mut command = imitation.command().into_iter();
        words.push(format!("--entrypoint={}", command.next().context("it has no command")?));
        words.extend([rebuilt.map_or(copy, str::to_owned)].into_iter().chain(command));

        let limit = if container.must_finish() { starter.watch * INIT_FACTOR } else { starter.watch };
        let start = starter.run(&tool.reserve(Kind::Container), &env_file, words, limit)?;
        let is_unfinished = container.must_finish() && start.is_still_running;
        Ok(if is_unfinished { Start { ending: Ending::Unfinished, ..start } } else { start })
    }
}

/// What a container asks for, and no trial gives.
pub fn withheld(container: InPod<'_>) -> Vec<String> {
    let is_mounted = |name: &String| container.mounts().any(|mount| mount.name == *name);
    let pod = container.pod;
    let mut sysctls = container.of_pod(|pod| pod.sysctls.as_ref()).into_iter().flatten();
    let asked = [
        (container.is_privileged(), "privileged mode"),
        (container.volumes().any(|it| it.host_path.is_some() && is_mounted(&it.name)), "the node's files"),
        ([pod.host_network, pod.host_pid, pod.host_ipc].contains(&Some(true)), "the node's namespaces"),
        (sysctls.any(|it| it.name.replace('/', ".") != LOW_PORT_SYSCTL), "its sysctls other than the first open port"),
    ];
    let capabilities = container.added_capabilities() - Capabilities::of_containerd();
    let asked = asked.into_iter().filter(|(is_asked, _)| *is_asked).map(|(_, what)| what);
    asked.chain(capabilities.names()).map(str::to_owned).collect()
}
