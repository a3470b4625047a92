//! Everything that the paths on the command line come to, read, rendered and built.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Error, Result, anyhow, bail, ensure};
use clusterfit_policy::text::list;
use rayon::prelude::*;

use super::errors::{EmptyStream, all_of, no_manifests, with_hint};
use super::find::{Unit, find};
use super::left_out::{obstacle_to_building, remark_on_folder, unused_workloads};
use super::overlay::{Builder, Overlay};
use super::{overlay_trace, rounds};
use crate::charts::{self, Chart, Helm, HelmFlags};
use crate::check::check;
use crate::input::{File, Input, Manifest};
use crate::judged::Judged;
use crate::options::Options;
use crate::source::{Source, shown_path};

#[derive(Default)]
pub struct Sources {
    pub input: Input,
    /// The files that could not be read. The rest is still judged, and the command exits with 2.
    pub failures: Vec<Error>,
    /// What was left out or read in another way than it is installed, as sentences.
    pub warnings: Vec<String>,
    charts: Vec<Chart>,
    overlays: Vec<Overlay>,
    rounds: OnceLock<Vec<Input>>,
    screened: OnceLock<Screened>,
}

/// The input without the files that turned out to be invalid when they were judged.
struct Screened {
    rounds: Vec<Input>,
    failures: Vec<Error>,
}

enum Loaded {
    File(File),
    Chart(Box<Chart>),
    Overlay(Box<Overlay>),
}

impl Sources {
    /// With no flags for Helm.
    pub fn gather(paths: &[PathBuf], options: &Options) -> Result<Self> {
        Self::gather_with(paths, &HelmFlags::default(), options)
    }

    /// Fails if the paths hold no object at all, which must never pass as a clean result.
    pub fn gather_with(paths: &[PathBuf], flags: &HelmFlags, options: &Options) -> Result<Self> {
        let (builder, mut unbuilt) = (OnceLock::new(), Vec::new());
        let found = find(paths, |kustomization| {
            let obstacle = obstacle_to_building(kustomization, builder.get_or_init(Builder::find).is_some());
            let can_build = obstacle.is_none();
            unbuilt.extend(obstacle.map(|obstacle| (kustomization.real_folder.clone(), obstacle)));
            can_build
        });
        let helm = OnceLock::new();
        let load = |unit| match (unit, builder.get().and_then(Option::as_ref)) {
            (Unit::File(path), _) => {
                Source::read(&path).map_err(|error| with_hint(error, &path)).and_then(File::parse).map(Loaded::File)
            }
            (Unit::Chart(path), _) => match helm.get_or_init(|| Helm::new(flags, options).map(Arc::new)) {
                Ok(helm) => Chart::open(&path, helm.clone()).map(Box::new).map(Loaded::Chart),
                Err(cause) => bail!("cannot render {}: {cause:#}", shown_path(&path)),
            },
            (Unit::Overlay(overlay), Some(builder)) => Ok(Loaded::Overlay(builder.build(overlay)?.into())),
            (Unit::Overlay(_), None) => unreachable!("a kustomization is an overlay only if there is a builder"),
        };
        let mut sources = Self { failures: found.failures, ..Self::default() };
        let mut files = Vec::new();
        for loaded in found.units.into_par_iter().map(load).collect::<Vec<_>>() {
            loaded.map(|loaded| files.push(sources.keep(loaded))).unwrap_or_else(|error| sources.failures.push(error));
        }
        for (folder, obstacle) in unbuilt {
            remark_on_folder(&mut files, &folder, &obstacle);
            sources.warnings.push(obstacle);
        }
        sources.warnings.extend(unused_workloads(&found.unused));
        if helm.get().is_none()
            && !(flags.values.is_empty() && flags.assignments.is_empty())
            && paths != [Path::new("-")]
        {
            sources.warnings.push("--values and --set have no effect, because none of the paths is a chart".into());
        }
        sources.input = Input::new(files);
        if sources.input.manifests().next().is_none() {
            return Err(sources.explain_emptiness(paths));
        }
        Ok(sources)
    }

    fn keep(&mut self, loaded: Loaded) -> File {
        match loaded {
            Loaded::File(file) => file,
            Loaded::Chart(chart) => {
                let (name, file) = (&chart.name, chart.file().clone());
                if file.manifests.is_empty() {
                    self.warnings.push(format!("the chart {name} renders no objects with these values"));
                }
                if chart.skips_schema() {
                    self.warnings.push(format!(
                        "the values of {name} are not checked against its schema, since Helm would download part of it"
                    ));
                }
                self.charts.push(*chart);
                file
            }
            Loaded::Overlay(overlay) => {
                let file = overlay.file.clone();
                self.overlays.push(*overlay);
                file
            }
        }
    }

    fn explain_emptiness(mut self, paths: &[PathBuf]) -> Error {
        let is_blank =
            |line: &str| line.trim().is_empty() || line.trim() == "---" || line.trim_start().starts_with('#');
        match &self.input.files[..] {
            _ if self.failures.len() == 1 => self.failures.remove(0),
            _ if !self.failures.is_empty() => all_of(&self.failures),
            [only] if paths == [Path::new("-")] && only.source.text.lines().all(is_blank) => {
                EmptyStream(only.source.text.clone()).into()
            }
            _ => anyhow!(Vec::from_iter([no_manifests(paths)].into_iter().chain(self.warnings)).join("\n  ")),
        }
    }

    /// Those of [`Self::failures`], and the files that [`Self::check`] has found to be invalid.
    pub fn all_failures(&self) -> impl Iterator<Item = &Error> {
        self.failures.iter().chain(self.screened.get().into_iter().flat_map(|screened| &screened.failures))
    }

    fn is_rendered(&self, source: &Source) -> bool {
        let rendered = self.charts.iter().map(Chart::file).chain(self.overlays.iter().map(|overlay| &overlay.file));
        rendered.into_iter().any(|file| std::ptr::eq(&*file.source, source))
    }

    /// Judges the input. Alternatives, such as two overlays of one base, are judged apart, and a file with an invalid
    /// object does not keep the others from being judged.
    pub fn check<'s>(&'s self, options: &'s Options) -> Result<Vec<Judged<'s>>> {
        let split = |files: &[File]| rounds::rounds(files, |file| self.is_rendered(&file.source));
        let whole = if self.charts.len() + self.overlays.len() > 1 {
            self.check_rounds(self.rounds.get_or_init(|| split(&self.input.files)), options)
        } else {
            check(&self.input, options)
        };
        let error = match whole {
            // A fault in the existing objects or in the options is no file's fault.
            Err(error) if self.input.files.len() > 1 && check(&Input::default(), options).is_ok() => error,
            result => return result,
        };
        let alone = |file: &File| check(&Input::new(vec![file.clone()]), options).map(|_| file.clone());
        let (mut valid, mut failures) = (Vec::new(), Vec::new());
        self.input
            .files
            .iter()
            .map(alone)
            .for_each(|result| result.map_or_else(|error| failures.push(error), |file| valid.push(file)));
        if failures.is_empty() {
            return Err(error);
        }
        ensure!(valid.iter().any(|file| !file.manifests.is_empty()), all_of(self.failures.iter().chain(&failures)));
        self.check_rounds(&self.screened.get_or_init(|| Screened { rounds: split(&valid), failures }).rounds, options)
    }

    /// The files with which an object has been judged.
    pub fn input_with(&self, manifest: &Manifest) -> &Input {
        let rounds = self.screened.get().map(|screened| &screened.rounds).or(self.rounds.get());
        let holds_it = |input: &&Input| input.manifests().any(|own| std::ptr::eq(own, manifest));
        rounds.into_iter().flatten().find(holds_it).unwrap_or(&self.input)
    }

    /// Each file is reported from the first round that it is in.
    fn check_rounds<'s>(&self, rounds: &'s [Input], options: &'s Options) -> Result<Vec<Judged<'s>>> {
        let mut by_file: HashMap<*const Source, (usize, Vec<Judged<'s>>)> = HashMap::new();
        for (round, input) in rounds.iter().enumerate() {
            for file in &input.files {
                by_file.entry(Arc::as_ptr(&file.source)).or_insert((round, Vec::new()));
            }
            for object in check(input, options)? {
                let entry = by_file.get_mut(&std::ptr::from_ref(object.manifest.source()));
                if let Some((_, objects)) = entry.filter(|(first, _)| *first == round) {
                    objects.push(object);
                }
            }
        }
        let files = self.input.files.iter().filter_map(|file| by_file.remove(&Arc::as_ptr(&file.source)));
        Ok(files.flat_map(|(_, objects)| objects).collect())
    }

    /// Leads each finding in rendered output back to the user's own files.
    pub fn trace(&self, objects: &mut [Judged<'_>], options: &Options) -> Result<()> {
        if self.charts.is_empty() && self.overlays.is_empty() {
            return Ok(());
        }
        let mut by_file: HashMap<*const Source, Vec<&mut Judged<'_>>> = HashMap::new();
        objects.iter_mut().for_each(|object| by_file.entry(object.manifest.source()).or_default().push(object));
        let mut take = |file: &File| by_file.remove(&Arc::as_ptr(&file.source));
        for overlay in &self.overlays {
            take(&overlay.file).into_iter().for_each(|mut objects| overlay_trace::trace(overlay, &mut objects));
        }
        let context = self.beside_charts();
        let charts = Vec::from_iter(self.charts.iter().filter_map(|chart| Some((chart, take(chart.file())?))));
        charts.into_par_iter().for_each(|(chart, mut objects)| charts::trace(chart, &mut objects, &context, options));
        Ok(())
    }

    /// The files that are installed beside the charts, and may grant them something.
    pub fn beside_charts(&self) -> Vec<File> {
        let is_chart = |file: &&File| self.charts.iter().any(|chart| Arc::ptr_eq(&chart.file().source, &file.source));
        self.input.files.iter().filter(|file| !is_chart(file)).cloned().collect()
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
        files.push(chart.file().clone());
        Self { input: Input::new(files), charts: vec![chart], ..Self::default() }
    }

    /// Fails if one of the files could not be read or judged.
    pub fn ensure_complete(&self) -> Result<()> {
        ensure!(self.all_failures().next().is_none(), all_of(self.all_failures()));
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

    /// For `fix --format kustomize`: a patch for one overlay may fail in another.
    pub fn ensure_one_overlay(&self, objects: &[Judged<'_>]) -> Result<()> {
        let failing = Vec::from_iter(self.overlays.iter().filter(|overlay| needs_repair(&overlay.file, objects)));
        let names = list(failing.iter().map(|overlay| &overlay.name));
        ensure!(failing.len() <= 1, "patches are for one kustomization, so name one of these: {names}");
        Ok(())
    }
}

fn needs_repair(file: &File, objects: &[Judged<'_>]) -> bool {
    objects.iter().any(|object| !object.repairs.is_empty() && std::ptr::eq(object.manifest.source(), &*file.source))
}
