//! What the API server checks besides SCCs. The policy leaves these to the cluster.

mod csi;
mod escalation;
mod gated_fields;
mod hooks;
mod invalid_scc;

mod removed_api;
mod stricter_pod;

use std::collections::BTreeSet;

use clusterfit_policy::Outcome;
use clusterfit_policy::settings::Platform;

pub(crate) use self::hooks::Hooks;
use super::prover::Prover;
use crate::cluster::World;
use crate::model::{Judged, Options, Reports};

/// Judges the input's versions, SCCs, roles and bindings, and takes the refused ones out of the world before any pod is judged.
pub(crate) fn screen_grants(world: &mut World<'_>, options: &Options) -> Reports {
    let mut unserved = removed_api::check(world, options);
    world.forget(&refused(&unserved));
    let mut reports = if options.platform == Platform::OpenShift { invalid_scc::check(world) } else { Reports::new() };
    reports.extend(escalation::check(world, options));
    world.leave_out(&refused(&reports));
    unserved.extend(reports);
    unserved
}

fn refused(reports: &Reports) -> BTreeSet<usize> {
    reports.iter().filter(|(_, report)| report.outcome == Outcome::Refused).map(|(position, _)| *position).collect()
}

/// Puts each pod through the checks that follow SCC admission.
pub(crate) fn review_pods(judged: &mut Judged<'_>, prover: &Prover<'_, '_>) {
    let Prover { admitter, pod_security, object, .. } = prover;
    let (world, options) = (admitter.world, admitter.options);
    let mut reports =
        Vec::from_iter(judged.pods.first().and_then(|_| removed_api::check_custom(world, object.manifest)));
    reports.extend(prover.pods(judged).filter_map(stricter_pod::check));
    for pod in &judged.pods {
        if options.platform == Platform::OpenShift {
            reports.extend(csi::check(world, options, object, pod, &pod_security.levels_for(object, pod)));
        }
        if world.settings.drops_gated_fields() {
            reports.extend(gated_fields::check(options.release(), object, pod, &mut judged.reports));
        }
        pod_security.qualify_cures(object, pod, &mut judged.reports);
    }
    if reports.iter().any(|report| report.outcome == Outcome::Refused) {
        judged.choice = None;
    }
    reports.into_iter().for_each(|report| judged.add(report));
}
