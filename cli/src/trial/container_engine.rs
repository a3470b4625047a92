//! The user's podman or Docker, and the removal of everything that is made in it, also after Ctrl-C.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use clusterfit_policy::text::{clip, is_invisible};
use wait_timeout::ChildExt;

use crate::terminal::say;

/// For one call, such as loading a large image.
const CALL_LIMIT: Duration = Duration::from_secs(600);
const MESSAGE_BYTES: usize = 600;
/// An engine without root has this many IDs to give out.
const ROOTLESS_IDS: u32 = 65536;
/// What a shell reports for a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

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

pub struct ContainerEngine {
    path: PathBuf,
    pub program: Program,
    pub is_rootless: bool,
    /// For the user alone. Its random name starts the name of everything that is made.
    pub folder: PathBuf,
    count: AtomicUsize,
    /// Oldest first.
    made: Mutex<Vec<(Kind, String)>>,
    /// Each call shares it. Ctrl-C takes it for good, so that nothing is made while or after things are removed.
    gate: RwLock<()>,
    is_interrupted: AtomicBool,
}

/// What a call has printed.
pub struct Answer {
    pub code: Option<i32>,
    pub stdout: File,
    pub stderr: File,
}

/// Something in the engine, which is removed when this is dropped.
pub struct Made<'e> {
    engine: &'e ContainerEngine,
    kind: Kind,
    pub name: String,
}

impl ContainerEngine {
    /// Takes the first that is installed, unless one is chosen. [`Self::close`] must follow.
    pub fn open(chosen: Option<Program>) -> Result<Arc<Self>> {
        let candidates = chosen.map_or(vec![Program::Podman, Program::Docker], |program| vec![program]);
        let found = candidates.iter().find_map(|program| Some((*program, which::which(program.name()).ok()?)));
        let (program, path) = found.with_context(|| {
            let wanted = chosen.map_or("podman or Docker", Program::name);
            format!("try needs {wanted}, which is not on PATH; `clusterfit check --pull` reads images without it")
        })?;
        let (count, made, gate, is_interrupted, folder) = Default::default();
        let mut engine = Self { path, program, is_rootless: false, folder, count, made, gate, is_interrupted };
        // Some systems install podman under Docker's name.
        if engine.text(["--version"])?.starts_with("podman") {
            engine.program = Program::Podman;
        }
        let question = match engine.program {
            Program::Podman => "{{if .Host.Security.Rootless}}rootless{{end}}",
            Program::Docker => "{{.SecurityOptions}}",
        };
        let security = engine.text(["info", "--format", question]).context("the container engine does not work")?;
        engine.is_rootless = security.contains("rootless") || security.contains("userns");

        let mut folder = tempfile::Builder::new();
        #[cfg(unix)]
        folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        engine.folder = folder.prefix("clusterfit-").rand_bytes(10).tempdir()?.keep();
        let engine = Arc::new(engine);
        let interrupted = engine.clone();
        ctrlc::set_handler(move || {
            interrupted.is_interrupted.store(true, Ordering::Relaxed);
            let _for_good = interrupted.gate.write();
            interrupted.close();
            std::process::exit(INTERRUPTED);
        })?;
        Ok(engine)
    }

    pub fn close(&self) {
        let made = std::mem::take(&mut *self.made());
        made.iter().rev().for_each(|(kind, name)| self.remove(*kind, name));
        drop(std::fs::remove_dir_all(&self.folder));
    }

    /// The ID itself, or a stand-in that is as unknown to an image, if the engine cannot give that one out.
    pub fn id(&self, id: u32) -> u32 {
        if self.is_rootless && id >= ROOTLESS_IDS { 54000 + id % 1000 } else { id }
    }

    /// A name for something that is about to be made.
    pub fn reserve(&self, kind: Kind) -> Made<'_> {
        let prefix = self.folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = format!("{prefix}-{}", self.count.fetch_add(1, Ordering::Relaxed));
        let name = if kind == Kind::Image { format!("localhost/{name}:trial") } else { name };
        self.made().push((kind, name.clone()));
        Made { engine: self, kind, name }
    }

    /// What the call prints. If it fails, the error is the engine's message.
    pub fn text(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        Ok(io::read_to_string(self.stdout(arguments)?)?.trim().to_owned())
    }

    pub fn stdout(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<File> {
        self.successful(self.call(arguments)?)
    }

    pub fn call(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Answer> {
        let _open = self.gate.read();
        self.answer(arguments, |_| ())
    }

    /// Runs a call that reads its standard input from `write`.
    pub fn feed(&self, arguments: &[&str], write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let _open = self.gate.read();
        let mut written = Ok(());
        let answer = self.answer(arguments, |pipe| written = write(&mut Interruptible(pipe, &self.is_interrupted)))?;
        // A broken pipe says less than the message of the engine that has closed it.
        let is_cut_off = |error: &anyhow::Error| {
            error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        };
        written.or_else(|error| if is_cut_off(&error) { Ok(()) } else { Err(error) })?;
        self.successful(answer).map(drop)
    }

    /// Returns once the container has ended, or the time is up.
    pub fn wait(&self, container: &str, limit: Duration) -> Result<()> {
        let mut command = self.command(["wait", container]);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        end_within(&mut child, limit).map(drop)
    }

    fn command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.path);
        command.args(arguments);
        // `podman cp` leaves a copy of what it is fed, which may hold Secrets, in its temporary folder.
        if self.program == Program::Podman && command.get_args().next().is_some_and(|verb| verb == "cp") {
            command.env("TMPDIR", &self.folder);
        }
        // Ctrl-C must not reach an engine that is halfway through making something.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }

    fn answer(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        write: impl FnOnce(ChildStdin),
    ) -> Result<Answer> {
        let name = self.program.name();
        // Files, unlike pipes, never fill up while we wait.
        let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = command.spawn().with_context(|| format!("cannot run {name}"))?;
        child.stdin.take().map(write);
        let Some(status) = end_within(&mut child, CALL_LIMIT)? else {
            bail!("{name} did not answer within the limit of {} seconds", CALL_LIMIT.as_secs());
        };
        stdout.rewind()?;
        stderr.rewind()?;
        Ok(Answer { code: status.code(), stdout, stderr })
    }

    fn successful(&self, answer: Answer) -> Result<File> {
        if answer.code == Some(0) {
            return Ok(answer.stdout);
        }
        let said = text_of(answer.stderr)?.replace(is_invisible, " ");
        Err(anyhow!("{} says: {}", self.program.name(), clip(said.trim(), MESSAGE_BYTES)))
    }

    fn made(&self) -> MutexGuard<'_, Vec<(Kind, String)>> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remove(&self, kind: Kind, name: &str) {
        let (noun, flags): (&str, &[&str]) = match kind {
            Kind::Container => ("container", &["--force", "--volumes"]),
            Kind::Volume => ("volume", &[]),
            Kind::Image => ("image", &[]),
        };
        let succeeds = |words: Vec<&str>| self.answer(words, |_| ()).is_ok_and(|answer| answer.code == Some(0));
        // Removal also fails for something whose making has failed.
        if !succeeds([&[noun, "rm"], flags, &[name]].concat()) && succeeds(vec![noun, "inspect", name]) {
            say(format_args!("warning: {} could not remove the {noun} {name}", self.program.name()));
        }
    }
}

impl Made<'_> {
    /// Leaves the removal to [`ContainerEngine::close`], and returns the name.
    pub fn until_closing(self) -> String {
        std::mem::take(&mut std::mem::ManuallyDrop::new(self).name)
    }
}

impl Drop for Made<'_> {
    fn drop(&mut self) {
        let _open = self.engine.gate.read();
        self.engine.remove(self.kind, &self.name);
        self.engine.made().retain(|(_, name)| *name != self.name);
    }
}

pub fn text_of(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// None if it had to be killed.
fn end_within(child: &mut Child, limit: Duration) -> Result<Option<std::process::ExitStatus>> {
    let status = child.wait_timeout(limit)?;
    if status.is_none() {
        ensure!(child.kill().is_ok() && child.wait().is_ok(), "the container engine cannot be stopped");
    }
    Ok(status)
}

/// Stops taking bytes after Ctrl-C, which ends a long download.
struct Interruptible<'i>(ChildStdin, &'i AtomicBool);

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.1.load(Ordering::Relaxed) { Err(io::Error::other("interrupted")) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
