//! The flags that name a live cluster.

use anyhow::Result;
use clap::Args;
use clusterfit::input::Input;
use clusterfit::options::Options;

#[derive(Args)]
#[command(next_help_heading = "A live cluster")]
pub struct LiveFlags {}

pub struct Connected {}

impl LiveFlags {
    pub fn connect(&self, _: &mut Options) -> Result<Option<Connected>> {
        Ok(None::<()>.map(|()| Connected {}))
    }
}

impl Connected {
    pub fn add_facts(self, _: &Input, _: &mut Options) -> Result<()> {
        Ok(())
    }
}
