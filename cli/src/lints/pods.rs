//! Where a manifest keeps the metadata and the spec of its pods.

use clusterfit_policy::json::{Path, Raw};
use clusterfit_policy::pods::template_locations;
use clusterfit_policy::settings::{Layout, Settings};

use crate::check::kind_of;
use crate::input::Manifest;

pub(super) struct PodPaths {
    pub metadata: Path,
    pub spec: Path,
}

pub(super) fn pods_of(manifest: &Manifest, settings: &Settings) -> Vec<PodPaths> {
    let paths = |path, layout: Layout| {
        let (metadata, spec) = layout.metadata_and_spec(path);
        PodPaths { metadata, spec }
    };
    let kind = kind_of(manifest);
    if kind.is_pod() {
        return vec![paths(Path::default(), Layout::Template)];
    }
    let mut pods = Vec::new();
    for location in template_locations(&kind, &settings.pods) {
        let found = location.path.select::<Raw>(manifest.parse().unwrap_or_default()).unwrap_or_default();
        pods.extend(found.into_iter().map(|(path, _)| paths(path, location.layout)));
    }
    pods
}
