//! The flags that decide which findings fail the command.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use clusterfit_policy::{Outcome, Rule};

use crate::commands::config::{self, Config};
use crate::commands::exit::Exit;
use crate::judge::running::why_ids_stay;
use crate::model::{Judged, Report, Severity};
use crate::read::Sources;
use crate::report::Diagnostic;
use crate::text::{Patterns, say};
use crate::trace::trace_charts;

#[derive(Args)]
pub struct Gate {
    /// Let warnings fail too; for fix and grant, exit 1 if anything is left
    #[arg(long)]
    strict: bool,
    /// The project's flags and accepted exceptions [default: the nearest .clusterfit.yaml]
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(|path| Config::read(&path).map(Arc::new)))]
    config: Option<Arc<Config>>,
    /// Read no .clusterfit.yaml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl Gate {
    pub fn failing(&self) -> Severity {
        if self.strict { Severity::Warning } else { Severity::Error }
    }

    pub fn config_name(&self) -> Option<String> {
        self.config.as_ref().map(|config| config.name.clone())
    }

    /// The patterns of the command line, with those of the project.
    pub fn excluded(&self, lines: &[String]) -> Result<Patterns> {
        let own = Patterns::new(Path::new("."), lines.iter().map(String::as_str))?;
        Ok(self.config.iter().fold(own, |own, config| own.and(&config.excluded)))
    }

    /// Passes over the findings that the project has accepted: they are not reported, repaired or granted.
    /// Returns a sentence for each exception that matched nothing.
    pub fn accept(&self, objects: &mut [Judged<'_>]) -> Vec<String> {
        let unused = self.config.iter().flat_map(|config| config::accept(config, objects));
        unused.map(|exception| format!("{exception} matches nothing")).collect()
    }

    /// The same for objects whose charts have not been traced. Only exceptions, which name files, make that worth it.
    pub fn accept_in_own_files(&self, sources: &Sources, objects: &mut [Judged<'_>]) {
        if self.config.is_some() {
            trace_charts(sources, objects);
            self.accept(objects);
        }
    }

    /// A chart may hold an Application or a HelmRelease, which must not keep a post-renderer from installing it.
    pub fn let_releases_through(&self, objects: &mut [Judged<'_>]) {
        let is_not_judged = |report: &&mut Report| report.findings.iter().all(|found| found.rule == Rule::NotJudged);
        let reports = objects.iter_mut().flat_map(|object| &mut object.reports).filter(is_not_judged);
        reports.filter(|_| !self.strict).for_each(|report| report.outcome = Outcome::Warned);
    }

    /// Helm stops at a post-renderer that fails, so what is left fails the command only under `--strict`.
    pub fn report_leftovers(&self, objects: &mut [Judged<'_>], label: &str) -> Exit {
        self.accept(objects);
        let left = Diagnostic::all(objects).filter(|found| found.severity >= self.failing());
        left.for_each(|found| say(format_args!("{label}: {}", found.brief())));
        objects.iter().filter_map(why_ids_stay).for_each(|reason| say(format_args!("note: {reason}")));
        match Exit::after(objects.iter().flat_map(|object| &object.reports), self.failing()) {
            Exit::Failed if !self.strict => Exit::Passed,
            exit => exit,
        }
    }
}
