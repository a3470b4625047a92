//! `clusterfit check`.

use anyhow::Result;
use clap::Args;
use clusterfit::check::{Judged, check};
use clusterfit::report::{self, Format, Severity};
use clusterfit::terminal::print_styled;

use super::exit::Exit;
use super::flags::{Common, Loaded};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        self.run_with(|_, _| Ok(()))
    }

    /// `further` may add findings before they are reported.
    pub fn run_with(&self, further: impl FnOnce(&mut [Judged<'_>], &Loaded) -> Result<()>) -> Result<Exit> {
        let loaded = self.common.load()?;
        let mut objects = check(&loaded.sources.input, &loaded.options)?;
        further(&mut objects, &loaded)?;
        loaded.sources.trace(&mut objects, &loaded.options)?;
        let failing = self.common.gate.failing();
        print_styled(&report::render(self.format, &objects, failing)?)?;
        let mut reports = objects.iter().flat_map(|object| &object.reports);
        Ok(loaded.finish(Exit::failed_if(reports.any(|report| Severity::of(report) >= failing))))
    }
}
