//! The flags that `check`, `fix`, `grant` and `try` share, and the loading of what they name.

mod charts;
mod gate;
mod images;
#[cfg(feature = "network")]
mod inquiry;
#[cfg(feature = "network")]
mod live;
mod owners;
mod target;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use clusterfit_policy::settings::RepairKind;
use rayon::prelude::*;

pub use self::gate::Gate;
pub use self::images::ImageFlags;
#[cfg(feature = "network")]
pub use self::inquiry::Inquiry;
use super::exit::Exit;
#[cfg(feature = "network")]
use crate::cluster::live::add_facts;
use crate::cure::values::{Criteria, offer};
use crate::judge::Installation;
#[cfg(feature = "network")]
use crate::judge::rbac::add_evidence;
use crate::model::{Judged, Options, Repairs};
use crate::read::charts::Shelf;
use crate::read::{Reach, Sources, rivals};
use crate::text::{Drafts, say};
use crate::trace::{by_chart, trace};

#[derive(Args)]
pub struct Common {
    /// Manifests, charts, kustomizations, folders of them, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Skip the files that match this pattern, written as in .gitignore; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// The repairs that may be made, in order [default: those that take the least from each pod]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "LIST")]
    repairs: Option<Vec<Repair>>,
    #[command(flatten)]
    pub gate: gate::Gate,
    #[command(flatten)]
    target: target::Target,
    #[command(flatten)]
    pub charts: charts::ChartFlags,
    #[command(flatten)]
    images: images::ImageFlags,
    #[cfg(feature = "network")]
    #[command(flatten)]
    live: live::LiveFlags,
    #[command(flatten)]
    owners: owners::OwnerFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Repair {
    /// Remove fixed IDs, so that the cluster assigns its own
    DropIds,
    /// Keep fixed IDs by setting `hostUsers: false`
    UserNamespace,
    /// Let a non-root process bind its ports below 1024
    LowPorts,
    /// Add what the namespace's Pod Security level asks for
    Harden,
}

impl Repair {
    fn kind(&self) -> Option<RepairKind> {
        match self {
            Self::DropIds => Some(RepairKind::DropIds),
            Self::UserNamespace => Some(RepairKind::UserNamespace),
            Self::LowPorts => Some(RepairKind::LowPorts),
            Self::Harden => None,
        }
    }
}

pub struct Loaded {
    pub installation: Installation,
    pub options: Options,
}

impl Common {
    pub fn load(&self, reach: Reach) -> Result<Loaded> {
        self.load_from(&self.paths, reach)
    }

    /// What the paths come to, with the drafts in place of their files.
    pub fn gather(&self, paths: &[PathBuf], options: &Options, drafts: &Drafts, reach: Reach) -> Result<Sources> {
        let flags = self.charts.for_helm();
        Sources::gather(paths, &self.gate.excluded(&self.exclude)?, Shelf::new(&flags, options, drafts), reach)
    }

    pub fn load_from(&self, paths: &[PathBuf], reach: Reach) -> Result<Loaded> {
        let read = self.target.paths().chain(self.owners.paths()).chain(self.charts.paths());
        let is_stdin = |path: &&PathBuf| path.as_os_str() == "-";
        let readers = read.chain(paths.iter().find(is_stdin)).filter(is_stdin).count();
        ensure!(readers <= 1, "standard input (-) can be used only once");

        let mut options = self.target.options()?;
        if let Some(repairs) = &self.repairs {
            let kinds = repairs.iter().filter_map(Repair::kind).collect();
            options.repairs = Repairs { hardens: repairs.contains(&Repair::Harden), ..Repairs::only(kinds) };
        }
        self.owners.apply(&mut options, &self.gate.excluded(&self.exclude)?)?;
        self.images.apply(&mut options)?;
        // A chart is rendered for the live cluster's release, and then tells which of its facts are needed.
        #[cfg(feature = "network")]
        let live = self.live.connect(&mut options)?;
        let sources = self.gather(paths, &options, &Drafts::default(), reach)?;
        sources.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        #[cfg(feature = "network")]
        if let Some(cluster) = &live {
            add_facts(cluster, &sources.input, &mut options)?;
            add_evidence(cluster, &sources.input, &mut options)?;
            cluster.end_progress();
        }
        Ok(Loaded { installation: Installation::of(sources), options })
    }
}

impl Loaded {
    /// The names of the files that are judged apart.
    pub fn rivals(&self) -> Vec<String> {
        let files = &self.installation.sources.input.files;
        let positions = BTreeSet::from_iter(rivals(files, self.options.namespace.as_deref()).into_iter().flatten());
        positions.into_iter().map(|position| files[position].source.name.clone()).collect()
    }

    /// Leads the findings to the user's own files, passes over the accepted ones, and adds the cures that are found in
    /// those files. Returns a sentence for each exception that matched nothing.
    pub fn answer_in_own_files(&self, objects: &mut [Judged<'_>], gate: &Gate) -> Vec<String> {
        let Self { installation, options } = self;
        trace(&installation.sources, objects);
        let unused_exceptions = gate.accept(objects);
        by_chart(&installation.sources, objects).into_par_iter().for_each(|(chart, mut objects)| {
            let criteria = Criteria::of(chart, &objects, installation, options, gate.failing());
            offer(chart, &mut objects, &criteria);
        });
        unused_exceptions
    }

    /// For the commands whose output has no place for them.
    pub fn say_assumptions(&self) {
        self.options.assumptions.iter().for_each(|sentence| say(format_args!("note: {sentence}")));
    }

    /// Reports the files that could not be read and the questions that went unanswered, which outweigh any verdict.
    pub fn finish(&self, mut exit: Exit) -> Exit {
        if let Some(failure) = self.options.authority.as_ref().and_then(|cluster| cluster.failure()) {
            say(format_args!("error: {failure}"));
            exit = Exit::CouldNotRun;
        }
        self.options.images.unused().iter().for_each(|unused| say(format_args!("warning: {unused}")));
        let failures = self.installation.failures();
        failures.iter().for_each(|failure| say(format_args!("error: {failure}")));
        if failures.is_empty() { exit } else { Exit::CouldNotRun }
    }
}
