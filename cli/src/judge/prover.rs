//! Proves a cure by judging its object again, in the cluster that the object has been judged in.

use anyhow::Result;
use clusterfit_policy::json::{Change, Edit};

use super::custom::{self, is_in_pod, real_edits};
use super::engine::{Admitter, Hints};
use super::pod_security::PodSecurity;
use crate::cluster::ClusterObject;
use crate::model::{Admission, Cure, Ids, Judged, Loss, Pod, Proof, Verdict};
use crate::text::spliced;

/// One object, with all that it is judged by.
pub(crate) struct Prover<'p, 'm> {
    pub admitter: &'p Admitter<'p>,
    pub pod_security: &'p PodSecurity<'p>,
    pub object: &'p ClusterObject<'m>,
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

    pub fn pods<'p>(&'p self, judged: &'p Judged<'p>) -> impl Iterator<Item = PodProver<'p>> {
        judged.pods.iter().map(move |pod| PodProver { prover: self, judged, pod })
    }
}

impl PodProver<'_> {
    /// The pod with its repairs and then these edits. None if it is refused, would need a further repair, or would
    /// meet a new refusal of Pod Security.
    pub fn with(self, edits: &[Edit]) -> Option<Pod> {
        let Prover { admitter, pod_security, object, hints } = self.prover;
        let after = judge_again(admitter, object, hints, self.judged, edits)?;
        let pod = after.pods.into_iter().find(|pod| pod.spec == self.pod.spec)?;
        let loses_a_field = pod.repairs.iter().any(|edit| edit.change == Change::Remove);
        let is_admitted = pod.admission != Admission::Refused && after.verdict != Verdict::Repairable && !loses_a_field;
        let refused = pod_security.refused_fields(object, &pod);
        let has_new_refusal = !refused.is_empty() && !refused.is_subset(&pod_security.refused_fields(object, self.pod));
        (is_admitted && !has_new_refusal).then_some(pod)
    }

    /// The cure with its proof, and with what it does to data. None unless the pod is admitted with it and `is_cured`.
    pub fn proven_if(self, cure: Cure, is_cured: impl Fn(&Pod) -> bool) -> Option<Cure> {
        let after = self.with(&cure.all_edits()).filter(is_cured)?;
        let loses_data =
            self.pod.storage.data().is_some() && !Ids::are_all_kept(&self.pod.running().ok()?, &after.running().ok()?);
        Some(cure.losing(loses_data.then_some(Loss::DataOfPresentIds)).proven(Proof::Admitted))
    }

    pub fn proven(self, cure: Cure) -> Option<Cure> {
        self.proven_if(cure, |_| true)
    }
}
