//! `clusterfit fix --format values`.

use anyhow::{Result, bail};

use super::exit::Exit;
use super::flags::{Common, Loaded};

pub fn run(_: &Common, _: &Loaded) -> Result<Exit> {
    bail!("this format is not built yet")
}
