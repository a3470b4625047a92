//! The flags that say where images are read from.

use anyhow::Result;
use clap::Args;
use clusterfit::options::Options;

#[derive(Args)]
#[command(next_help_heading = "Images")]
pub struct ImageFlags {}

impl ImageFlags {
    pub fn apply(&self, _: &mut Options) -> Result<()> {
        Ok(())
    }
}
