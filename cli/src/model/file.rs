//! The objects of one file.

use std::path::PathBuf;
use std::sync::Arc;

use super::manifest::Manifest;
use crate::text::Source;

#[derive(Clone)]
pub struct File {
    pub source: Arc<Source>,
    pub manifests: Vec<Manifest>,
    pub role: Role,
    /// The namespace that its installer gives to the objects that name none.
    pub home: Option<Arc<str>>,
}

/// How a file's objects reach the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// As they are written.
    Plain,
    /// They are what the chart or the overlay at this path comes to. What an installer brings has a made-up path below
    /// that of the installer, so that all of one cluster is in one tree.
    Rendered(PathBuf),
    /// It lies beside a kustomization that does not use it, so they may never get there.
    Stray,
    /// A kustomization that could not be built changes them on the way.
    Unpatched,
    /// A cluster admin creates them before the rest is installed.
    Granted,
    /// It is a kustomization that could not be built, and its one object stands for all that it would make.
    Unbuilt,
}

impl File {
    pub fn keeping(&self, is_kept: impl Fn(&Manifest) -> bool) -> Self {
        let manifests = self.manifests.iter().filter(|manifest| is_kept(manifest)).cloned().collect();
        Self { source: self.source.clone(), manifests, role: self.role.clone(), home: self.home.clone() }
    }

    pub fn is_installed(&self) -> bool {
        matches!(self.role, Role::Plain | Role::Rendered(_) | Role::Unpatched)
    }
}
