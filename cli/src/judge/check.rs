//! The steps of `check`, in their order.

use anyhow::Result;

use clusterfit_policy::{Finding, Outcome, Rule};

use super::engine::Admitter;
use super::{admission, children, custom, objects, pod_security, rbac};
use crate::cluster::World;
use crate::model::{Input, Judged, Options, Repairs, Report, Reports};

/// The objects that have pods, owners or findings, in the order of the input. What its operators have made follows.
pub fn check<'m>(input: &'m Input, options: &'m Options) -> Result<Vec<Judged<'m>>> {
    let mut objects = check_with_repairs(input, options, &options.repairs)?;
    objects.extend(children::judge(input, options)?);
    Ok(objects)
}

/// The input alone, with these in place of the repairs that the options list.
pub fn check_with_repairs<'m>(input: &'m Input, options: &'m Options, repairs: &Repairs) -> Result<Vec<Judged<'m>>> {
    let mut world = World::new(&options.existing, input, options)?;
    world.settings.pods.repairs = Some(repairs.kinds.clone());
    let about_grants = admission::screen_grants(&mut world, options);
    let admitter = Admitter::new(&world, options);
    let objects = &world.inventory.objects;

    let incoming = world.inventory.incoming().filter(|(_, it)| !it.manifest.is_sealed).map(|(position, _)| position);
    let incoming = Vec::from_iter(incoming);
    let mut judged = objects::judge(&admitter, objects, &incoming, repairs)?;

    let admitted = |position: usize| Judged::admitted(objects[position].manifest, objects[position].namespace.clone());
    for reports in [about_grants, pod_security::check_namespaces(&world), unknowns(&world)] {
        judged.add(reports, admitted);
    }
    // A role of a removed version is reported as such. That is no reason to ask for rules that it has.
    let as_written = world.has_unserved().then(|| World::new(&options.existing, input, options)).transpose()?;
    judged.add(rbac::run(&world, as_written.as_ref().unwrap_or(&world), options, &judged)?, admitted);
    judged.add_at(rbac::source::run(&world, options, &judged), admitted);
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
