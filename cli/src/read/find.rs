//! Sorts what is at and below the given paths into files, charts and kustomizations.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::charts::{ChartFolder, is_archive, is_in_registry};
use super::kustomization::{self, Kustomization};
use super::overlay::Builder;
use super::passed_over::{PassedOver, Reason};
use super::walk::{Sought, Walk, Walked};
use crate::text::{Drafts, Failure, Patterns, real_path};

/// The real paths of what the user named.
type Named = HashSet<PathBuf>;

/// A file, a chart or a kustomization, with how it was come by.
pub enum Entry {
    /// The user has named it, so it has to be a manifest.
    Named(PathBuf),
    /// It was met in a folder, and may be anything.
    Met(PathBuf),
    /// It was met in the folder of a kustomization, or below it, and none uses it.
    Stray(PathBuf),
    /// Only a kustomization that is not built uses it.
    Unpatched(PathBuf),
    Chart(PathBuf),
    Overlay(Kustomization, Builder),
    /// With what keeps it from being built.
    Unbuilt(Kustomization, String),
}

impl Entry {
    /// The file, the chart, or the kustomization's file.
    pub fn path(&self) -> &Path {
        match self {
            Self::Named(path) | Self::Met(path) | Self::Stray(path) | Self::Unpatched(path) | Self::Chart(path) => path,
            Self::Overlay(kustomization, _) | Self::Unbuilt(kustomization, _) => kustomization.file(),
        }
    }
}

#[derive(Default)]
pub struct Found {
    /// In the order of the paths.
    pub units: Vec<Entry>,
    pub passed_over: Vec<PassedOver>,
    pub failures: Vec<Failure>,
}

/// `builder_for` fails with what keeps a kustomization from being built.
pub fn find(
    paths: &[PathBuf],
    excluded: &Patterns,
    drafts: &Drafts,
    builder_for: impl Fn(&Kustomization) -> Result<Builder>,
) -> Found {
    let paths = &Vec::from_iter(paths.iter().map(|path| folder_meant(path, paths)));
    let named = HashSet::from_iter(paths.iter().map(|path| real_path(path)));
    let is_whole = |folder: &Path| ChartFolder::of(folder).is_some();
    let Walked { found: entries, passed_over, failures } =
        Walk { paths, excluded, follows_ignore_rules: true, sought: Sought { is_whole, ..Sought::MANIFESTS } }.run();
    let mut found = Found { units: Vec::new(), passed_over, failures };
    let (kustomizations, broken) = found.read_kustomizations(&entries, &named, drafts);
    let (installed, idle) = overlays_among(kustomizations, &named);
    let (mut overlays, mut unbuilt) = (Vec::new(), Vec::new());
    for kustomization in installed {
        match builder_for(&kustomization) {
            Ok(builder) => overlays.push((kustomization, builder)),
            Err(cause) => unbuilt.push((kustomization, format!("this kustomization was not built, because {cause:#}"))),
        }
    }

    let (used, unpatched) = (files_of(&overlays), files_of(&unbuilt));
    found.units.extend(unbuilt.into_iter().map(|(kustomization, obstacle)| Entry::Unbuilt(kustomization, obstacle)));
    let fragments = HashSet::<_>::from_iter(idle.iter().flat_map(Kustomization::fragments));
    let taken = Vec::from_iter(
        overlays.iter().flat_map(|(it, _)| it.layers()).chain(&idle).map(|layer| layer.real_folder.clone()),
    );
    let as_entry = |(overlay, builder)| Entry::Overlay(overlay, builder);
    for entry in entries {
        let real = real_path(&entry);
        let is_in = |folders: &[PathBuf]| folders.iter().any(|folder| real.starts_with(folder));
        if is_in_registry(&entry) || (is_archive(&entry) && entry.exists()) || entry.is_dir() {
            if named.contains(&real) || ChartFolder::of(&entry) != Some(ChartFolder::Library) {
                found.units.push(Entry::Chart(entry));
            } else {
                found.passed_over.push(PassedOver { path: entry, reason: Reason::LibraryChart });
            }
        } else if named.contains(&real) {
            found.units.push(Entry::Named(entry));
        } else if used.contains(&real) {
            let position = overlays.iter().position(|(overlay, _)| real.parent() == Some(&overlay.real_folder));
            found.units.extend(position.map(|position| as_entry(overlays.remove(position))));
        } else if is_in(&broken) || fragments.contains(&real) {
            found.passed_over.push(PassedOver { path: entry, reason: Reason::Fragment });
        } else if unpatched.contains(&real) {
            found.units.extend((!kustomization::is_named_as_one(&entry)).then_some(Entry::Unpatched(entry)));
        } else {
            found.units.push(if is_in(&taken) { Entry::Stray(entry) } else { Entry::Met(entry) });
        }
    }
    found.units.extend(overlays.into_iter().map(as_entry));
    found
}

impl Found {
    /// Those among the entries that the user did not name, and the folders of those that cannot be read.
    fn read_kustomizations(
        &mut self,
        entries: &[PathBuf],
        named: &Named,
        drafts: &Drafts,
    ) -> (Vec<Kustomization>, Vec<PathBuf>) {
        let is_wanted = |entry: &&PathBuf| kustomization::is_named_as_one(entry) && !named.contains(&real_path(entry));
        let (mut kustomizations, mut broken) = (Vec::new(), Vec::new());
        for file in entries.iter().filter(is_wanted) {
            match Kustomization::read(file, drafts) {
                Ok(kustomization) => kustomizations.extend(kustomization),
                Err(error) => {
                    self.failures.push(Failure::of(file, &error));
                    broken.extend(file.parent().map(real_path));
                }
            }
        }
        (kustomizations, broken)
    }
}

/// The real paths of all the files that they use.
fn files_of<T>(overlays: &[(Kustomization, T)]) -> HashSet<PathBuf> {
    overlays.iter().flat_map(|(it, _)| it.layers()).flat_map(|layer| &layer.files).map(|file| real_path(file)).collect()
}

/// The kustomizations that are installed, and the components that none of them uses.
fn overlays_among(kustomizations: Vec<Kustomization>, named: &Named) -> (Vec<Kustomization>, Vec<Kustomization>) {
    let included_by = |includers: &[Kustomization]| {
        let layers = includers.iter().flat_map(|includer| includer.layers().into_iter().skip(1));
        HashSet::<_>::from_iter(layers.map(|layer| layer.real_folder.clone()))
    };
    let included = included_by(&kustomizations);
    let is_overlay = |it: &Kustomization| {
        named.contains(&it.real_folder) || (!it.is_component && !included.contains(&it.real_folder))
    };
    let (mut overlays, mut rest): (Vec<_>, Vec<_>) = kustomizations.into_iter().partition(is_overlay);
    let reached = included_by(&overlays);
    rest.retain(|part| !reached.contains(&part.real_folder));
    // Bases that only include each other are built too, so that kustomize reports the cycle.
    let (components, bases): (Vec<_>, Vec<_>) = rest.into_iter().partition(|part| part.is_component);
    overlays.extend(bases);
    (overlays, components)
}

/// A `Chart.yaml` or a kustomization stands for its folder, unless a pattern such as `*.yaml` named it among others.
fn folder_meant(path: &Path, all: &[PathBuf]) -> PathBuf {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let marks_folder = (path.ends_with("Chart.yaml") && ChartFolder::of(folder).is_some())
        || (kustomization::is_named_as_one(path) && path.is_file());
    let is_alone = || all.iter().filter(|other| other.parent() == path.parent() && other.is_file()).count() == 1;
    if marks_folder && is_alone() { folder.to_owned() } else { path.to_owned() }
}
