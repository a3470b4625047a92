//! Runs one of the user's own programs, such as `helm` or `podman`, within a time limit and never past a signal.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use clusterfit_policy::text::clip;
use wait_timeout::ChildExt;

use super::interrupt::{is_interrupted, uninterrupted};
use super::temporary::nameless_file;
use crate::text::secrets::Secrets;

const DEFAULT_LIMIT: Duration = Duration::from_secs(300);
/// How often a wait looks whether a signal has come.
const GLANCE: Duration = Duration::from_millis(50);
const MAX_OUTPUT_BYTES: u64 = 512 << 20;
const MAX_CAUSE_BYTES: usize = 4000;

pub struct Process {
    /// Others can see its arguments, so a secret goes through [`Self::hand_over`] or [`Self::feed`].
    pub command: Command,
    limit: Duration,
    grace: Duration,
    #[cfg(not(unix))]
    handed_over: Vec<super::temporary::PrivateFolder>,
}

/// How a program has ended, and what it has printed.
pub struct Answer {
    program: String,
    pub status: ExitStatus,
    pub stdout: File,
    pub stderr: File,
}

impl Process {
    pub fn new(program: impl AsRef<OsStr>, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::null());
        // With a group of its own, Ctrl-C reaches it only through us, and what it starts can be ended with it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Self {
            command,
            limit: DEFAULT_LIMIT,
            grace: Duration::ZERO,
            #[cfg(not(unix))]
            handed_over: Vec::new(),
        }
    }

    /// `grace` is how long it may go on after a signal, so that it leaves nothing half made.
    pub fn within(self, limit: Duration, grace: Duration) -> Self {
        Self { limit, grace, ..self }
    }

    /// A path at which this process alone can read the bytes, once. They get no name on disk.
    #[cfg(unix)]
    pub fn hand_over(&mut self, bytes: &[u8]) -> Result<PathBuf> {
        let mut file = nameless_file()?;
        file.write_all(bytes).and_then(|()| file.rewind()).context("cannot write a temporary file")?;
        let path = format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
        command_fds::CommandFdExt::preserved_fds(&mut self.command, vec![file.into()]);
        Ok(path.into())
    }

    /// A path at which this process can read the bytes. Windows has none for an open file.
    #[cfg(not(unix))]
    pub fn hand_over(&mut self, bytes: &[u8]) -> Result<PathBuf> {
        let folder = super::temporary::PrivateFolder::new()?;
        let path = folder.write(bytes)?;
        self.handed_over.push(folder);
        Ok(path)
    }

    /// What it prints. If it fails, the error is its own cause.
    pub fn output(self) -> Result<String> {
        text_of(self.run()?.successful(Secrets::default)?)
    }

    pub fn run(self) -> Result<Answer> {
        let (program, seconds) = (self.program(), self.limit.as_secs());
        self.watch()?.with_context(|| format!("{program} did not finish within the limit of {seconds} seconds"))
    }

    /// Runs it with what `write` writes as its standard input.
    pub fn feed(mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Answer> {
        let (reader, writer) = io::pipe()?;
        self.command.stdin(reader);
        // On a thread of its own, neither the limit nor a signal waits for a download that has stalled.
        let (written, answer) = std::thread::scope(|scope| {
            let running = scope.spawn(|| self.run());
            let written = write(&mut Interruptible(writer));
            (written, running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        // A broken pipe says less than the message of the program that has closed it.
        let is_cut_off = |error: &anyhow::Error| {
            error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        };
        written.or_else(|error| if is_cut_off(&error) { Ok(()) } else { Err(error) }).and(answer)
    }

    /// None if it was still running at its limit, and has been stopped.
    pub fn watch(mut self) -> Result<Option<Answer>> {
        let program = self.program();
        // Files, unlike pipes, never fill up while we wait.
        let (mut stdout, mut stderr) = (nameless_file()?, nameless_file()?);
        self.command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let Some(status) = uninterrupted(|| self.wait()).with_context(|| format!("cannot run {program}"))? else {
            return Ok(None);
        };
        stdout.rewind()?;
        stderr.rewind()?;
        Ok(Some(Answer { program, status, stdout, stderr }))
    }

    fn wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let mut child = self.command.spawn()?;
        let mut deadline = Instant::now() + self.limit;
        while Instant::now() < deadline {
            if let Some(status) = child.wait_timeout(GLANCE)? {
                return Ok(Some(status));
            }
            if is_interrupted() {
                deadline = deadline.min(Instant::now() + self.grace);
            }
        }
        stop(&mut child)?;
        child.wait().map(|_| None)
    }

    fn program(&self) -> String {
        Path::new(self.command.get_program()).file_name().unwrap_or_default().display().to_string()
    }
}

/// With everything that it has started, since it may be a script around the real program.
#[cfg(unix)]
fn stop(child: &mut Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};

    // Either fails if nothing is left of the group.
    let _ = kill_process_group(Pid::from_child(child), Signal::TERM);
    child.wait_timeout(Duration::from_secs(1))?;
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    Ok(())
}

#[cfg(not(unix))]
fn stop(child: &mut Child) -> io::Result<()> {
    child.kill()
}

impl Answer {
    /// Its standard output. If it has failed, the error is its own cause, without the secrets that it quotes.
    pub fn successful(self, secrets: impl FnOnce() -> Secrets) -> Result<File> {
        if self.status.success() {
            return Ok(self.stdout);
        }
        Err(match cause_in(&secrets().hide(&text_of(self.stderr)?)) {
            cause if cause.is_empty() => anyhow!("{} failed without a message ({})", self.program, self.status),
            cause => anyhow!(cause),
        })
    }
}

pub fn text_of(mut file: File) -> Result<String> {
    let limit = MAX_OUTPUT_BYTES >> 20;
    ensure!(file.metadata()?.len() <= MAX_OUTPUT_BYTES, "its output is larger than the limit of {limit} MiB");
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The error without the warnings before it, and without advice about flags that this command does not have.
fn cause_in(stderr: &str) -> String {
    let start = stderr.lines().position(|line| line.starts_with("Error: ")).unwrap_or(0);
    let lines = stderr.lines().skip(start).filter(|line| !line.trim().is_empty() && !line.starts_with("Use --debug"));
    let lines = lines.map(|line| line.trim_start_matches("Error: ").trim_end());
    clip(&Vec::from_iter(lines).join("\n  "), MAX_CAUSE_BYTES)
}

/// Stops taking bytes after a signal, which ends a long download.
struct Interruptible(PipeWriter);

impl Write for Interruptible {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if is_interrupted() { Err(io::Error::other("interrupted")) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str) -> Process {
        Process::new("sh", ["-c", script])
    }

    #[test]
    fn the_cause_is_the_error_without_the_noise_around_it() {
        let stderr = r"WARNING: old\nError: a is required\n- at /a\033[2J token=abc\n\nUse --debug flag to render\n";
        let error = shell(&format!("printf '{stderr}' >&2; exit 1")).output().unwrap_err();
        assert_eq!(error.to_string(), "a is required\n  - at /a token=[secret]");
        assert_eq!(shell("exit 3").output().unwrap_err().to_string(), "sh failed without a message (exit status: 3)");
    }

    #[test]
    fn what_is_handed_over_is_read_in_its_order() {
        let mut process = Process::new("cat", ["--"]);
        let paths = ["a", "b"].map(|text| process.hand_over(text.as_bytes()).unwrap());
        process.command.args(paths);
        assert_eq!(process.output().unwrap(), "ab");
    }

    #[test]
    fn a_program_that_takes_no_input_ends_its_feeding() {
        let endless = |out: &mut dyn Write| Ok(io::copy(&mut io::repeat(0), out).map(drop)?);
        assert_eq!(shell("exit 3").feed(endless).unwrap().status.code(), Some(3));
        let stuck = shell("sleep 600").within(Duration::ZERO, Duration::ZERO);
        assert!(stuck.feed(endless).err().unwrap().to_string().contains("did not finish within the limit"));
    }
}
