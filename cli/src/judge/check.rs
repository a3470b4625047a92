//! The steps of `check`, in their order.

use anyhow::Result;

use clusterfit_policy::{Finding, Outcome, Rule};
use rayon::prelude::*;

use super::compactor::Compactor;
use super::engine::{Admitter, Hints};
use super::pod_security::{self, PodSecurity};
use super::prover::{self, Prover};
use super::{admission, broad_grant, custom, rbac, repair, running};
use crate::cluster::World;
use crate::model::{Input, Judged, JudgedObjects, Options, Repairs, Report, Reports};
use crate::text::{BATCH, map_in_batches};

/// The objects that have pods, owners or findings, in the order of the input.
pub fn check<'m>(input: &'m Input, options: &'m Options) -> Result<Vec<Judged<'m>>> {
    check_with_repairs(input, options, &options.repairs)
}

/// The same, with these in place of the repairs that the options list.
pub fn check_with_repairs<'m>(input: &'m Input, options: &'m Options, repairs: &Repairs) -> Result<Vec<Judged<'m>>> {
    let mut world = World::new(&options.existing, input, options)?;
    world.settings.pods.repairs = Some(repairs.kinds.clone());
    let about_grants = admission::screen_grants(&mut world, options);
    let admitter = Admitter::new(&world, options);
    let objects = &world.inventory.objects;

    let incoming = world.inventory.incoming().filter(|(_, it)| !it.manifest.is_sealed).map(|(position, _)| position);
    let incoming = Vec::from_iter(incoming);
    let mut judged = JudgedObjects::with_capacity(incoming.len());
    let compactor = Compactor::default();
    let one = |&position: &usize| {
        prover::judge(&admitter, &objects[position], &Hints::default())
            .map(|found| found.map(|object| (position, compactor.compact(object))))
    };
    // Most objects have no result, and need no room for one once their batch is done.
    for result in map_in_batches(&incoming, BATCH, one) {
        judged.append(result?);
    }
    running::read_images(&judged, options)?;
    let with_pods = judged.iter().map(|(position, judged)| (&objects[*position], &judged.pods[..]));
    let (pod_security, hooks) = (PodSecurity::new(&world, options, with_pods), admission::Hooks::of(&world));
    let review = |(&position, judged): (&usize, &mut Judged<'m>)| {
        let mut prover = Prover {
            admitter: &admitter,
            pod_security: &pod_security,
            object: &objects[position],
            repairs,
            hints: Hints::default(),
        };
        repair::review(judged, &mut prover)?;
        hooks.iter().for_each(|hooks| {
            judged.pods.iter().for_each(|pod| hooks.explain(prover.object, pod, &mut judged.reports))
        });
        judged.choice.take_if(|_| !world.is_served(position));
        broad_grant::mark(judged, &prover)
    };
    // Of several errors, the first in the input is told.
    judged.par_iter_mut().map(review).collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;

    let admitted = |position: usize| Judged::admitted(objects[position].manifest, objects[position].namespace.clone());
    for reports in [about_grants, pod_security::check_namespaces(&world), unknowns(&world)] {
        judged.add(reports, admitted);
    }
    // A role of a removed version is reported as such. That is no reason to ask for rules that it has.
    let as_written = world.has_unserved().then(|| World::new(&options.existing, input, options)).transpose()?;
    judged.add(rbac::run(&world, as_written.as_ref().unwrap_or(&world), options, &judged)?, admitted);
    let mut objects = judged.into_objects();
    objects.iter_mut().for_each(custom::finish);
    Ok(objects)
}

/// What the input itself leaves open, such as a Template's parameter with no value.
fn unknowns(world: &World<'_>) -> Reports {
    let with_remarks = world.inventory.incoming().filter(|(_, object)| !object.manifest.remarks.is_empty());
    let reports = with_remarks.map(|(position, object)| {
        let remarks = object.manifest.remarks.iter();
        let findings = remarks.map(|remark| Finding::new(Rule::NotJudged, remark.path.clone(), &remark.message));
        let (outcome, extent) =
            if object.manifest.is_sealed { (Outcome::Unanswered, "") } else { (Outcome::Warned, " in full") };
        let headline = format!("{} could not be judged{extent}", object.manifest.identity.describe());
        (position, Report::new(outcome, headline, findings.collect()))
    });
    reports.collect()
}
