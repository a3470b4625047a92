//! Everything that the paths on the command line come to, read, rendered and built.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use clusterfit_policy::text::list;

use super::charts::{Chart, Purpose, Shelf};
use super::errors::{EmptyStream, no_manifests};
use super::find::{Found, find};
use super::follow::{Followed, Follower};
use super::load::{Loaded, Loader, Reach};
use super::overlay::Overlay;
use super::passed_over::PassedOver;
use super::unjudged::Unjudged;
use crate::model::{File, Input};

use crate::text::{Failure, Failures, Patterns};

#[derive(Default)]
pub struct Sources {
    pub input: Input,
    /// The files that could not be read. The rest is still judged, and the command exits with 2.
    pub failures: Vec<Failure>,
    pub passed_over: Vec<PassedOver>,
    /// What was left out or read in another way than it is installed, as sentences.
    pub warnings: Vec<String>,
    pub charts: Vec<Chart>,
    pub overlays: Vec<Overlay>,
    pub unjudged: Unjudged,
}

impl Sources {
    /// Fails if the paths hold no object at all, which must never pass as a clean result.
    pub fn gather(paths: &[PathBuf], excluded: &Patterns, shelf: Shelf<'_>, reach: Reach) -> Result<Self> {
        let loader = Loader::new(shelf, reach);
        let Found { units, mut passed_over, failures } =
            find(paths, excluded, loader.shelf.drafts, |it| loader.builder_for(it));
        let (Followed { loaded, mut outcomes, unjudged }, forest) = Follower::new(&loader, units, paths).run();
        passed_over.retain(|it| !forest.is_used(&it.path));
        let mut sources = Self { passed_over, failures, unjudged, ..Self::default() };
        let mut files = Vec::from_iter(loaded.into_iter().filter_map(|loaded| sources.keep(loaded)));
        for manifest in files.iter_mut().flat_map(|file| &mut file.manifests) {
            manifest.following = outcomes.remove(&manifest.id).map(Box::new);
        }
        if loader.shelf.flags.has_values() && !loader.has_met_a_chart() && paths != [Path::new("-")] {
            sources.warnings.push("--values and --set have no effect, because none of the paths is a chart".into());
        }
        let missed = loader.shelf.downloads.missed();
        let has_gaps =
            !sources.failures.is_empty() || files.iter().flat_map(|file| &file.manifests).any(|it| it.has_gaps());
        if has_gaps && !missed.is_empty() {
            sources.warnings.push(format!("--fetch would download {}", list(missed)));
        }
        sources.input = Input::new(files);
        if sources.input.manifests().next().is_none() {
            return Err(sources.explain_emptiness(paths));
        }
        Ok(sources)
    }

    fn keep(&mut self, loaded: Loaded) -> Option<File> {
        match loaded {
            Loaded::File(file) => return Some(file),
            Loaded::Chart(chart) => {
                let (name, file) = (&chart.name, chart.file().clone());
                let is_named = matches!(chart.release.purpose, Purpose::Named);
                if file.manifests.is_empty() && is_named {
                    self.warnings.push(format!("the chart {name} renders no objects with these values"));
                }
                let unchecked = format!(
                    "the values of {name} are not checked against its schema, since Helm would load part of it from elsewhere"
                );
                if chart.skips_schema() && !self.warnings.contains(&unchecked) {
                    self.warnings.push(unchecked);
                }
                self.charts.push(*chart);
                return Some(file);
            }
            Loaded::Overlay(overlay) => {
                self.overlays.push(*overlay);
                return self.overlays.last().map(|overlay| overlay.file.clone());
            }
            Loaded::PassedOver(passed_over) => self.passed_over.push(passed_over),
            Loaded::Failed(failure) => self.failures.push(failure),
        }
        None
    }

    fn explain_emptiness(self, paths: &[PathBuf]) -> Error {
        let is_blank =
            |line: &str| line.trim().is_empty() || line.trim() == "---" || line.trim_start().starts_with('#');
        match &self.input.files[..] {
            _ if !self.failures.is_empty() => Failures(self.failures).into(),
            [only] if paths == [Path::new("-")] && only.source.text.lines().all(is_blank) => {
                EmptyStream(only.source.text.clone()).into()
            }
            _ => {
                let sentences = [no_manifests(paths)].into_iter().chain(PassedOver::by_choice(&self.passed_over));
                anyhow!(Vec::from_iter(sentences.chain(self.warnings)).join("\n  "))
            }
        }
    }
}
