//! What the API server checks besides SCCs. The policy leaves these to the cluster.

mod csi;
mod escalation;
mod hooks;
mod invalid_scc;
mod pod_security;

use std::collections::BTreeSet;

use clusterfit_policy::decision::Outcome;
use clusterfit_policy::settings::Platform;
use rayon::prelude::*;

pub(crate) use self::pod_security::check_namespaces;
use self::pod_security::{Namespaces, PodSecurity};
use crate::judged::{JudgedObjects, Reports};
use crate::offline::World;
use crate::options::Options;

/// Judges the input's SCCs, roles and bindings, and takes the refused ones out of the world before any pod is judged.
pub(crate) fn screen_grants(world: &mut World<'_>, options: &Options) -> Reports {
    let mut reports = if options.platform == Platform::OpenShift { invalid_scc::check(world) } else { Reports::new() };
    reports.extend(escalation::check(world, options));
    let refused = reports.iter().filter(|(_, report)| report.outcome == Outcome::Refused);
    world.leave_out(&BTreeSet::from_iter(refused.map(|(position, _)| *position)));
    reports
}

/// Puts each pod through the checks that follow SCC admission.
pub(crate) fn review_pods(world: &World<'_>, options: &Options, judged: &mut JudgedObjects<'_>) {
    let namespaces = Namespaces::new(world, options, judged);
    let pod_security = PodSecurity::new(world, options);
    judged.par_iter_mut().for_each(|(position, judged)| {
        let object = &world.inventory.objects[*position];
        hooks::explain_untimely_grants(world, object, &mut judged.reports);
        let mut reports = Vec::new();
        for pod in &judged.pods {
            let levels = namespaces.levels_for(object, pod);
            if options.platform == Platform::OpenShift {
                reports.extend(csi::check(world, object, pod, &levels));
            }
            reports.extend(pod_security.check(object, pod, &levels));
            pod_security.qualify_cures(object, pod, &levels, &mut judged.reports);
        }
        if reports.iter().any(|report| report.outcome == Outcome::Refused) {
            judged.choice = None;
        }
        reports.into_iter().for_each(|report| judged.add(report));
    });
}
