//! An owner in another namespace. The API server accepts it, and the garbage collector then deletes the child.

use std::collections::HashMap;

use anyhow::Result;
use clusterfit_policy::json::Path;
use clusterfit_policy::model::object::Object;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule};

use crate::cluster::World;
use crate::model::{Judged, JudgedObjects, Report, Reports};

pub(super) fn run(world: &World<'_>, judged: &JudgedObjects<'_>) -> Result<Reports> {
    let namespaced =
        world.inventory.objects.iter().filter_map(|object| Some((object.manifest, object.namespace.as_deref()?)));
    let homes: HashMap<String, &str> = namespaced
        // Hardly any written object has a UID, and reading its tree means parsing it again.
        .filter(|(manifest, _)| manifest.json.contains("\"uid\""))
        .filter_map(|(manifest, namespace)| {
            Some((manifest.with_node(|node| node.text_at(&["metadata", "uid"]))?, namespace))
        })
        .collect();
    let mut reports = Reports::new();
    for (position, Judged { manifest, namespace, .. }) in judged.iter() {
        let Some(namespace) = namespace else { continue };
        for (index, owner) in manifest.parse::<Object>()?.metadata.owner_references.iter().enumerate() {
            if let Some(home) = homes.get(owner.uid.as_ref()).filter(|home| *home != namespace) {
                let (kind, name) = (Shown(&owner.kind), Shown(&owner.name));
                let problem = format!(
                    "names {kind} {name}, which is in namespace {} and not in {}",
                    Shown(home),
                    Shown(namespace)
                );
                let finding =
                    Finding::new(Rule::OwnerScope, Path::of(&["metadata", "ownerReferences"]).index(index), problem);
                let headline = format!("{} will be deleted by the garbage collector", manifest.identity.describe());
                let report = Report::new(Outcome::Warned, headline, vec![finding]);
                reports.push((
                    *position,
                    report.advice("create it beside its owner, or track it with a label and a finalizer"),
                ));
            }
        }
    }
    Ok(reports)
}
