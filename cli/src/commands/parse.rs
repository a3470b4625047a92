//! Parses the command line.

use anyhow::Result;
use clap::Parser;

pub fn arguments<Cli: Parser>() -> Result<Cli> {
    Ok(Cli::parse())
}
