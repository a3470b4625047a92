//! The user's podman or Docker, and the removal of everything that is made in it, also after Ctrl-C.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::images::Capabilities;
use super::interrupt::Cleanup;
use super::process::{Answer, Process, text_of};
use super::temporary::PrivateFolder;
use crate::text::say;
use crate::text::secrets::{HIDDEN, Secrets};

const CALL_LIMIT: Duration = Duration::from_secs(600);
/// For a call that is fed an image while it is downloaded.
const FEED_LIMIT: Duration = Duration::from_secs(3600);
/// After a signal, what the tool is halfway through making gets this long to become something that can be removed.
const GRACE: Duration = Duration::from_secs(5);
/// A signal does not cut a removal short.
const REMOVAL_LIMIT: Duration = Duration::from_secs(120);
/// A pod's user namespace has this many IDs, and so has a tool without root.
pub const MAPPED_IDS: u32 = 65536;
/// Docker's client fills these in from the user's `config.json`, passwords and all.
pub const PROXY_VARIABLES: [&str; 10] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "FTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "ftp_proxy",
    "all_proxy",
    "no_proxy",
];

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Program {
    Podman,
    Docker,
}

impl Program {
    pub fn name(self) -> &'static str {
        match self {
            Self::Podman => "podman",
            Self::Docker => "docker",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Container,
    Volume,
    Image,
}

pub struct ContainerTool {
    path: PathBuf,
    pub program: Program,
    /// Its containers are in a user namespace anyway.
    pub is_rootless: bool,
    /// The bounding set of a container for which nothing is added or dropped.
    pub default_capabilities: Capabilities,
    /// The warnings that it prints with any call, without their digits.
    warnings: BTreeSet<String>,
    /// Its random name starts the name of everything that is made.
    pub folder: PrivateFolder,
    count: AtomicUsize,
}

/// Something in the tool, which is removed when this is dropped, or on a signal.
pub struct Made {
    pub name: String,
    _removal: Cleanup,
}

impl ContainerTool {
    /// Takes the first that is installed, unless one is chosen.
    pub fn open(chosen: Option<Program>) -> Result<Self> {
        let candidates = chosen.map_or(vec![Program::Podman, Program::Docker], |program| vec![program]);
        let found = candidates.iter().find_map(|program| Some((*program, which::which(program.name()).ok()?)));
        let (program, path) = found.with_context(|| {
            let wanted = chosen.map_or("podman or Docker", Program::name);
            format!("try needs {wanted}, which is not on PATH; `clusterfit check --pull` reads images without it")
        })?;
        let (folder, count) = (PrivateFolder::new()?, AtomicUsize::new(0));
        let (default_capabilities, warnings) = (Capabilities::of_containerd(), BTreeSet::new());
        let mut tool = Self { path, program, is_rootless: false, default_capabilities, warnings, folder, count };
        // Some systems install podman under Docker's name.
        if tool.text(["--version"])?.starts_with("podman") {
            tool.program = Program::Podman;
        }
        let question = match tool.program {
            Program::Podman => "{{if .Host.Security.Rootless}}rootless{{end}},{{.Host.Security.DefaultCapabilities}}",
            Program::Docker => "{{.SecurityOptions}}",
        };
        let mut answer = tool.call(["info", "--format", question])?;
        tool.warnings = text_of(answer.stderr.try_clone()?)?.lines().map(without_digits).collect();
        answer.stderr.rewind()?;
        let security = text_of(tool.successful(answer).context("the container engine does not work")?)?;
        if tool.program == Program::Podman {
            tool.default_capabilities = Capabilities::named(security.trim().split(','));
        }
        tool.is_rootless = security.contains("rootless") || security.contains("userns");
        Ok(tool)
    }

    /// The ID itself, or a stand-in that is as unknown to an image, if the tool cannot give that one out.
    pub fn id(&self, id: u32) -> u32 {
        if self.is_rootless && id >= MAPPED_IDS { 54000 + id % 1000 } else { id }
    }

    /// A name for something that is about to be made.
    pub fn reserve(&self, kind: Kind) -> Made {
        let prefix = self.folder.path().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = format!("{prefix}-{}", self.count.fetch_add(1, Ordering::Relaxed));
        let name = if kind == Kind::Image { format!("localhost/{name}:trial") } else { name };
        let (path, program) = (self.path.clone(), self.program);
        Made { name: name.clone(), _removal: Cleanup::new(move || remove(&path, program, kind, &name)) }
    }

    /// What the call prints. If it fails, the error is the tool's message.
    pub fn text(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        Ok(text_of(self.stdout(arguments)?)?.trim().to_owned())
    }

    pub fn stdout(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<File> {
        self.successful(self.call(arguments)?)
    }

    pub fn call(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Answer> {
        Process::new(&self.path, arguments).within(CALL_LIMIT, GRACE).run()
    }

    /// Calls `run` with these words, the variables of this env file, and none of the user's.
    pub fn run(&self, env_file: &str, words: Vec<String>, secrets: &Secrets) -> Result<Answer> {
        // Docker's snap does not see our temporary folder, and Secrets are better kept off the disk.
        let path = if cfg!(unix) { "/dev/stdin".into() } else { self.folder.write(env_file.as_bytes())? };
        let mut process = Process::new(&self.path, ["run".to_owned(), format!("--env-file={}", path.display())]);
        for name in PROXY_VARIABLES.into_iter().filter(|_| self.program == Program::Docker) {
            // Only a flag prevails over the user's setting. Others can read it, and a trial reaches no proxy anyway.
            let value = env_file.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
            let value = value.map(|value| format!("={}", secrets.hide(value).replace(HIDDEN, "hidden")));
            // A name alone, which the client does not find in its own environment either, stays unset.
            process.command.arg(format!("--env={name}{}", value.unwrap_or_default())).env_remove(name);
        }
        process.command.args(words);
        process.within(CALL_LIMIT, GRACE).feed(|out| Ok(out.write_all(env_file.as_bytes())?))
    }

    /// What a call has written to its standard error, without the tool's standing warnings.
    pub fn without_warnings(&self, stderr: File) -> Result<String> {
        let text = text_of(stderr)?;
        let is_kept = |line: &&str| line.trim().is_empty() || !self.warnings.contains(&without_digits(line));
        Ok(text.split_inclusive('\n').filter(is_kept).collect())
    }

    /// Runs a call that reads its standard input from `write`.
    pub fn feed(&self, arguments: &[&str], write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut process = Process::new(&self.path, arguments).within(FEED_LIMIT, GRACE);
        // podman may leave a copy of what it is fed, which may hold Secrets, in its temporary folder.
        if self.program == Program::Podman {
            process.command.env("TMPDIR", self.folder.path());
        }
        self.successful(process.feed(write)?).map(drop)
    }

    /// Returns once the container has ended, or the time is up.
    pub fn wait(&self, container: &str, limit: Duration) -> Result<()> {
        let answer = Process::new(&self.path, ["wait", container]).within(limit, Duration::ZERO).watch()?;
        answer.map(|answer| self.successful(answer)).transpose().map(drop)
    }

    fn successful(&self, answer: Answer) -> Result<File> {
        answer.successful(Secrets::default).with_context(|| format!("{} says", self.program.name()))
    }
}

/// A warning carries its time.
fn without_digits(line: &str) -> String {
    line.trim().replace(|c: char| c.is_ascii_digit(), "")
}

fn remove(path: &Path, program: Program, kind: Kind, name: &str) {
    let (noun, flags): (&str, &[&str]) = match kind {
        Kind::Container => ("container", &["--force", "--volumes"]),
        Kind::Volume => ("volume", &[]),
        Kind::Image => ("image", &[]),
    };
    let succeeds = |words: Vec<&str>| {
        Process::new(path, words).within(REMOVAL_LIMIT, REMOVAL_LIMIT).run().is_ok_and(|answer| answer.status.success())
    };
    // Removal also fails for something whose making has failed.
    if !succeeds([&[noun, "rm"], flags, &[name]].concat()) && succeeds(vec![noun, "inspect", name]) {
        say(format_args!("warning: {} could not remove the {noun} {name}", program.name()));
    }
}
