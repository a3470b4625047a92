//! `clusterfit check`.

use anyhow::{Error, Result};
use clap::Args;

use super::exit::Exit;
use super::flags::{Common, Loaded};
use crate::model::Judged;
use crate::read::Reach;
use crate::report::{self, Context, Detail, Format, Summary};
use crate::text::{Failure, say};
use crate::trace::without_repeats;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
    /// The form of the report
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    /// Show every cure and note in the text report, and not only the best cure with what it costs
    #[arg(long, short, help_heading = "Output")]
    verbose: bool,
    /// Show what the SCC fills in for each admitted pod, in the formats text and json
    #[arg(long, help_heading = "Output")]
    show_defaults: bool,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        self.run_with(&self.load(Reach::Tested)?, |_| Ok(()))
    }

    pub fn load(&self, reach: Reach) -> Result<Loaded> {
        self.common.load(reach).map_err(|error| self.with_report(error))
    }

    /// A program that reads the report learns of the files that could not be read, even if they were all there is.
    fn with_report(&self, error: Error) -> Error {
        let context = Context { failures: Failure::all_in(&error), ..Context::new(self.common.gate.failing()) };
        if context.failures.is_empty() || matches!(self.format, Format::Text | Format::Short) {
            return error;
        }
        report::print(self.format, &[], &context).err().unwrap_or(error)
    }

    /// `further` may add findings before they are reported.
    pub fn run_with(&self, loaded: &Loaded, further: impl FnOnce(&mut [Judged<'_>]) -> Result<()>) -> Result<Exit> {
        let mut objects = loaded.installation.judge(&loaded.options).map_err(|error| self.with_report(error))?;
        without_repeats(&loaded.installation.sources, &mut objects);
        further(&mut objects)?;
        let (gate, failing) = (&self.common.gate, self.common.gate.failing());
        let context = Context {
            failing,
            detail: if self.verbose { Detail::Verbose } else { Detail::Brief },
            shows_defaults: self.show_defaults,
            assumptions: loaded.options.assumptions.clone(),
            config: gate.config_name(),
            unused_exceptions: loaded.answer_in_own_files(&mut objects, gate),
            rivals: loaded.rivals(),
            failures: loaded.installation.failures(),
            passed_over: loaded.installation.sources.passed_over.clone(),
        };
        report::print(self.format, &objects, &context)?;
        context.unused_exceptions.iter().for_each(|sentence| say(format_args!("warning: {sentence}")));
        // These formats have no place for anything but findings.
        if !matches!(self.format, Format::Text | Format::Json) {
            loaded.say_assumptions();
        }
        if matches!(self.format, Format::Short | Format::Github) {
            say(Summary::of(&objects));
        }
        Ok(loaded.finish(Exit::after(objects.iter().flat_map(|object| &object.reports), failing)))
    }
}
