//! Runs one of the user's own tools, such as `helm` or `kustomize`.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clusterfit_policy::text::{clip, is_invisible};
use wait_timeout::ChildExt;

const TIME_LIMIT: Duration = Duration::from_secs(300);
const MAX_OUTPUT_BYTES: u64 = 512 << 20;
const MAX_CAUSE_BYTES: usize = 4000;

/// What the program prints. If it fails, the error is its own cause.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    // Files, unlike pipes, never fill up while we wait.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        child.kill()?;
        child.wait()?;
        bail!("{program} did not finish within the limit of {} seconds", TIME_LIMIT.as_secs());
    };
    if status.success() {
        return text_of(stdout);
    }
    match cause_in(&text_of(stderr)?) {
        cause if cause.is_empty() => bail!("{program} failed without a message ({status})"),
        cause => bail!(cause),
    }
}

fn text_of(mut file: File) -> Result<String> {
    let limit = MAX_OUTPUT_BYTES >> 20;
    ensure!(file.metadata()?.len() <= MAX_OUTPUT_BYTES, "its output is larger than the limit of {limit} MiB");
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The error without the warnings before it, and without advice about flags that this command does not have.
fn cause_in(stderr: &str) -> String {
    let start = stderr.lines().position(|line| line.starts_with("Error: ")).unwrap_or(0);
    let lines = stderr.lines().skip(start).filter(|line| !line.trim().is_empty() && !line.starts_with("Use --debug"));
    let lines = lines.map(|line| line.trim_start_matches("Error: ").trim_end().replace(is_invisible, " "));
    clip(&Vec::from_iter(lines).join("\n  "), MAX_CAUSE_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_the_error_without_the_noise_around_it() {
        let stderr =
            "WARNING: old\nError: a is required\n- at /a\u{1b}\n\nUse --debug flag to render out invalid YAML\n";
        assert_eq!(cause_in(stderr), "a is required\n  - at /a ");
    }
}
