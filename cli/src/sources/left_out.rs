//! Says what was not built or not judged, so that it cannot pass unnoticed.

use std::path::{Path, PathBuf};

use clusterfit_policy::text::{Shown, list};

use super::kustomization::{Kustomization, real_path};
use crate::input::{File, Remark};
use crate::source::{Source, shown_path};

pub fn obstacle_to_building(kustomization: &Kustomization, has_builder: bool) -> Option<String> {
    let name = shown_path(&kustomization.folder);
    let cause = match kustomization.download() {
        Some(download) => format!(
            "that would download {}. To judge it whole, pipe what kustomize builds into `clusterfit check -`",
            Shown(&download)
        ),
        None if !has_builder => "neither kustomize nor kubectl is on PATH".into(),
        None => return None,
    };
    Some(format!(
        "the files in {name} are read without the changes of its kustomization, which is not built because {cause}"
    ))
}

/// Puts the remark on one object of the folder, so that it is counted and fails `--strict`.
pub fn remark_on_folder(files: &mut [File], folder: &Path, message: &str) {
    let is_inside =
        |file: &&mut File| file.source.path.as_ref().is_some_and(|path| real_path(path).starts_with(folder));
    let manifests = files.iter_mut().filter(is_inside).flat_map(|file| &mut file.manifests);
    if let Some(manifest) = manifests.min_by_key(|manifest| !manifest.json.contains("\"containers\"")) {
        manifest.remarks.push(Remark { path: Default::default(), message: message.into() });
    }
}

pub fn unused_workloads(files: &[PathBuf]) -> Option<String> {
    let has_pods = |file: &&PathBuf| {
        Source::read(file).is_ok_and(|source| source.text.contains("image:") && source.text.contains("containers:"))
    };
    let names = Vec::from_iter(files.iter().filter(has_pods).map(|file| shown_path(file)));
    (!names.is_empty()).then(|| {
        format!("no kustomization uses these files, so they are judged only if you name them: {}", list(names))
    })
}
