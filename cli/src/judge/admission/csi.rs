//! `csi-volume`: an inline CSI volume needs a driver that is labelled as safe for the namespace's Pod Security level.

use clusterfit_policy::text::{Shown, is_shell_word};
use clusterfit_policy::{Finding, Outcome, Rule};

use crate::cluster::{ClusterObject, World};
use crate::judge::pod_security::{Level, Levels, Setter};
use crate::model::{Options, Pod, Report};

const PROFILE_LABEL: &str = "security.openshift.io/csi-ephemeral-volume-profile";

pub(super) fn check(
    world: &World<'_>,
    options: &Options,
    object: &ClusterObject<'_>,
    pod: &Pod,
    levels: &Levels,
) -> Vec<Report> {
    // Few pods have such a volume, and a search is cheaper than reading the pod.
    if !pod.object.contains("\"csi\"") {
        return Vec::new();
    }
    // The Pod Security check reports a pod that cannot be read.
    let volumes = pod.written().ok().and_then(|template| template.spec?.volumes).unwrap_or_default();
    let inline = volumes.into_iter().enumerate().filter_map(|(index, volume)| Some((index, volume.csi?.driver)));
    inline
        .filter_map(|(index, driver)| InlineVolume { object, pod, index, driver }.check(world, options, levels))
        .collect()
}

struct InlineVolume<'v> {
    object: &'v ClusterObject<'v>,
    pod: &'v Pod,
    index: usize,
    driver: String,
}

impl InlineVolume<'_> {
    fn check(&self, world: &World<'_>, options: &Options, levels: &Levels) -> Option<Report> {
        // This plugin has a default of its own, whatever the release.
        let enforced = if levels.enforce.is_labelled() { levels.enforce.level } else { Level::Restricted };
        let strictest = enforced.max(levels.warn.level);
        let labels = world.cluster.csi_driver_labels(&self.driver);
        let is_unseen = labels.is_none() && !options.seen_in_full.csi_drivers;
        let label = labels.and_then(|labels| labels.get(PROFILE_LABEL));
        let safe_for = label.map_or(Some(Level::Privileged), |label| Level::parse(label));
        let is_refused = safe_for.is_none_or(|safe_for| enforced > safe_for);
        // A label that names no level refuses the pod wherever the plugin has anything to compare.
        let is_harmless = match safe_for {
            Some(safe_for) => strictest <= safe_for,
            None => strictest.max(levels.audit.level) == Level::Privileged,
        };
        if is_harmless {
            return None;
        }

        let about_driver = match (labels, label, safe_for) {
            _ if is_unseen => "whose CSIDriver is not in the files, so its label is unknown".to_owned(),
            (None, ..) => "which has no CSIDriver on the cluster and so counts as privileged".to_owned(),
            (_, None, _) => format!("whose CSIDriver lacks the label {PROFILE_LABEL} and so counts as privileged"),
            (_, Some(label), None) => format!("whose CSIDriver is labelled {}, which is not a level", Shown(label)),
            (_, _, Some(level)) => format!("whose CSIDriver is labelled {level}"),
        };
        let needed = if is_refused { enforced } else { strictest };
        let problem =
            format!("is {}, {about_driver}; the namespace needs a driver labelled {needed}", Shown(&self.driver));
        let path = self.pod.spec.clone().key("volumes").index(self.index).keys(&["csi", "driver"]);
        let (outcome, verdict) = match is_refused {
            true if !is_unseen && levels.enforce.setter != Setter::Unknown => (Outcome::Refused, "is refused"),
            true => (Outcome::Warned, "may be refused"),
            false => (Outcome::Warned, "is admitted with a warning"),
        };
        let (what, namespace) = (self.object.manifest.identity.describe(), self.object.namespace.as_deref());
        let headline = format!("{what} {verdict} in namespace {}", Shown(namespace.unwrap_or_default()));
        let mut report = Report::new(outcome, headline, vec![Finding::new(Rule::CsiVolume, path, problem)]);
        if is_refused && !levels.enforce.is_labelled() {
            report = report.note("For inline CSI volumes, a namespace with no enforce label counts as restricted.");
        }
        if labels.is_none() && !is_unseen {
            return Some(
                report.advice(format!("have a cluster admin install the driver, labelled {PROFILE_LABEL}={needed}")),
            );
        }
        report = report.advice(self.labelling(needed));
        if is_unseen {
            report = report.advice("pass the cluster's CSIDriver with --cluster, so that its label is known");
        }
        Some(report)
    }

    fn labelling(&self, level: Level) -> String {
        let ask = "have a cluster admin label the driver, if it is safe for such namespaces (no SCC helps)";
        let driver = if is_shell_word(&self.driver) { &self.driver } else { "DRIVER" };
        format!("{ask}: kubectl label --overwrite csidriver {driver} {PROFILE_LABEL}={level}")
    }
}
