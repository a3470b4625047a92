//! Where the user has written an object that kustomize has built: in a resource, and in the patches on top of it.

use std::collections::HashMap;

use clusterfit_policy::json::{Path, Step};

use super::overlay::Recipe;
use crate::model::{File, Identity, Manifest, Place, Written};
use crate::text::Source;
use crate::text::yaml::{Node, Spot};

/// One document of a patch: part of an object, or a list of JSON patch operations.
pub struct Patch {
    pub spot: Spot,
    target: Spot,
    /// For a patch in a quoted text, whose spot is in no file: that text.
    pub quoted_at: Option<Place>,
}

pub struct Authorship {
    /// The last one first, since it prevails.
    patches: Vec<Patch>,
    /// By their kind.
    resources: HashMap<String, Vec<Manifest>>,
    own_lists: Vec<Spot>,
    lower_lists: Vec<Spot>,
}

impl Authorship {
    pub fn of(recipe: &Recipe) -> Self {
        let layers = recipe.kustomization.layers();
        let sources = [recipe.written.clone()].into_iter().chain(layers[1..].iter().map(|it| Some(it.source.clone())));
        let roots = Vec::from_iter(sources.map(|source| Spot::first_map(&source?)));
        let read = |path: &std::path::Path| recipe.drafts.read(path).ok();
        let mut patches = Vec::new();
        for entry in recipe.outer_patches.iter().flat_map(|list| list.items().rev()) {
            patches.extend(Patch::all_in(&entry, |_| None));
        }
        for (layer, root) in layers.iter().zip(&roots).filter_map(|(layer, root)| Some((layer, root.as_ref()?))) {
            for list in ["patchesJson6902", "patches", "patchesStrategicMerge"].map(|key| root.key(key)) {
                let file = |name: &str| Some(layer.path_of(name)).filter(|it| it.is_file()).and_then(|it| read(&it));
                patches.extend(list.items().rev().flat_map(|entry| Patch::all_in(&entry, file)));
            }
        }
        let paths = layers.iter().flat_map(|layer| layer.listed(&["resources"]).map(|name| layer.path_of(&name)));
        let mut resources = HashMap::<_, Vec<_>>::new();
        for manifest in paths.filter_map(|path| File::parse_alone(read(&path)?).ok()).flat_map(|file| file.manifests) {
            resources.entry(manifest.identity.kind.clone()).or_default().push(manifest);
        }
        let lists = |roots: &[Option<Spot>]| Vec::from_iter(roots.iter().flatten().map(|root| root.key("patches")));
        let own_lists = lists(&roots[..1]).into_iter().chain(recipe.outer_patches.clone()).collect();
        Self { patches, resources, own_lists, lower_lists: lists(&roots[1..]) }
    }

    /// An overlay may add a prefix and a suffix to a name, and Flux fills in its variables.
    pub fn resource_of(&self, built: &Manifest) -> Option<&Manifest> {
        let Identity { kind, name, namespace, .. } = &built.identity;
        let written =
            self.resources.get(kind)?.iter().filter(|written| fixed_parts(written).all(|part| name.contains(part)));
        written.max_by_key(|it| (fixed_parts(it).map(str::len).sum::<usize>(), it.identity.namespace == *namespace))
    }

    pub fn patches_for<'a>(&'a self, built: &'a Manifest) -> impl Iterator<Item = &'a Patch> {
        self.patches.iter().filter(|patch| patch.may_apply_to(built.resource()))
    }

    pub fn written(&self, built: &Manifest) -> Written {
        let is_merged = |patch: &&Patch| patch.quoted_at.is_none() && patch.spot.node().is_some_and(Node::is_map);
        let patches = self.patches_for(built).filter(is_merged).map(|patch| patch.spot.clone().swallowing_null(true));
        let spots =
            patches.chain(self.resource_of(built).into_iter().flat_map(|it| Written::plainly(it).spots)).collect();
        Written { spots, own_lists: self.own_lists.clone(), lower_lists: self.lower_lists.clone() }
    }
}

/// The parts of its name around any variables.
fn fixed_parts(manifest: &Manifest) -> impl Iterator<Item = &str> {
    manifest.identity.name.split('}').filter_map(|part| part.split("${").next())
}

impl Patch {
    /// `file` reads a name, if it is that of a file.
    fn all_in(entry: &Spot, file: impl Fn(&str) -> Option<Source>) -> Vec<Self> {
        let named = [entry.key("path"), entry.key("patch"), entry.clone()];
        let Some((text, spot)) = named.into_iter().find_map(|spot| Some((spot.text()?, spot))) else {
            return Vec::new();
        };
        let documents = |source: Source| Spot::documents(&source.into()).unwrap_or_default();
        let (spots, quoted_at) = match (file(&text), spot.inside()) {
            (Some(source), _) => (documents(source), None),
            (None, Some(inside)) => (vec![inside], None),
            (None, None) => (documents(Source::new("", text)), Some(Place::of(&spot))),
        };
        spots
            .into_iter()
            .rev()
            .map(|spot| Self { spot, target: entry.key("target"), quoted_at: quoted_at.clone() })
            .collect()
    }

    /// Label selectors and patterns are taken to match.
    fn may_apply_to(&self, built: &Identity) -> bool {
        let (kind, name) = match self.target.node() {
            Some(target) => (target.text_at(&["kind"]), target.text_at(&["name"])),
            None => (self.spot.key("kind").text(), self.spot.key("metadata").key("name").text()),
        };
        let is_pattern = |text: &str| text.contains(['*', '|', '[', '+', '\\']);
        kind.is_none_or(|kind| kind == built.kind || is_pattern(&kind))
            && name.is_none_or(|name| built.name.contains(&name) || is_pattern(&name))
    }
}

/// The path of the same field in another version of an object, where containers and volumes may be in another order.
pub fn counterpart(path: &Path, built: &Node, other: &Node) -> Path {
    let (mut built, mut other) = (Some(built), Some(other));
    let step = |step: &Step| {
        built = built.and_then(|node| node.child(step));
        let name = built.and_then(|item| item.text_at(&["name"])).filter(|_| matches!(step, Step::Index(_)));
        let items = other.map_or(&[][..], Node::items);
        let position = |name| items.iter().position(|item| item.text_at(&["name"]).as_ref() == Some(&name));
        let step = name.map_or(step.clone(), |name| Step::Index(position(name).unwrap_or(items.len())));
        other = other.and_then(|node| node.child(&step));
        step
    };
    path.steps().iter().map(step).collect()
}
