//! The Kubernetes objects in a set of sources.

mod collect;
mod document;
mod encrypted;
mod file;
mod identity;
mod likeness;
mod manifest;
mod misspelt;
mod olm;
mod parameters;
mod provenance;
mod stage;
mod template;

use std::path::PathBuf;

use anyhow::{Result, bail};

pub use document::Document;
pub use file::{File, Role};
pub use identity::Identity;
pub use likeness::looks_like_manifest;
pub use manifest::{Manifest, Remark};
pub use provenance::{ChartTemplate, Provenance};
pub use stage::*;

use crate::source::{Source, shown_path};

#[derive(Default)]
pub struct Input {
    pub files: Vec<File>,
}

impl Input {
    /// Fails if the paths hold no object at all, which must never pass as a clean result.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let input = Self::parse(Source::read_all(paths)?)?;
        if input.manifests().next().is_none() {
            let names: Vec<String> = paths.iter().map(|path| shown_path(path)).collect();
            bail!(
                "no manifests in {}: expected YAML or JSON objects with apiVersion, kind and metadata",
                names.join(", ")
            );
        }
        Ok(input)
    }

    pub fn parse(sources: impl IntoIterator<Item = Source>) -> Result<Self> {
        Ok(Self::new(sources.into_iter().map(File::parse).collect::<Result<_>>()?))
    }

    /// The files as they are installed together.
    pub fn new(files: Vec<File>) -> Self {
        let mut input = Self { files };
        let replaced = olm::replaced_namespaces(input.manifests());
        if !replaced.is_empty() {
            let manifests = input.files.iter_mut().flat_map(|file| &mut file.manifests);
            manifests.for_each(|manifest| olm::leave_namespace(manifest, &replaced));
        }
        input
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> + Clone {
        self.files.iter().flat_map(|file| &file.manifests)
    }
}
