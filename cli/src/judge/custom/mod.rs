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

use anyhow::Result;
use clusterfit_policy::Outcome;
use clusterfit_policy::json::{Keys, Reader, Selector, splice};
use clusterfit_policy::settings::TemplateLocation;
use serde_json::Value;

pub(crate) use self::finish::finish;
use self::finish::real_edits;
use self::operators::WHOLE_PODS;
use self::reading::Reading;
use self::stand_in::is_in_pod;
use super::engine::{Admitter, Hints};
use crate::cluster::ClusterObject;
use crate::model::{Admission, Assembly, Judged, Verdict};

/// Judges any object, with the pods that it makes if it is a custom resource.
pub(crate) fn judge<'m>(
    admitter: &Admitter<'_>,
    object: &ClusterObject<'m>,
    hints: &Hints,
) -> Result<Option<Judged<'m>>> {
    let identity = &object.manifest.identity;
    if admitter.world.settings.pods.templates.iter().any(|stated| identity.is(&stated.api_group, &stated.kind)) {
        return admitter.judge(object, hints);
    }
    if let Some(&(group, kind, keys, layout)) = WHOLE_PODS.iter().find(|(group, kind, ..)| identity.is(group, kind)) {
        let location =
            TemplateLocation { api_group: group.into(), kind: kind.into(), path: Selector::children(keys), layout };
        let templates = if borrows_template(admitter, object)? { Vec::new() } else { vec![location] };
        return admitter.judge(object, &Hints { templates, ..hints.clone() });
    }
    if signs::is_built_in(identity) {
        return admitter.judge(object, hints);
    }
    let mut judged = judge_assembled(admitter, object, &object.manifest.json, hints)?;
    if let Some(judged) = &mut judged
        && !are_repairs_proven(admitter, object, judged, hints)?
    {
        withdraw_repairs(judged);
    }
    Ok(judged)
}

/// Whether this is an Argo Rollout that runs the template of a workload in the input, which is judged there.
fn borrows_template(admitter: &Admitter<'_>, object: &ClusterObject<'_>) -> Result<bool> {
    let resource: Value = serde_json::from_str(&object.manifest.json)?;
    let reference = &resource["spec"]["workloadRef"];
    let [kind, name] = ["kind", "name"].map(|key| reference[key].as_str().unwrap_or_default());
    Ok(admitter.world.inventory.brings(kind, object.namespace.as_deref(), name))
}

/// `json` is the resource as it is written, or as it would be once repaired.
fn judge_assembled<'m>(
    admitter: &Admitter<'_>,
    object: &ClusterObject<'m>,
    json: &str,
    hints: &Hints,
) -> Result<Option<Judged<'m>>> {
    let (manifest, identity) = (object.manifest, &object.manifest.identity);
    let resource: Value = serde_json::from_str(json)?;
    let Reading { pods, kind, warnings } =
        Reading::of(object, &resource, admitter.world).map_err(|error| manifest.error(&error))?;
    let mut judged = if pods.is_empty() {
        admitter.judge(object, hints)?
    } else {
        // The pods of a cluster-scoped resource run in some namespace all the same.
        let namespace = object.namespace.clone().or_else(|| Some(admitter.world.inventory.home.clone()));
        admitter.judge(&ClusterObject { namespace, ..*object }, &stand_in::hints(identity, &resource, &pods, hints))?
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

/// Whether the resource passes once its repairs are made. The operator may have no such field as a repair writes,
/// or fill in a default for the one that it removes.
fn are_repairs_proven(
    admitter: &Admitter<'_>,
    object: &ClusterObject<'_>,
    judged: &Judged<'_>,
    hints: &Hints,
) -> Result<bool> {
    let repairs = Vec::from_iter(judged.repairs.iter().filter(|edit| is_in_pod(&edit.path)).cloned());
    let Some(assembly) = judged.assembly.as_ref().filter(|_| !repairs.is_empty()) else { return Ok(true) };
    if assembly.is_guess {
        return Ok(false);
    }
    let mut repaired = String::new();
    let written = Reader::document(&object.manifest.json, Keys::SkipUnknown)?;
    if splice(written, &real_edits(&assembly.origins, &repairs), &mut repaired).is_err() {
        return Ok(false);
    }
    let Some(after) = judge_assembled(admitter, object, &repaired, hints)? else { return Ok(false) };
    let refused = |judged: &Judged<'_>| judged.verdict == Verdict::Refused;
    Ok(!after.repairs.iter().any(|edit| is_in_pod(&edit.path)) && (refused(judged) || !refused(&after)))
}

fn withdraw_repairs(judged: &mut Judged<'_>) {
    judged.repairs.retain(|edit| !is_in_pod(&edit.path));
    let is_refused = judged.verdict != Verdict::Admitted;
    for pod in judged.pods.iter_mut().filter(|pod| !pod.repairs.is_empty()) {
        pod.repairs.clear();
        if is_refused {
            pod.admission = Admission::Refused;
        }
    }
    if is_refused {
        (judged.verdict, judged.choice) = (Verdict::Refused, None);
    }
}
