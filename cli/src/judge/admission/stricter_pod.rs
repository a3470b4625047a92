//! The cures for a Pod Security finding that change the pod, and leave the namespace's level as it is.

use clusterfit_policy::model::stock;
use clusterfit_policy::{Edit, Outcome, Path, Rule, Value};

use crate::judge::prover::PodProver;
use crate::model::{Admission, Cure, InPod, Loss, Report, STAND_IN_UID, Step, Storage};

/// What Pod Security says of the pod, with all its cures.
pub(super) fn check(case: PodProver<'_>) -> Option<Report> {
    let (pod, pod_security, object) = (case.pod, case.prover.pod_security, case.prover.object);
    let mut report = pod_security.check(object, pod)?;
    if report.findings.iter().all(|finding| finding.rule == Rule::PodSecurity) {
        let proven = |cure| case.proven_if(cure, |after| pod_security.check(object, after).is_none());
        // `anyuid` wins by its priority and fills in little. An SCC that everyone has may satisfy both.
        let has_grant = pod.choice().is_some_and(|choice| !stock::FOR_ALL.contains(&choice.profile.as_str()));
        let pinning = |scc: &str| Cure::editing(Step::PinToFillIn(scc.to_owned()), [pod.pinning(scc)]);
        let pin = stock::FOR_ALL.into_iter().filter(|_| has_grant).find_map(|scc| proven(pinning(scc)));
        // Under an SCC the new fields may bring another one, and with it another UID.
        let is_made = report.outcome == Outcome::Refused
            && pod.admission == Admission::Unconfined
            && !pod.has_unread_image
            && case.repairs().is_some_and(|it| it.hardens);
        let hardening = hardening(case).and_then(proven).map(|cure| {
            let is_made = is_made && !cure.losses.contains(&Loss::NeedOfImage);
            cure.repair_if(is_made)
        });
        let by_hand = hardening.unwrap_or_else(|| Cure::advice("change those fields to what the level allows"));
        report.cures.splice(..0, pin.into_iter().chain([by_hand]));
        report.cures.sort_by_key(Cure::risks_data);
    }
    Some(report)
}

/// The kubelet starts no container under `runAsNonRoot` unless it can see a UID other than 0, so one may be needed too.
fn hardening(case: PodProver<'_>) -> Option<Cure> {
    let (pod, images) = (case.pod, &case.prover.admitter.options.images);
    let mut cure = Cure::editing(Step::Harden, case.prover.pod_security.hardening(case.prover.object, pod)?);
    let spec = pod.running().ok()?;
    // Only root with its capabilities can do that.
    cure.losses
        .extend(InPod::all(&spec).any(|it| it.sets_owners() && !it.must_not_be_root()).then_some(Loss::NeedOfImage));
    let mut uids = Vec::new();
    for container in InPod::all(&spec).filter(|it| it.run_as_user().is_none() && !it.must_not_be_root()) {
        let image = images.image(container.image());
        let user = image.as_ref().map(|image| image.user_for_kubelet());
        if user.as_ref().is_some_and(|user| user.non_root_uid().is_some()) {
            continue;
        }
        let own = image.and_then(|image| image.accounts().uid(image.user())).filter(|uid| *uid != 0);
        let loss = if user.is_none() {
            Loss::UnreadImageUser
        } else {
            Loss::UnseenNeedsOfRoot(vec![container.image().to_owned()])
        };
        cure.losses.extend(Some(loss).filter(|loss| own.is_none() && !cure.losses.contains(loss)));
        uids.push((container.path(&pod.spec), own.map_or(STAND_IN_UID, i64::from)));
    }
    if pod.admission != Admission::Unconfined {
        return Some(cure);
    }
    let set = |owner: &Path, key, id| Edit::set(owner.clone().keys(&["securityContext", key]), Value::Int(id));
    let stand_ins = uids.iter().filter(|(_, uid)| *uid == STAND_IN_UID).count();
    if stand_ins == InPod::all(&spec).count() {
        uids = vec![(pod.spec.clone(), STAND_IN_UID)];
    }
    cure.edits.extend(uids.iter().map(|(owner, uid)| set(owner, "runAsUser", *uid)));
    cure.losses.extend((stand_ins > 0 && pod.storage == Storage::New).then_some(Loss::DataOfEarlierInstall));
    // Root could write a new claim, and another user can only through this group.
    let has_group = spec.security_context.as_ref().is_some_and(|context| context.fs_group.is_some());
    let is_new = matches!(pod.storage, Storage::New | Storage::SeenNew);
    cure.edits.extend((stand_ins > 0 && !has_group && is_new).then(|| set(&pod.spec, "fsGroup", STAND_IN_UID)));
    Some(cure)
}
