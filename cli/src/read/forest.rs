//! What has been read so far: a tree for each path, with what its installers bring below it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::authorship::Authorship;
use super::generator::Generator;
use super::gitops::Peer;
use super::load::Loaded;
use super::rivals::environments_in;
use crate::model::{Identity, Manifest, Place, Role, Written};
use crate::text::real_path;
use crate::text::yaml::{Node, Spot};

/// The kinds that installers refer to, besides Flux's sources.
const KINDS_WITH_DATA: [&str; 2] = ["ConfigMap", "Secret"];

/// One of the files, charts and overlays that the paths come to.
pub struct Root {
    /// A real path.
    pub path: PathBuf,
    /// It is judged as it is, even if something installs it too.
    pub is_kept: bool,
}

/// What has installed a unit.
#[derive(Clone)]
pub struct Descent {
    pub parent: usize,
    pub installer: Manifest,
    /// The real path of the folder that it is made from.
    pub folder: Option<PathBuf>,
    pub is_applied_server_side: bool,
}

pub struct Unit {
    pub root: usize,
    pub loaded: Loaded,
    pub descent: Option<Descent>,
    authorship: OnceLock<Authorship>,
    generator: OnceLock<Generator>,
}

#[derive(Default)]
pub struct Forest {
    pub roots: Vec<Root>,
    pub units: Vec<Unit>,
    /// The roots whose installers use a file or a chart, by its real path.
    users: HashMap<PathBuf, BTreeSet<usize>>,
    /// The positions of a unit and of a manifest in it, by kind and name.
    peers: HashMap<(String, String), Vec<(usize, usize)>>,
}

impl Forest {
    pub fn add(&mut self, root: usize, loaded: Loaded, descent: Option<Descent>) {
        let is_installed = descent.is_some() || matches!(&loaded, Loaded::Chart(chart) if chart.installer().is_some());
        for path in is_installed.then(|| paths_used(&loaded)).into_iter().flatten() {
            self.users.entry(real_path(&path)).or_default().insert(root);
        }
        for (position, manifest) in loaded.file().iter().flat_map(|file| file.manifests.iter().enumerate()) {
            for name in names_as_peer(manifest) {
                self.peers
                    .entry((manifest.identity.kind.clone(), name))
                    .or_default()
                    .push((self.units.len(), position));
            }
        }
        self.units.push(Unit { root, loaded, descent, authorship: OnceLock::new(), generator: OnceLock::new() });
    }

    pub fn is_used(&self, path: &Path) -> bool {
        !self.users.is_empty() && self.users.contains_key(&real_path(path))
    }

    /// For each root, whether it stands for itself. One that another installs is judged as that one installs it.
    pub fn standing(&self) -> Vec<bool> {
        let users = |root: usize| {
            let Root { path, is_kept } = &self.roots[root];
            self.users.get(path).filter(|_| !is_kept).into_iter().flatten().copied().filter(move |user| *user != root)
        };
        let mut stands = Vec::from_iter((0..self.roots.len()).map(|root| users(root).next().is_none().then_some(true)));
        loop {
            let open = Vec::from_iter((0..stands.len()).filter(|root| stands[*root].is_none()));
            for &root in &open {
                if users(root).any(|user| stands[user] == Some(true)) {
                    stands[root] = Some(false);
                } else if users(root).all(|user| stands[user] == Some(false)) {
                    stands[root] = Some(true);
                }
            }
            match open.first() {
                None => return stands.into_iter().flatten().collect(),
                // They install each other.
                Some(first) if open.iter().all(|root| stands[*root].is_none()) => stands[*first] = Some(true),
                Some(_) => {}
            }
        }
    }

    /// Whether a root's own unit has been read again through its installer, as Flux's own folder is.
    pub fn is_superseded(&self, unit: &Unit) -> bool {
        let Root { path, is_kept } = &self.roots[unit.root];
        unit.descent.is_none() && !is_kept && self.users.get(path).is_some_and(|users| users.contains(&unit.root))
    }

    /// From the unit's own upwards.
    pub fn descents(&self, unit: usize) -> impl Iterator<Item = &Descent> {
        std::iter::successors(self.units[unit].descent.as_ref(), |descent| self.units[descent.parent].descent.as_ref())
    }

    /// The path below which the units go that this one installs.
    pub fn path_of(&self, unit: &Unit) -> PathBuf {
        match unit.loaded.file().map(|file| &file.role) {
            Some(Role::Rendered(path)) => real_path(path),
            _ => self.roots[unit.root].path.parent().unwrap_or(Path::new("")).to_owned(),
        }
    }

    /// The object that is nearest to a unit, unless it is of another environment.
    pub fn find(
        &self,
        from: usize,
        standing: &[bool],
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Option<Peer> {
        let own = self.path_of(&self.units[from]);
        let environments = environments_in(&own.to_string_lossy());
        let candidate = |&(position, index): &(usize, usize)| {
            let unit = &self.units[position];
            let (file, path) = (unit.loaded.file()?, self.path_of(unit));
            let (manifest, theirs) = (&file.manifests[index], environments_in(&path.to_string_lossy()));
            let home = manifest.identity.namespace.as_deref().or(file.home.as_deref());
            let fits = standing[unit.root]
                && home.zip(namespace).is_none_or(|(home, wanted)| home == wanted)
                && (theirs.is_subset(&environments) || environments.is_subset(&theirs));
            let nearness = (position == from, own.iter().zip(&path).take_while(|(a, b)| a == b).count());
            fits.then_some((nearness, unit, manifest))
        };
        let candidates = self.peers.get(&(kind.to_owned(), name.to_owned()))?.iter().filter_map(candidate);
        let (_, unit, manifest) = candidates.max_by_key(|(nearness, ..)| *nearness)?;
        let files = if let Loaded::Overlay(_) = unit.loaded { paths_used(&unit.loaded) } else { Vec::new() };
        Some(Peer { object: manifest.with_node(Node::to_value), written: unit.written(manifest), files })
    }
}

impl Unit {
    pub fn written(&self, manifest: &Manifest) -> Written {
        match &self.loaded {
            Loaded::Overlay(overlay) => {
                self.authorship.get_or_init(|| Authorship::of(&overlay.recipe)).written(manifest)
            }
            Loaded::File(_) => Written::plainly(manifest),
            _ => Written::default(),
        }
    }

    /// For an installer that a chart has generated: where the chart's values name it, and where they give it values.
    pub fn generator_of(&self, name: &str) -> (Option<Place>, Vec<Spot>) {
        let Loaded::Chart(chart) = &self.loaded else { return Default::default() };
        let (place, values) = self.generator.get_or_init(|| Generator::of(chart)).origin_of(name);
        (Some(place), Vec::from_iter(values))
    }
}

fn paths_used(loaded: &Loaded) -> Vec<PathBuf> {
    match loaded {
        Loaded::File(file) => Vec::from_iter(file.source.path.clone()),
        Loaded::Chart(chart) => Vec::from_iter(chart.prepared.own_folder.clone()),
        Loaded::Overlay(overlay) => overlay.kustomization().layers().iter().flat_map(|it| it.files.clone()).collect(),
        Loaded::PassedOver(_) | Loaded::Failed(_) => Vec::new(),
    }
}

fn names_as_peer(manifest: &Manifest) -> Vec<String> {
    let Identity { kind, name, .. } = &manifest.identity;
    if kind == "ArtifactGenerator" {
        let artifacts = manifest.node().get("spec").and_then(|spec| spec.get("artifacts")).map_or(&[][..], Node::items);
        return artifacts.iter().filter_map(|artifact| artifact.text_at(&["name"])).collect();
    }
    let is_peer = KINDS_WITH_DATA.contains(&kind.as_str()) || manifest.identity.group() == "source.toolkit.fluxcd.io";
    Vec::from_iter(is_peer.then(|| name.clone()))
}
