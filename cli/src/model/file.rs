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
}

/// How a file's objects reach the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// As they are written.
    Plain,
    /// They are what the chart or the overlay at this path comes to.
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
    pub fn is_installed(&self) -> bool {
        matches!(self.role, Role::Plain | Role::Rendered(_) | Role::Unpatched)
    }
}
