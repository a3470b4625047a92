//! Before a container starts, the node may change the SELinux label or the group of every file of its claims. With
//! millions of files, that takes longer than the kubelet waits.

use clusterfit_policy::Release;
use clusterfit_policy::json::{Edit, Value};
use clusterfit_policy::text::{Shown, list};

use super::cases::Walk;
use super::template::Template;
use crate::diagnose::answer::{Diagnosis, ObjectName, Offer, Problem};
use crate::diagnose::pod::PodState;
use crate::model::{Cure, Loss, Step};

const ON_MISMATCH: &str = "OnRootMismatch";

impl Walk {
    pub fn attempts(self, template: &Template<'_>) -> Vec<Cure> {
        let context = template.spec.security_context.clone().unwrap_or_default();
        if self == Self::Ownership {
            let is_set = context.fs_group_change_policy.as_deref() == Some(ON_MISMATCH);
            return Vec::from_iter((!is_set).then(|| template.setting(&["fsGroupChangePolicy"], ON_MISMATCH.into())));
        }
        // The server refuses `MountOption` until a feature gate is on, and then that is the default.
        let policy = template.spec_path.clone().keys(&["securityContext", "seLinuxChangePolicy"]);
        let opted_out = (context.se_linux_change_policy.as_deref() == Some("Recursive")).then(|| Edit::remove(policy));
        let unconfined = template.setting(&["seLinuxOptions", "type"], Value::from("spc_t")).losing([Loss::SeLinux]);
        vec![Cure::editing(Step::MountWithLabel, opted_out), unconfined]
    }

    /// With the cures that no command makes.
    pub fn diagnosis(self, name: &ObjectName, pod: &PodState, release: Release) -> Diagnosis {
        let claims = format!("the claim {}", list(pod.claims.iter().map(|claim| Shown(claim))));
        if self == Self::Ownership {
            let cause = format!("is slow to start, because the kubelet gives every file of {claims} to its fsGroup");
            let cures =
                vec![Offer::advice("wait until the kubelet is through; with that policy, it does so only once")];
            return Diagnosis { cures, ..Diagnosis::new(name, Problem::SlowVolume, cause) };
        }
        let cause = format!(
            "times out as it starts, most likely while the node gives every file of {claims} its SELinux label"
        );
        let mut diagnosis = Diagnosis::new(name, Problem::SlowVolume, cause);
        diagnosis.cures.push(Offer::advice(
            "use a claim with the access mode ReadWriteOncePod, which is mounted with its label if the CSIDriver has \
             seLinuxMount: true",
        ));
        diagnosis.cures.extend((release >= Release::V4_20).then(|| {
            Offer::advice(
                "have a cluster admin turn on the feature gate SELinuxMount, which does the same for any access mode; \
                 until then the server refuses seLinuxChangePolicy: MountOption",
            )
        }));
        diagnosis.cures.push(Offer::advice(
            "have a cluster admin add a RuntimeClass that allows the annotation \
             io.kubernetes.cri-o.TrySkipVolumeSELinuxLabel, with which the node labels the files only once",
        ));
        diagnosis.notes.extend(pod.fs_group.map(|_| {
            format!(
                "The kubelet goes through the same files for the fsGroup, unless fsGroupChangePolicy is {ON_MISMATCH}."
            )
        }));
        diagnosis
    }
}
