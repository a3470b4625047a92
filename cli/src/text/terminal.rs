//! Writing to standard output and standard error, either of which may be closed or full.

use std::fmt::Display;
use std::io::{BufWriter, ErrorKind, Stdout, Write};

use anyhow::{Context, Result};
use clusterfit_policy::text::is_invisible;

/// Prints the result byte for byte.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    write(std::io::stdout(), bytes.as_ref())
}

/// Prints text with colour codes, which are stripped unless a terminal shows them.
pub fn print_styled(text: &str) -> Result<()> {
    write(anstream::stdout(), text.as_bytes())
}

/// Prints what the function writes, without holding all of it.
pub fn print_with(write: impl FnOnce(&mut BufWriter<Stdout>) -> std::io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, std::io::stdout());
    outcome(write(&mut out).and_then(|()| out.flush()))
}

/// Prints a line on standard error. If that fails there is nowhere left to say so, and the exit code stays the same.
pub fn say(line: impl Display) {
    // Libraries and other programs quote their input as it is, and that must not steer the terminal.
    let text = format!("{line}\n").replace(|c| is_invisible(c) && !matches!(c, '\n' | '\t'), "?");
    drop(std::io::stderr().write_all(text.as_bytes()));
}

fn write(mut out: impl Write, bytes: &[u8]) -> Result<()> {
    outcome(out.write_all(bytes).and_then(|()| out.flush()))
}

/// A reader that stops early, such as `head`, does not change the exit code.
fn outcome(written: std::io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
