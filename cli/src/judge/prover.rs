//! Proves a cure by judging its object again, in the cluster that the object has been judged in.

use anyhow::Result;
use clusterfit_policy::Outcome;
use clusterfit_policy::json::Edit;
use clusterfit_policy::model::pod::REPAIR_ANNOTATION;
use clusterfit_policy::settings::Layout;

use super::custom::{self, is_in_pod, real_edits};
use super::engine::{Admitter, Hints};
use super::pod_security::PodSecurity;
use crate::cluster::ClusterObject;
use crate::model::{Admission, Cure, Ids, Judged, Loss, Pod, Proof, Repairs, Storage, Verdict};
use crate::text::{add_edit, spliced};

/// One object, with all that it is judged by.
pub(crate) struct Prover<'p, 'm> {
    pub admitter: &'p Admitter<'p>,
    pub pod_security: &'p PodSecurity<'p>,
    pub object: &'p ClusterObject<'m>,
    pub repairs: &'p Repairs,
    /// What has been learnt about the object so far.
    pub hints: Hints,
}

/// One pod of that object.
#[derive(Clone, Copy)]
pub(crate) struct PodProver<'p> {
    pub prover: &'p Prover<'p, 'p>,
    pub judged: &'p Judged<'p>,
    pub pod: &'p Pod,
}

/// The object as it is written, with only those repairs that are proven.
pub(crate) fn judge<'m>(
    admitter: &Admitter<'_>,
    object: &ClusterObject<'m>,
    hints: &Hints,
) -> Result<Option<Judged<'m>>> {
    let Some(mut judged) = custom::judge(admitter, object, &object.manifest.json, hints)? else { return Ok(None) };
    let repairs_pods = |judged: &Judged<'_>| judged.repairs.iter().any(|edit| is_in_pod(&edit.path));
    // An operator may have no such field as a repair writes, or fill in a default for the one that it removes.
    if let Some(assembly) = judged.assembly.as_ref().filter(|_| repairs_pods(&judged)) {
        let is_cured = |after: Judged<'_>| {
            !repairs_pods(&after) && (after.verdict != Verdict::Refused || judged.verdict == Verdict::Refused)
        };
        if assembly.is_guess || !judge_again(admitter, object, hints, &judged, &[]).is_some_and(is_cured) {
            let kinds = hints.repairs.as_ref().unwrap_or(&admitter.options.repairs.kinds);
            if kinds.len() > 1 && !assembly.is_guess {
                return judge(admitter, object, &Hints { repairs: Some(kinds[1..].to_vec()), ..hints.clone() });
            }
            withdraw_repairs(&mut judged);
        }
    }
    Ok(Some(judged))
}

/// The object with its repairs, and then with these edits. None if they cannot be made, or leave it invalid.
fn judge_again<'m>(
    admitter: &Admitter<'_>,
    object: &ClusterObject<'m>,
    hints: &Hints,
    before: &Judged<'_>,
    edits: &[Edit],
) -> Option<Judged<'m>> {
    let edit = |json: &str, edits: &[Edit]| match &before.assembly {
        Some(assembly) => spliced(json, &real_edits(&assembly.origins, edits)),
        None => spliced(json, edits),
    };
    let json = edit(&edit(&object.manifest.json, &before.repairs).ok()?, edits).ok()?;
    custom::judge(admitter, object, &json.into(), hints).ok()?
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

impl<'m> Prover<'_, 'm> {
    pub fn judge(&self, hints: &Hints) -> Result<Option<Judged<'m>>> {
        judge(self.admitter, self.object, hints)
    }

    /// The object as it is written, with these edits among its repairs and with what the engine then says of it.
    pub fn with(&self, before: &Judged<'_>, edits: &[Edit]) -> Option<Judged<'m>> {
        let hints = Hints { repairs: Some(Vec::new()), ..self.hints.clone() };
        let mut after = judge_again(self.admitter, self.object, &hints, before, edits)?;
        after.repairs.clone_from(&before.repairs);
        edits.iter().for_each(|edit| add_edit(&mut after.repairs, edit.clone()));
        for (pod, written) in after.pods.iter_mut().zip(&before.pods) {
            (pod.object, pod.storage) = (written.object.clone(), written.storage.clone());
            pod.repairs = after.repairs.iter().filter(|edit| written.holds(&edit.path)).cloned().collect();
        }
        Some(after)
    }

    pub fn pods<'p>(&'p self, judged: &'p Judged<'p>) -> impl Iterator<Item = PodProver<'p>> {
        judged.pods.iter().map(move |pod| PodProver { prover: self, judged, pod })
    }
}

impl PodProver<'_> {
    /// The pod with these edits among its repairs. None if it is refused then, or meets a new refusal of Pod Security.
    pub fn with(self, edits: &[Edit]) -> Option<Pod> {
        let Prover { pod_security, object, .. } = self.prover;
        let after = self.prover.with(self.judged, edits)?;
        let pod = after.pods.into_iter().find(|pod| pod.spec == self.pod.spec)?;
        let refusals = after.reports.iter().filter(|report| report.outcome == Outcome::Refused);
        let is_refused = pod.admission == Admission::Refused
            || refusals.flat_map(|report| &report.findings).any(|finding| pod.holds(&finding.path));
        let by_level = pod_security.refused_fields(object, &pod);
        let has_new_refusal =
            !by_level.is_empty() && !by_level.is_subset(&pod_security.refused_fields(object, self.pod));
        (!is_refused && !has_new_refusal).then_some(pod)
    }

    /// What `fix` may change in this pod, besides what the engine does. None if it must leave the pod alone.
    pub fn repairs(&self) -> Option<&Repairs> {
        let annotations =
            self.pod.written().ok()?.metadata.and_then(|metadata| metadata.annotations).unwrap_or_default();
        let is_opted_out = annotations.get(REPAIR_ANNOTATION).is_some_and(|value| value.eq_ignore_ascii_case("false"));
        // What an operator makes of further fields is not known.
        let is_custom = self.judged.assembly.is_some() || self.pod.layout == Layout::Inline;
        (!is_opted_out && !is_custom && !self.prover.admitter.is_frozen(self.prover.object))
            .then_some(self.prover.repairs)
    }

    /// The cure, as a repair if `fix` follows evidence and has what it takes.
    pub fn as_repair(self, cure: Cure) -> Cure {
        let gets_grant = |repairs: &Repairs| repairs.expects_grant && self.is_grantable_with(&cure.edits);
        let is_made = self.repairs().is_some_and(|it| it.follows_evidence && (!cure.needs_admin() || gets_grant(it)));
        cure.repair_if(is_made)
    }

    /// Whether the pod is admitted with these edits, once it has the grant that is then offered.
    fn is_grantable_with(self, edits: &[Edit]) -> bool {
        let Some(mut after) = self.prover.with(self.judged, edits) else { return false };
        let Some(pod) = after.pods.iter().find(|pod| pod.spec == self.pod.spec) else { return false };
        self.prover.pod_security.qualify_cures(self.prover.object, pod, &mut after.reports);
        let is_proven = |grant: &Cure| grant.proof == Proof::Admitted;
        let mut refusals = after.reports.iter().filter(|report| report.outcome == Outcome::Refused);
        refusals.all(|report| report.cures.iter().find(|cure| cure.needs_no_edit()).is_some_and(is_proven))
            && self.prover.pod_security.refused_fields(self.prover.object, pod).is_empty()
    }

    /// The cure with its proof, and with what it does to data. None unless the pod is admitted with it and `is_cured`.
    pub fn proven_if(self, cure: Cure, is_cured: impl Fn(&Pod) -> bool) -> Option<Cure> {
        let after = self.with(&cure.all_edits()).filter(is_cured)?;
        let loses_data = (self.pod.storage.data().is_some() || self.pod.storage == Storage::OfAssignedIds)
            && !Ids::are_all_kept(&self.pod.running().ok()?, &after.running().ok()?);
        Some(cure.losing(loses_data.then_some(Loss::DataOfPresentIds)).proven(Proof::Admitted))
    }

    pub fn proven(self, cure: Cure) -> Option<Cure> {
        self.proven_if(cure, |_| true)
    }
}
