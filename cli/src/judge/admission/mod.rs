//! What the API server checks besides SCCs. The policy leaves these to the cluster.

mod csi;
mod escalation;
mod gated_fields;
mod hooks;
mod invalid_scc;
mod pod_security;
mod removed_api;

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::model::pod::REQUIRED_SCC_ANNOTATION;
use clusterfit_policy::model::stock;
use clusterfit_policy::settings::Platform;
use clusterfit_policy::{Edit, Outcome};
use rayon::prelude::*;

use self::hooks::Hooks;
pub(crate) use self::pod_security::check_namespaces;
use self::pod_security::{Namespaces, PodSecurity};
use super::engine::Hints;
use super::running::Rejudge;
use crate::cluster::World;
use crate::model::{Confinement, Cure, JudgedObjects, Options, Pod, Proof, Reports, Step, Verdict};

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
pub(crate) fn review_pods<'m>(
    world: &World<'_>,
    options: &Options,
    judged: &mut JudgedObjects<'m>,
    rejudge: Rejudge<'_, 'm>,
) -> Result<()> {
    let namespaces = Namespaces::new(world, options, judged);
    let (pod_security, hooks) = (PodSecurity::new(world, options), Hooks::of(world));
    judged.par_iter_mut().try_for_each(|(position, judged)| {
        let object = &world.inventory.objects[*position];
        let mut reports =
            Vec::from_iter(judged.pods.first().and_then(|_| removed_api::check_custom(world, object.manifest)));
        for (index, pod) in judged.pods.iter().enumerate() {
            let levels = namespaces.levels_for(object, pod);
            if options.platform == Platform::OpenShift {
                reports.extend(csi::check(world, options, object, pod, &levels));
            }
            if world.settings.drops_gated_fields() {
                reports.extend(gated_fields::check(options.release(), object, pod, &mut judged.reports));
            }
            if let Some(mut report) = pod_security.check(object, pod, &levels) {
                // `anyuid` wins by its priority and fills in little. The SCC that everyone has may satisfy both.
                if pod.choice().is_some_and(|choice| !stock::FOR_ALL.contains(&choice.profile.as_str())) {
                    let without = rejudge(*position, &Hints { without_grants: true, ..Hints::default() })?;
                    let plain = without.filter(|judged| judged.verdict == Verdict::Admitted);
                    let plain = plain.as_ref().and_then(|judged| judged.pods.get(index));
                    let passing = plain.filter(|plain| pod_security.check(object, plain, &levels).is_none());
                    report.cures.splice(..0, passing.and_then(Pod::choice).map(|choice| pinning(pod, choice)));
                }
                reports.push(report);
            }
            pod_security.qualify_cures(object, pod, &levels, &mut judged.reports);
            hooks.iter().for_each(|hooks| hooks.explain(object, pod, &mut judged.reports));
        }
        if !world.is_served(*position) || reports.iter().any(|report| report.outcome == Outcome::Refused) {
            judged.choice = None;
        }
        reports.into_iter().for_each(|report| judged.add(report));
        Ok(())
    })
}

fn pinning(pod: &Pod, choice: &Confinement) -> Cure {
    let edit =
        Edit::set(pod.metadata.clone().keys(&["annotations", REQUIRED_SCC_ANNOTATION]), choice.profile.as_str().into());
    Cure::from(Step::PinToFillIn { scc: choice.profile.clone(), edit }).proven(Proof::Admitted)
}
