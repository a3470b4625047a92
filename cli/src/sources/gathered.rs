//! Everything that the paths on the command line come to, read, rendered and built.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Error, Result, anyhow, bail, ensure};
use clusterfit_policy::text::list;
use rayon::prelude::*;

use super::errors::{EmptyStream, no_manifests};
use super::find::{Found, find};
use super::load::{Loaded, Loader};
use super::overlay::Overlay;
use super::overlay_trace;
use super::rounds::{Round, check_all, rounds};
use crate::charts::{self, Chart, HelmFlags};
use crate::check::check;
use crate::input::{File, Input, Manifest, Role};
use crate::judged::Judged;
use crate::options::Options;
use crate::source::{Failure, Failures, PassedOver, Patterns, Source, real_path, shown_path};

#[derive(Default)]
pub struct Sources {
    pub input: Input,
    /// The files that could not be read. The rest is still judged, and the command exits with 2.
    failures: Vec<Failure>,
    pub passed_over: Vec<PassedOver>,
    /// What was left out or read in another way than it is installed, as sentences.
    pub warnings: Vec<String>,
    charts: Vec<Chart>,
    overlays: Vec<Overlay>,
    rounds: OnceLock<Vec<Round>>,
    screened: OnceLock<Screened>,
}

/// The input without the files that turned out to be invalid when they were judged.
struct Screened {
    input: Input,
    rounds: Vec<Round>,
    failures: Vec<Failure>,
}

impl Sources {
    /// Fails if the paths hold no object at all, which must never pass as a clean result.
    pub fn gather(paths: &[PathBuf], excluded: &Patterns, flags: &HelmFlags, options: &Options) -> Result<Self> {
        let loader = Loader::new(flags, options);
        let Found { units, passed_over, failures } = find(paths, excluded, |overlay| loader.obstacle(overlay));
        let mut sources = Self { passed_over, failures, ..Self::default() };
        let loaded = Vec::from_par_iter(units.into_par_iter().map(|unit| loader.load(unit)));
        let files = Vec::from_iter(loaded.into_iter().filter_map(|loaded| sources.keep(loaded)));
        let has_values = !(flags.values.is_empty() && flags.assignments.is_empty());
        if has_values && !loader.has_met_a_chart() && paths != [Path::new("-")] {
            sources.warnings.push("--values and --set have no effect, because none of the paths is a chart".into());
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
                let (name, file) = (&chart.name, rendered(&chart));
                if file.manifests.is_empty() {
                    self.warnings.push(format!("the chart {name} renders no objects with these values"));
                }
                if chart.skips_schema() {
                    self.warnings.push(format!(
                        "the values of {name} are not checked against its schema, since Helm would download part of it"
                    ));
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

    /// These sources with another text for some files, such as a repair makes. `input` has all files, in their order.
    pub fn with_input(&self, input: Input) -> Self {
        let counterpart = |overlay: &Overlay| {
            let position = self.input.files.iter().position(|file| Arc::ptr_eq(&file.source, &overlay.file.source))?;
            Some(overlay.with_file(input.files[position].clone()))
        };
        Self { overlays: self.overlays.iter().filter_map(counterpart).collect(), input, ..Self::default() }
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

    /// The files that could not be read, and those that [`Self::check`] has found to be invalid.
    pub fn failures(&self) -> Vec<Failure> {
        self.failures.iter().chain(self.screened.get().into_iter().flat_map(|it| &it.failures)).cloned().collect()
    }

    /// Judges the input. Alternatives, such as two overlays of one base, are judged apart, and a file with an invalid
    /// object does not keep the others from being judged.
    pub fn check<'s>(&'s self, options: &'s Options) -> Result<Vec<Judged<'s>>> {
        let judge = |input, rounds: &'s [Round]| match rounds {
            [] => check(input, options),
            rounds => check_all(rounds, options),
        };
        let whole = judge(&self.input, self.rounds.get_or_init(|| rounds(&self.input.files, options)));
        let error = match whole {
            // A fault in the existing objects or in the options is no file's fault.
            Err(error) if check(&Input::default(), options).is_ok() => error,
            result => return result,
        };
        let (mut valid, mut failures) = (Vec::new(), Vec::new());
        for file in &self.input.files {
            match check(&Input::new(vec![file.clone()]), options) {
                Ok(_) => valid.push(file.clone()),
                Err(error) => failures.push(Failure::of(Path::new(&file.source.name), &error)),
            }
        }
        if failures.is_empty() {
            return Err(error);
        }
        let is_any_left = valid.iter().any(|file| !file.manifests.is_empty());
        ensure!(is_any_left, Failures([&self.failures[..], &failures].concat()));
        let screened = self.screened.get_or_init(|| Screened {
            rounds: rounds(&valid, options),
            input: Input::new(valid),
            failures,
        });
        judge(&screened.input, &screened.rounds)
    }

    /// The files with which an object has been judged.
    pub fn input_with(&self, manifest: &Manifest) -> &Input {
        let screened = self.screened.get();
        let rounds = screened.map(|screened| &screened.rounds).or(self.rounds.get()).into_iter().flatten();
        let mut inputs = rounds.map(|round| &round.input).chain(screened.map(|screened| &screened.input));
        inputs.find(|input| input.manifests().any(|own| std::ptr::eq(own, manifest))).unwrap_or(&self.input)
    }

    /// Leads each finding in rendered output back to the user's own files.
    pub fn trace(&self, objects: &mut [Judged<'_>], options: &Options) -> Result<()> {
        self.trace_overlays(objects);
        if self.charts.is_empty() {
            return Ok(());
        }
        let mut by_file: HashMap<*const Source, Vec<&mut Judged<'_>>> = HashMap::new();
        objects.iter_mut().for_each(|object| by_file.entry(object.manifest.source()).or_default().push(object));
        let mut take = |file: &File| by_file.remove(&Arc::as_ptr(&file.source));
        let context = self.beside_charts();
        let charts = Vec::from_iter(self.charts.iter().filter_map(|chart| Some((chart, take(chart.file())?))));
        charts.into_par_iter().for_each(|(chart, mut objects)| charts::trace(chart, &mut objects, &context, options));
        Ok(())
    }

    /// As [`Self::check`], with the findings of overlays in the files that exceptions name. Charts would take too long.
    pub fn check_to_cure<'s>(&'s self, options: &'s Options) -> Result<Vec<Judged<'s>>> {
        let mut objects = self.check(options)?;
        self.trace_overlays(&mut objects);
        Ok(objects)
    }

    fn trace_overlays(&self, objects: &mut [Judged<'_>]) {
        for overlay in &self.overlays {
            let own = objects.iter_mut().filter(|object| object.is_from(&overlay.file));
            overlay_trace::trace(overlay, &mut Vec::from_iter(own));
        }
    }

    /// The files that are installed beside the charts, and may grant them something.
    pub fn beside_charts(&self) -> Vec<File> {
        let is_chart = |file: &&File| self.charts.iter().any(|chart| Arc::ptr_eq(&chart.file().source, &file.source));
        self.input.files.iter().filter(|file| !is_chart(file) && file.role != Role::Stray).cloned().collect()
    }

    /// The chart that `fix --format values` answers for.
    pub fn only_chart(&self) -> Result<&Chart> {
        self.ensure_complete()?;
        match &self.charts[..] {
            [chart] => Ok(chart),
            [] => bail!("--format values needs a chart: a folder with a Chart.yaml, a .tgz or an oci:// reference"),
            charts => bail!(
                "--format values answers for one chart, so name one of these: {}",
                list(charts.iter().map(|chart| &chart.name))
            ),
        }
    }

    /// The same input with this chart in place of the charts.
    pub fn with_chart(&self, chart: Chart) -> Self {
        let mut files = self.beside_charts();
        files.push(rendered(&chart));
        Self { input: Input::new(files), charts: vec![chart], ..Self::default() }
    }

    /// Fails if one of the files could not be read or judged.
    pub fn ensure_complete(&self) -> Result<()> {
        let failures = self.failures();
        ensure!(failures.is_empty(), Failures(failures));
        Ok(())
    }

    /// For `fix --write`, which changes all files or none, and cannot change what a tool has rendered.
    pub fn ensure_writable(&self, objects: &[Judged<'_>]) -> Result<()> {
        self.ensure_complete()?;
        if let Some(Chart { name, .. }) = self.charts.iter().find(|chart| needs_repair(chart.file(), objects)) {
            let path = shlex::try_quote(name)?;
            bail!(
                "--write cannot edit what Helm renders from {name}, so nothing was changed. \
                 Run `clusterfit fix --format values {path}` for the values that repair it"
            );
        }
        if let Some(Overlay { name, .. }) = self.overlays.iter().find(|overlay| needs_repair(&overlay.file, objects)) {
            let path = shlex::try_quote(name)?;
            bail!(
                "--write cannot edit what kustomize builds from {name}, so nothing was changed. \
                 Run `clusterfit fix --format kustomize {path}` for patches, or name the files to edit. \
                 For a chart, use --format values"
            );
        }
        Ok(())
    }

    /// The overlay in this folder, which has been named.
    pub fn overlay_in(&self, folder: &Path) -> Result<&Overlay> {
        self.ensure_built()?;
        let overlay = self.overlays.iter().find(|overlay| overlay.kustomization.real_folder == real_path(folder));
        overlay.ok_or_else(|| anyhow!("the file in {} is not a kustomization", shown_path(folder)))
    }

    /// The overlay that patches are for, if the repairs are not all in other files. One for an overlay may fail in another.
    pub fn overlay_to_patch(&self, objects: &[Judged<'_>]) -> Result<Option<&Overlay>> {
        let failing = Vec::from_iter(self.overlays.iter().filter(|overlay| needs_repair(&overlay.file, objects)));
        let names = list(failing.iter().map(|overlay| &overlay.name));
        ensure!(failing.len() <= 1, "patches are for one kustomization, so name one of these: {names}");
        let is_all_repaired = objects.iter().all(|object| object.repairs.is_empty());
        Ok(failing.first().copied().or(self.overlays.first().filter(|_| is_all_repaired)))
    }

    /// For what gets applied or has to be proven. The files of an overlay are not what it builds.
    pub fn ensure_built(&self) -> Result<()> {
        let unbuilt = self.input.files.iter().filter(|file| file.role == Role::Unbuilt);
        match unbuilt.flat_map(|file| &file.manifests).find_map(|it| Some((it, it.remarks.first()?))) {
            Some((overlay, remark)) => bail!("{}: {}", overlay.source().name, remark.message),
            None => Ok(()),
        }
    }
}

fn rendered(chart: &Chart) -> File {
    File { role: Role::Rendered(chart.name.clone().into()), ..chart.file().clone() }
}

fn needs_repair(file: &File, objects: &[Judged<'_>]) -> bool {
    objects.iter().any(|object| !object.repairs.is_empty() && object.is_from(file))
}
