//! `clusterfit try`.

use std::time::Duration;

use anyhow::Result;
use clap::{Args, value_parser};

use super::check;
use super::exit::Exit;
use crate::judge::trial::TrialRunner;
use crate::read::Reach;
use crate::tools::Program;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    check: check::Arguments,
    /// The container engine [default: the first that is installed]
    #[arg(long, value_enum, help_heading = "Trials")]
    engine: Option<Program>,
    /// How long a container must keep running. An init container has three times as long to finish
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u64).range(1..=600), help_heading = "Trials")]
    seconds: u64,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        let mut loaded = self.check.load(Reach::Installed)?;
        let runner = TrialRunner::new(self.engine, Duration::from_secs(self.seconds))?;
        runner.lend_store(&mut loaded.options.images);
        self.check.run_with(&loaded, |objects| runner.run(objects, &loaded.installation, &loaded.options))
    }
}
