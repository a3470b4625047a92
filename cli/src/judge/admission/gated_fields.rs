//! The fields of a pod that OpenShift drops before 4.20. An `image` volume is then missing, whatever the SCC.

use clusterfit_policy::{Finding, MAX_FINDINGS, Outcome, Release, Rule};

use crate::cluster::ClusterObject;
use crate::model::{Pod, Report};

/// `reports` are those that the object has already.
pub(super) fn check(release: Release, object: &ClusterObject<'_>, pod: &Pod, reports: &mut [Report]) -> Option<Report> {
    // The Pod Security check reports a pod that cannot be read.
    let spec = pod.written().ok()?.spec?;
    if spec.host_users == Some(false) {
        let is_about_ids = |finding: &Finding| {
            matches!(finding.rule, Rule::RunAsUser | Rule::FsGroup | Rule::SupplementalGroups)
                && finding.path.steps().starts_with(pod.spec.steps())
        };
        for report in reports.iter_mut().filter(|report| report.findings.iter().any(is_about_ids)) {
            report.notes.push(format!("OpenShift {release} drops hostUsers, so the pod gets no user namespace."));
        }
    }
    let volumes = spec.volumes.iter().flatten().enumerate().filter(|(_, volume)| volume.image.is_some());
    let findings = Vec::from_iter(volumes.take(MAX_FINDINGS).map(|(index, _)| {
        let problem = format!("is an image volume, which OpenShift has only from 4.20; on {release} no SCC brings it");
        Finding::new(Rule::Volumes, pod.spec.clone().key("volumes").index(index), problem)
    }));
    (!findings.is_empty()).then(|| {
        let headline = format!("{} would not get its image volume", object.manifest.identity.describe());
        Report::new(Outcome::Refused, headline, findings)
            .advice("have an init container of that image copy its files into an emptyDir")
    })
}
