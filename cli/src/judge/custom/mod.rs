//! The pods that custom resources make.
//!
//! A kind that holds a whole pod template is judged as it is. For any other, the pods are put together from its
//! fields, by the operator's recipe or else by their shape, and the engine judges a stand-in that holds them.

mod coverage;
mod draft;
mod field;
mod finish;
mod operators;
mod reading;
mod recipe;
mod shape;
mod signs;
mod stand_in;

use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::Outcome;
use clusterfit_policy::json::Selector;
use clusterfit_policy::settings::TemplateLocation;
use serde_json::Value;

pub(crate) use self::finish::{finish, real_edits};
use self::operators::WHOLE_PODS;
use self::reading::Reading;
pub(crate) use self::stand_in::is_in_pod;
use super::engine::{Admitter, Hints};
use crate::cluster::ClusterObject;
use crate::model::{Assembly, Judged};

/// Judges any object, with the pods that it makes if it is a custom resource. `json` is its own, perhaps with a cure.
pub(crate) fn judge<'m>(
    admitter: &Admitter<'_>,
    object: &ClusterObject<'m>,
    json: &Arc<str>,
    hints: &Hints,
) -> Result<Option<Judged<'m>>> {
    let identity = &object.manifest.identity;
    if admitter.world.settings.pods.templates.iter().any(|stated| identity.is(&stated.api_group, &stated.kind)) {
        return admitter.judge(object, json, hints);
    }
    if let Some(&(group, kind, keys, layout)) = WHOLE_PODS.iter().find(|(group, kind, ..)| identity.is(group, kind)) {
        let location =
            TemplateLocation { api_group: group.into(), kind: kind.into(), path: Selector::children(keys), layout };
        let templates = if borrows_template(admitter, object)? { Vec::new() } else { vec![location] };
        return admitter.judge(object, json, &Hints { templates, ..hints.clone() });
    }
    if signs::is_built_in(identity) {
        admitter.judge(object, json, hints)
    } else {
        judge_assembled(admitter, object, json, hints)
    }
}

/// Whether this is an Argo Rollout that runs the template of a workload in the input, which is judged there.
fn borrows_template(admitter: &Admitter<'_>, object: &ClusterObject<'_>) -> Result<bool> {
    let resource: Value = serde_json::from_str(&object.manifest.json)?;
    let reference = &resource["spec"]["workloadRef"];
    let [kind, name] = ["kind", "name"].map(|key| reference[key].as_str().unwrap_or_default());
    Ok(admitter.world.inventory.brings(kind, object.namespace.as_deref(), name))
}

fn judge_assembled<'m>(
    admitter: &Admitter<'_>,
    object: &ClusterObject<'m>,
    json: &Arc<str>,
    hints: &Hints,
) -> Result<Option<Judged<'m>>> {
    let (manifest, identity) = (object.manifest, &object.manifest.identity);
    let resource: Value = serde_json::from_str(json)?;
    let Reading { pods, kind, warnings } =
        Reading::of(object, &resource, admitter.world).map_err(|error| manifest.error(&error))?;
    let mut judged = if pods.is_empty() {
        admitter.judge(object, json, hints)?
    } else {
        // The pods of a cluster-scoped resource run in some namespace all the same.
        let namespace = object.namespace.clone().or_else(|| Some(admitter.world.inventory.home.clone()));
        let (stand_in, location) = stand_in::of(identity, &resource, &pods);
        let hints = Hints { templates: vec![location], ..hints.clone() };
        admitter.judge(&ClusterObject { namespace, ..*object }, &stand_in, &hints)?
    };
    if let Some(judged) = judged.as_mut().filter(|_| !pods.is_empty()) {
        judged.namespace.clone_from(&object.namespace);
        judged.assembly = Some(Box::new(Assembly { is_guess: kind.is_none(), origins: stand_in::origins(pods) }));
        for report in judged.reports.iter_mut().filter(|report| report.outcome == Outcome::Refused) {
            report.notes.extend(kind.and_then(|kind| kind.note).map(str::to_owned));
        }
    }
    for warning in warnings {
        judged.get_or_insert_with(|| Judged::admitted(manifest, object.namespace.clone())).add(warning);
    }
    Ok(judged)
}
