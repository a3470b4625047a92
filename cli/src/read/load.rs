//! Reads, renders or builds one unit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail};

use super::charts::{Chart, Location, Purpose, Release, Shelf, ValuesLayer};
use super::errors::with_hint;
use super::find::Entry;
use super::inflation::{ensure_at_hand, import};
use super::kustomization::Kustomization;
use super::manifests::looks_like_manifest;
use super::overlay::{Builder, Overlay, Recipe};
use super::passed_over::{PassedOver, Reason};
use crate::model::{File, Remark, Role};
use crate::text::{Failure, Repository, real_path, shown_path};

/// How much of what the paths lead to is read.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    /// For output that takes the place of the input.
    Paths,
    /// Also what Flux and Argo CD would install.
    Installed,
    /// Also each chart with the values that its authors test it with.
    Tested,
}

pub enum Loaded {
    File(File),
    Chart(Box<Chart>),
    Overlay(Box<Overlay>),
    PassedOver(PassedOver),
    Failed(Failure),
}

impl Loaded {
    pub fn file(&self) -> Option<&File> {
        match self {
            Self::File(file) => Some(file),
            Self::Chart(chart) => Some(chart.file()),
            Self::Overlay(overlay) => Some(&overlay.file),
            Self::PassedOver(_) | Self::Failed(_) => None,
        }
    }
}

/// Looks for each tool only once it is needed.
pub struct Loader<'l> {
    pub shelf: Shelf<'l>,
    pub reach: Reach,
    /// What each chart among the paths is installed as.
    release: OnceLock<Result<Release>>,
    builder: OnceLock<Option<Builder>>,
}

impl<'l> Loader<'l> {
    pub fn new(shelf: Shelf<'l>, reach: Reach) -> Self {
        Self { shelf, reach, release: OnceLock::new(), builder: OnceLock::new() }
    }

    pub fn has_met_a_chart(&self) -> bool {
        self.release.get().is_some()
    }

    /// Fails with why it cannot be built, and what to do about that.
    pub(super) fn builder_for(&self, kustomization: &Kustomization) -> Result<Builder> {
        const INSTEAD: &str = "pipe what kustomize builds into `clusterfit check -`";
        if let Some(reach) = kustomization.beyond_reach() {
            bail!("{reach}. To judge it, {INSTEAD}");
        }
        let builder = self.builder.get_or_init(Builder::find).clone();
        let builder = builder.context("neither kustomize nor kubectl is on PATH. Install one of them")?;
        ensure_at_hand(kustomization, &builder, &self.shelf).map_err(|cause| anyhow!("{cause:#}. Or {INSTEAD}"))?;
        Ok(builder)
    }

    pub fn load(&self, entry: Entry) -> Vec<Loaded> {
        let path = entry.path().to_owned();
        let loaded = match entry {
            Entry::Named(path) => self.read(&path).map(Loaded::File),
            Entry::Met(path) => self.sift(&path, |file| file),
            Entry::Stray(path) => self.sift(&path, |file| File { role: Role::Stray, ..file }),
            Entry::Unpatched(path) => self.sift(&path, doubted),
            Entry::Chart(path) => match self.render(&path) {
                Ok(chart) => return self.with_tests(chart, &path),
                Err(error) => Err(error),
            },
            Entry::Overlay(overlay, builder) => {
                let (folder, drafts) = (overlay.folder.clone(), self.shelf.drafts.clone());
                match self.build(Recipe::new(builder, overlay, drafts), &folder, None) {
                    Ok(all) => return all,
                    Err(error) => Err(error),
                }
            }
            Entry::Unbuilt(overlay, obstacle) => {
                let name = overlay.real_folder.file_name().unwrap_or_default().to_string_lossy();
                File::unbuilt(overlay.source.clone(), &name, obstacle).map(Loaded::File)
            }
        };
        vec![or_failed(loaded, &path)]
    }

    /// The overlay, and a release for each of its `helmCharts`.
    pub(super) fn build(&self, mut recipe: Recipe, unit: &Path, home: Option<Arc<str>>) -> Result<Vec<Loaded>> {
        let inflated = import(&mut recipe, &self.shelf)?;
        let mut file = File { role: Role::Rendered(unit.to_owned()), home, ..recipe.build()? };
        let mut all = Vec::new();
        for chart in inflated.into_iter().filter(|_| self.reach > Reach::Paths) {
            all.push(Loaded::Chart(chart.take_from(&mut file, &recipe, &real_path(unit))?.into()));
        }
        let name = shown_path(&recipe.kustomization.folder);
        all.insert(0, Loaded::Overlay(Overlay { name, recipe, file }.into()));
        Ok(all)
    }

    fn render(&self, path: &Path) -> Result<Chart> {
        let Shelf { flags, options, drafts, .. } = self.shelf;
        match self.release.get_or_init(|| Release::new(flags, options, drafts)) {
            Ok(release) => Chart::open(self.shelf.get(&Location::Named(path.to_owned()))?, release.clone()),
            Err(cause) => bail!("cannot render {}: {cause:#}", shown_path(path)),
        }
    }

    /// Whoever gives values asks about one installation, and not about the chart.
    fn with_tests(&self, chart: Chart, folder: &Path) -> Vec<Loaded> {
        let is_wanted =
            self.reach == Reach::Tested && chart.prepared.own_folder.is_some() && !self.shelf.flags.has_values();
        let test = |file: PathBuf| {
            let open = |layer: ValuesLayer| {
                let release = Release {
                    layers: vec![layer.into()],
                    purpose: Purpose::Test(file.clone()),
                    ..chart.release.clone()
                };
                Chart::open(chart.prepared.clone(), release).with_context(|| format!("with {}", shown_path(&file)))
            };
            let tested =
                self.shelf.drafts.read(&file).and_then(|source| ValuesLayer::parse(source.into())).and_then(open);
            or_failed(tested.map(Box::new).map(Loaded::Chart), &file)
        };
        let tests = Vec::from_iter(is_wanted.then(|| test_values(folder)).into_iter().flatten().map(test));
        [Loaded::Chart(chart.into())].into_iter().chain(tests).collect()
    }

    fn read(&self, path: &Path) -> Result<File> {
        File::parse(self.shelf.drafts.read(path).map_err(|error| with_hint(error, path))?)
    }

    /// A file that nobody has named fails only if it is meant to be a manifest.
    fn sift(&self, path: &Path, mark: fn(File) -> File) -> Result<Loaded> {
        match self.read(path) {
            Ok(file) if !file.manifests.is_empty() => Ok(Loaded::File(mark(file))),
            Err(error) if looks_like_manifest(path) => Err(error),
            _ => Ok(Loaded::PassedOver(PassedOver { path: path.to_owned(), reason: Reason::NoManifest })),
        }
    }
}

fn or_failed(loaded: Result<Loaded>, path: &Path) -> Loaded {
    loaded.unwrap_or_else(|error| Loaded::Failed(Failure::of(path, &error)))
}

/// The files that Helm's chart-testing tool installs a chart with.
fn test_values(chart: &Path) -> Vec<PathBuf> {
    let files = chart.join("ci").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_meant =
        |file: &PathBuf| file.to_string_lossy().ends_with("-values.yaml") && Repository::around(chart).holds(file);
    BTreeSet::from_iter(files.filter(is_meant)).into_iter().collect()
}

fn doubted(mut file: File) -> File {
    let message = "this is judged as it is written, but a kustomization that was not built may change it";
    for manifest in file.manifests.iter_mut().filter(|manifest| manifest.lists_containers()) {
        manifest.remarks.push(Remark { path: Default::default(), message: message.into() });
    }
    File { role: Role::Unpatched, ..file }
}
