//! Asks a `docker-credential-*` program for a login.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::tools::process::{Process, text_of};

/// Long enough to unlock a keychain.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// The protocol's answer for a registry that the helper does not know.
const NOT_FOUND: &str = "credentials not found in native keychain";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Stored {
    pub username: String,
    pub secret: String,
}

pub fn get(program: &str, key: &str) -> Result<Option<Stored>> {
    let process = Process::new(program, ["get"]).within(TIME_LIMIT, Duration::ZERO);
    let answer = process.feed(|input| Ok(input.write_all(key.as_bytes())?))?;
    let (stdout, stderr) = (text_of(answer.stdout)?, text_of(answer.stderr)?);
    if answer.status.success() {
        // The parser's own message may quote the secret.
        let stored: Stored = serde_json::from_str(&stdout).ok().context("its answer is not a login")?;
        return Ok(Some(stored).filter(|stored| !stored.secret.is_empty()));
    }
    if stdout.trim() == NOT_FOUND {
        return Ok(None);
    }
    // The protocol has errors on standard output too, where JSON would be a login.
    let said = stdout.lines().take_while(|line| !line.contains('{')).chain(stderr.lines());
    bail!("{} ({})", Vec::from_iter(said).join(" ").trim(), answer.status)
}
