//! The flags that a chart is rendered with.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clusterfit::options::Options;
use clusterfit::sources::Sources;

#[derive(Args)]
#[command(next_help_heading = "Charts")]
pub struct ChartFlags {}

impl ChartFlags {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [].iter()
    }

    pub fn gather(&self, paths: &[PathBuf], options: &Options) -> Result<Sources> {
        Sources::gather(paths, options)
    }
}
