//! `clusterfit try`.

use anyhow::{Result, bail};
use clap::Args;

use super::exit::Exit;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        bail!("this command is not built yet")
    }
}
