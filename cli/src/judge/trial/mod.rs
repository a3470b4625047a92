//! `clusterfit try`: starts each container as plain Kubernetes would, and as OpenShift would.

mod accounts;
mod attempt;
mod capabilities;
mod copies;
mod cures;
mod environment;
mod imitation;
mod log;
mod pod_trial;
mod refusal;
mod scratch;
mod supplies;
mod verdict;
mod volumes;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clusterfit_policy::json::Path;
use clusterfit_policy::{Finding, Outcome, Rule};
use rayon::prelude::*;

use self::attempt::Starter;
use self::copies::Copies;
use self::pod_trial::PodTrial;
use self::supplies::Supplies;
use super::admission;
use super::engine::{Admitter, Hints};
use super::installation::Installation;
use super::pod_security::PodSecurity;
use super::prover::Prover;
use super::running::Stages;
use crate::cluster::World;
use crate::model::{Judged, Options, Report};
use crate::tools::images::Images;
use crate::tools::{ContainerTool, Program};

/// More at once would slow the containers down until a failure comes too late to be seen.
const MOST_PODS_AT_ONCE: usize = 4;

pub struct TrialRunner {
    tool: Arc<ContainerTool>,
    /// How long a container must keep running.
    watch: Duration,
}

impl TrialRunner {
    pub fn new(program: Option<Program>, watch: Duration) -> Result<Self> {
        Ok(Self { tool: Arc::new(ContainerTool::open(program)?), watch })
    }

    /// Lets the images that have no other source be read from the tool's own store.
    pub fn lend_store(&self, images: &mut Images) {
        let tool = self.tool.clone();
        images.saver = Some(Box::new(move |reference| copies::saved(&tool, reference)));
    }

    /// Adds to each object what its trial has shown.
    pub fn run(&self, objects: &mut [Judged<'_>], installation: &Installation, options: &Options) -> Result<()> {
        let copies = Copies::new(&self.tool);
        // Each pod runs twice at the same time.
        let at_once = (rayon::current_num_threads() / 2).clamp(1, MOST_PODS_AT_ONCE);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(at_once).build()?;
        pool.install(|| {
            // An operator's children wait for what only their operator gives them.
            objects.par_iter_mut().filter(|object| !object.pods.is_empty() && object.made_by.is_none()).try_for_each(
                |object| {
                    let reports = self.try_object(object, &copies, installation, options)?;
                    for report in reports {
                        withdraw_guessed_cures(object, &report);
                        object.add(report);
                    }
                    Ok(())
                },
            )
        })
    }

    fn try_object(
        &self,
        object: &Judged<'_>,
        copies: &Copies<'_>,
        installation: &Installation,
        options: &Options,
    ) -> Result<Vec<Report>> {
        let name = object.manifest.identity.describe();
        if object.assembly.is_some() {
            let problem = "Its operator puts its pods together, so their commands are not known and were not tried.";
            let finding = Finding::new(Rule::TrialInconclusive, Path::default(), problem);
            let headline = format!("the trial cannot tell whether the pods of {name} start");
            return Ok(vec![Report::new(Outcome::Unanswered, headline, vec![finding])]);
        }
        let mut world = World::new(&options.existing, installation.input_with(object), options)?;
        admission::screen_grants(&mut world, options);
        let (inventory, admitter) = (&world.inventory, Admitter::new(&world, options));
        let placed = inventory.objects.iter().find(|placed| placed.manifest.id == object.manifest.id);
        let placed = placed.with_context(|| format!("{name} is not in the input"))?;
        let pod_security = PodSecurity::new(&world, options, [(placed, &object.pods[..])].into_iter());
        let prover = Prover {
            admitter: &admitter,
            pod_security: &pod_security,
            object: placed,
            repairs: &options.repairs,
            hints: Hints::default(),
        };

        let mut reports = Vec::new();
        // `check` has reported a pod that cannot be read.
        for (prover, stages) in prover.pods(object).filter_map(|it| Some((it, Stages::of(it.pod).ok()?))) {
            let namespace = object.namespace.as_deref().unwrap_or(&inventory.home);
            let metadata = prover.pod.written()?.metadata.unwrap_or_default();
            let supplies = Supplies::new(inventory, namespace, metadata, prover.pod.service_account());
            let has_user_namespaces = !world.settings.drops_gated_fields();
            let starter =
                Starter { tool: &self.tool, copies, options, supplies, has_user_namespaces, watch: self.watch };
            reports.extend(PodTrial { name: name.clone(), prover, starter }.run(&stages));
        }
        Ok(reports)
    }
}

/// The cures that follow from reading an image give way to those that have been tried on it.
fn withdraw_guessed_cures(object: &mut Judged<'_>, trial: &Report) {
    for failure in trial.findings.iter().filter(|finding| finding.rule == Rule::TrialFailed) {
        let is_guess = |finding: &Finding| finding.rule == Rule::ImageFiles && finding.path.ancestor(1) == failure.path;
        for report in object.reports.iter_mut().filter(|report| report.findings.iter().any(is_guess)) {
            (report.notes, report.cures) = Default::default();
        }
    }
}
