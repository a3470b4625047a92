//! Finds the pods in a manifest.

use std::sync::Arc;

use clusterfit_policy::json::{Keys, Path, Raw, Reader};
use clusterfit_policy::model::request::Kind;
use clusterfit_policy::settings::template_locations;
use clusterfit_policy::settings::{Layout, Pods};

use crate::model::{Admission, Manifest, Pod, PodOutline};

pub(super) fn kind_of(manifest: &Manifest) -> Kind<'_> {
    Kind { group: manifest.identity.group().into(), kind: manifest.identity.kind.as_str().into() }
}

/// The pods in `json`, which is the manifest's own or a stand-in for it. They are not judged yet.
pub(crate) fn pods_of(manifest: &Manifest, json: &Arc<str>, settings: &Pods) -> Vec<Pod> {
    let pod = |path, layout: Layout| {
        let (metadata, spec) = layout.metadata_and_spec(path);
        let (repairs, storage, has_unread_image) = Default::default();
        let admission = Admission::Unconfined;
        let outline = PodOutline { layout, metadata, spec, repairs, admission, storage, has_unread_image };
        Pod { object: json.clone(), outline: outline.into() }
    };
    let kind = kind_of(manifest);
    if kind.is_pod() {
        return vec![pod(Path::default(), Layout::Template)];
    }
    let mut pods = Vec::new();
    for location in template_locations(&kind, settings) {
        let found = Reader::document(json, Keys::SkipUnknown).and_then(|object| location.path.select::<Raw>(object));
        pods.extend(found.into_iter().flatten().map(|(path, _)| pod(path, location.layout)));
    }
    pods
}
