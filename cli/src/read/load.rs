//! Reads, renders or builds one unit.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};

use super::charts::{Chart, HelmFlags, Release, helm_for};
use super::errors::with_hint;
use super::find::Entry;
use super::kustomization::Kustomization;
use super::manifests::looks_like_manifest;
use super::overlay::{Builder, Overlay};
use super::passed_over::{PassedOver, Reason};
use crate::model::{File, Options, Remark, Role};
use crate::text::{Failure, Source, shown_path};
use crate::tools::helm::Helm;

pub enum Loaded {
    File(File),
    Chart(Box<Chart>),
    Overlay(Box<Overlay>),
    PassedOver(PassedOver),
    Failed(Failure),
}

/// Looks for each tool only once it is needed.
pub struct Loader<'l> {
    flags: &'l HelmFlags,
    options: &'l Options,
    /// With the release that each chart on the command line is installed as.
    helm: OnceLock<Result<(Arc<Helm>, Release)>>,
    builder: OnceLock<Option<Builder>>,
}

impl<'l> Loader<'l> {
    pub fn new(flags: &'l HelmFlags, options: &'l Options) -> Self {
        Self { flags, options, helm: OnceLock::new(), builder: OnceLock::new() }
    }

    pub fn has_met_a_chart(&self) -> bool {
        self.helm.get().is_some()
    }

    /// Why a kustomization cannot be built, and what to do about it.
    pub fn obstacle(&self, kustomization: &Kustomization) -> Option<String> {
        let problem = match kustomization.beyond_repository() {
            Some(reach) => format!("{reach}. To judge it, pipe what kustomize builds into `clusterfit check -`"),
            None if self.builder().is_none() => "neither kustomize nor kubectl is on PATH. Install one of them".into(),
            None => return None,
        };
        Some(format!("this kustomization was not built, because {problem}"))
    }

    fn builder(&self) -> Option<&Builder> {
        self.builder.get_or_init(Builder::find).as_ref()
    }

    pub fn load(&self, unit: Entry) -> Loaded {
        let (path, loaded) = match unit {
            Entry::Named(path) => (path.clone(), read(&path).map(Loaded::File)),
            Entry::Met(path) => (path.clone(), sift(&path, |file| file)),
            Entry::Stray(path) => (path.clone(), sift(&path, |file| File { role: Role::Stray, ..file })),
            Entry::Unpatched(path) => (path.clone(), sift(&path, doubted)),
            Entry::Chart(path) => (path.clone(), self.render(&path)),
            Entry::Overlay(overlay) => {
                let builder = self.builder().expect("without one, every kustomization has an obstacle");
                (overlay.file().to_owned(), builder.build(overlay).map(Box::new).map(Loaded::Overlay))
            }
            Entry::Unbuilt(overlay, obstacle) => {
                let name = overlay.real_folder.file_name().unwrap_or_default().to_string_lossy();
                (overlay.file().to_owned(), File::unbuilt(overlay.source.clone(), &name, obstacle).map(Loaded::File))
            }
        };
        loaded.unwrap_or_else(|error| Loaded::Failed(Failure::of(&path, &error)))
    }

    fn render(&self, path: &Path) -> Result<Loaded> {
        let prepare = || Ok((Arc::new(helm_for(self.options)?), Release::new(self.flags, self.options)?));
        match self.helm.get_or_init(prepare) {
            Ok((helm, release)) => {
                Chart::open(path, self.flags, helm.clone(), release.clone()).map(Box::new).map(Loaded::Chart)
            }
            Err(cause) => bail!("cannot render {}: {cause:#}", shown_path(path)),
        }
    }
}

fn read(path: &Path) -> Result<File> {
    File::parse(Source::read(path).map_err(|error| with_hint(error, path))?)
}

/// A file that nobody has named fails only if it is meant to be a manifest.
fn sift(path: &Path, mark: fn(File) -> File) -> Result<Loaded> {
    match read(path) {
        Ok(file) if !file.manifests.is_empty() => Ok(Loaded::File(mark(file))),
        Err(error) if looks_like_manifest(path) => Err(error),
        _ => Ok(Loaded::PassedOver(PassedOver { path: path.to_owned(), reason: Reason::NoManifest })),
    }
}

fn doubted(mut file: File) -> File {
    let message = "this is judged as it is written, but a kustomization that was not built may change it";
    for manifest in file.manifests.iter_mut().filter(|manifest| manifest.json.contains("\"containers\"")) {
        manifest.remarks.push(Remark { path: Default::default(), message: message.into() });
    }
    File { role: Role::Unpatched, ..file }
}
