//! Leads a built object back to the resource that defines it, and each finding to the patch or line that set it.

use std::sync::Arc;

use clusterfit_policy::json::{Path, Step};

use crate::model::{Advice, File, Identity, Judged, Manifest, Place, Trace};
use crate::read::{Kustomization, Overlay};
use crate::text::Source;
use crate::text::yaml::{self, Node};

/// One document of a patch: part of an object, or a list of JSON patch operations.
struct Patch<'k> {
    root: Node,
    target: Option<&'k Node>,
    /// All of its file, or its text inside a kustomization.
    place: Place,
    is_inline: bool,
}

/// `objects` are the overlay's own.
pub fn trace(overlay: &Overlay, objects: &mut [&mut Judged<'_>]) {
    let layers = overlay.kustomization.layers();
    let patches = Vec::from_iter(layers.iter().flat_map(|layer| patches_of(layer)));
    let paths = layers.iter().flat_map(|layer| layer.listed(&["resources"]).map(|name| layer.path_of(&name)));
    let files = Vec::from_iter(paths.filter_map(|path| Source::read(&path).and_then(File::parse).ok()));
    let start = Place::find(&overlay.kustomization.source, |line| line.starts_with("resources:"));

    for object in objects {
        let built = object.manifest;
        let written = files
            .iter()
            .flat_map(|file| &file.manifests)
            .filter(|written| may_become(&written.identity, &built.identity));
        let likeness =
            |written: &&Manifest| (written.identity.name.len(), written.identity.namespace == built.identity.namespace);
        let written = written.max_by_key(likeness);
        let in_resource = |path: &Path| {
            written.map_or(start.clone(), |written| Place {
                source: written.provenance.file.clone(),
                span: written.locate(&counterpart(path, built.node(), written.node())),
            })
        };
        let advice = (!object.repairs.is_empty()).then(|| Advice::Patch(overlay.name.clone()));
        for finding in object.reports.iter().flat_map(|report| &report.findings) {
            let patched = patches.iter().find_map(|patch| patch.place_of(built, &finding.path));
            let place = patched.unwrap_or_else(|| in_resource(&finding.path));
            object.traces.insert(finding.path.clone(), Trace::at(place, advice.clone()));
        }
        object.traces.insert(Path::default(), Trace::at(in_resource(&Path::default()), None));
    }
}

/// An overlay may add a prefix and a suffix to a name.
fn may_become(written: &Identity, built: &Identity) -> bool {
    written.kind == built.kind && built.name.contains(&written.name)
}

/// The path of the same field in another version of an object, where containers and volumes may be in another order.
fn counterpart(path: &Path, built: &Node, other: &Node) -> Path {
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

/// The last one first, since it prevails.
fn patches_of(layer: &Kustomization) -> Vec<Patch<'_>> {
    let entries = ["patchesStrategicMerge", "patches", "patchesJson6902"].into_iter().flat_map(|key| layer.items(key));
    let read = |entry| {
        let entry: &Node = entry;
        let text = entry.get("path").or(entry.get("patch")).unwrap_or(entry);
        let file = Some(layer.path_of(&text.text()?)).filter(|file| file.is_file());
        let (is_inline, target) = (file.is_none(), entry.get("target"));
        let source = Arc::new(file.map_or(Ok(Source::new("", text.text()?)), |file| Source::read(&file)).ok()?);
        let place = if is_inline {
            Place { source: layer.source.clone(), span: text.span.clone() }
        } else {
            Place { span: 0..source.text.len(), source: source.clone() }
        };
        Some(yaml::parse(&source).ok()?.into_iter().map(move |root| Patch {
            root,
            target,
            place: place.clone(),
            is_inline,
        }))
    };
    entries.filter_map(read).flatten().rev().collect()
}

impl Patch<'_> {
    /// Where this patch gives a field the value that it has in the built object.
    fn place_of(&self, built: &Manifest, path: &Path) -> Option<Place> {
        self.may_apply_to(built.resource()).then_some(())?;
        let object = built.node();
        let value = object.at(path).filter(|_| !path.steps().is_empty())?.to_value();
        let within =
            |root: &Node, path: Path| root.at(&path).filter(|set| set.to_value() == value).map(|_| root.locate(&path));
        let by_operation = |operation: &Node| {
            let pointer = operation.text_at(&["path"])?;
            let (whole, parts) = (built.inner_path().join(path), Vec::from_iter(pointer.split('/').skip(1)));
            let is_same =
                |(step, part): (&Step, &&str)| *part == "-" || Path::from_iter([step.clone()]).pointer()[1..] == **part;
            whole.steps().iter().zip(&parts).all(is_same).then_some(())?;
            within(operation.get("value")?, whole.steps().get(parts.len()..)?.iter().cloned().collect())
        };
        let merged = || within(&self.root, counterpart(path, object, &self.root));
        let span = self.root.items().iter().rev().find_map(by_operation).or_else(merged)?;
        if !self.is_inline {
            return Some(Place { source: self.place.source.clone(), span });
        }
        // The text of an inline patch has lost its indentation, so its offsets are not those of the file.
        let Some(Step::Key(key)) = path.steps().last() else { return Some(self.place.clone()) };
        let mut lines = Place::lines(&self.place.source).filter(|(at, _)| self.place.span.contains(at));
        let line = lines.find(|(_, line)| line.contains(key.as_ref()));
        Some(line.map_or(self.place.clone(), |line| Place::of_line(&self.place.source, line)))
    }

    /// Label selectors and patterns are taken to match, since the value must agree as well.
    fn may_apply_to(&self, built: &Identity) -> bool {
        let (kind, name) = match self.target {
            Some(target) => (target.text_at(&["kind"]), target.text_at(&["name"])),
            None => (self.root.text_at(&["kind"]), self.root.text_at(&["metadata", "name"])),
        };
        let is_pattern = |text: &str| text.contains(['*', '|', '[', '+', '\\']);
        kind.is_none_or(|kind| kind == built.kind || is_pattern(&kind))
            && name.is_none_or(|name| built.name.contains(&name) || is_pattern(&name))
    }
}
