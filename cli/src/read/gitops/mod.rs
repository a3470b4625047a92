//! What the objects of Flux and Argo CD install, read as their controllers read them.

mod application;
mod application_set;
mod checkouts;
mod flux_kustomization;
mod flux_sources;
mod helm_release;
mod installs;
mod request;

use anyhow::Result;

pub use self::checkouts::Checkouts;
pub use self::installs::{ChartRequest, Content, Installs, Layer, OverlayRequest};
pub use self::request::{Absent, Peer, Request};
use crate::model::Identity;

#[derive(Clone, Copy, PartialEq)]
pub enum InstallerKind {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
}

impl InstallerKind {
    pub fn of(identity: &Identity) -> Option<Self> {
        match (identity.kind.as_str(), identity.group()) {
            ("Kustomization", "kustomize.toolkit.fluxcd.io") => Some(Self::Kustomization),
            ("HelmRelease", "helm.toolkit.fluxcd.io") => Some(Self::HelmRelease),
            ("Application", "argoproj.io") => Some(Self::Application),
            ("ApplicationSet", "argoproj.io") => Some(Self::ApplicationSet),
            _ => None,
        }
    }

    /// Whether a file may hold an installer of folders.
    pub fn is_mentioned_in(text: &str) -> bool {
        text.contains("kustomize.toolkit.fluxcd.io/v") || text.contains("argoproj.io/v")
    }

    pub fn plan(self, request: &Request<'_>) -> Result<Vec<Installs>> {
        match self {
            Self::Kustomization => Ok(vec![flux_kustomization::plan(request)?]),
            Self::HelmRelease => Ok(vec![helm_release::plan(request)?]),
            Self::Application => application::plan(request, &request.object, &request.written.spots),
            Self::ApplicationSet => application_set::plan(request),
        }
    }
}
