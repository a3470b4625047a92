//! Leads a built object back to the resource that defines it, and each finding to the patch or line that set it.

use clusterfit_policy::json::{Path, Step};

use crate::model::{Advice, Judged, Manifest, Place, Trace};
use crate::read::Overlay;
use crate::read::authorship::{Authorship, Patch, counterpart};
use crate::text::yaml::{Node, Spot};

/// `objects` are the overlay's own.
pub fn trace(overlay: &Overlay, objects: &mut [&mut Judged<'_>]) {
    let authorship = Authorship::of(&overlay.recipe);
    let listing = overlay.recipe.written.as_ref().unwrap_or(&overlay.kustomization().source);
    let start = Place::find(listing, |line| line.starts_with("resources:"));

    for object in objects {
        let built = object.manifest;
        let written = authorship.resource_of(built);
        let in_resource = |path: &Path| {
            written.map_or(start.clone(), |written| Place {
                source: written.provenance.file.clone(),
                span: written.locate(&counterpart(path, built.node(), written.node())),
            })
        };
        let advice = (!object.repairs.is_empty()).then(|| Advice::Patch(overlay.name.clone()));
        for finding in object.reports.iter().flat_map(|report| &report.findings) {
            let patched = authorship.patches_for(built).find_map(|patch| place_in(patch, built, &finding.path));
            let place = patched.unwrap_or_else(|| in_resource(&finding.path));
            object.traces.insert(finding.path.clone(), Trace::at(place, advice.clone()));
        }
        object.traces.insert(Path::default(), Trace::at(in_resource(&Path::default()), None));
    }
}

/// Where a patch gives a field the value that it has in the built object.
fn place_in(patch: &Patch, built: &Manifest, path: &Path) -> Option<Place> {
    let object = built.node();
    let value = object.at(path).filter(|_| !path.steps().is_empty())?.to_value();
    let has_value = |spot: &Spot| spot.node().map(Node::to_value).as_ref() == Some(&value);
    let by_operation = |operation: Spot| {
        let pointer = operation.key("path").text()?;
        let (whole, parts) = (built.inner_path().join(path), Vec::from_iter(pointer.split('/').skip(1)));
        let is_same =
            |(step, part): (&Step, &&str)| *part == "-" || Path::from_iter([step.clone()]).pointer()[1..] == **part;
        whole.steps().iter().zip(&parts).all(is_same).then_some(())?;
        let rest = whole.steps().get(parts.len()..)?.iter().cloned().collect();
        Some(operation.key("value").at(&rest)).filter(has_value)
    };
    let merged = || Some(patch.spot.at(&counterpart(path, object, patch.spot.node()?))).filter(has_value);
    let spot = patch.spot.items().rev().find_map(by_operation).or_else(merged)?;
    Some(patch.quoted_at.clone().unwrap_or_else(|| Place::of(&spot)))
}
