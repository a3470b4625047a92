//! What can be told about the pods of a custom resource before they are judged.

use clusterfit_policy::json::{Path, ReadError};
use clusterfit_policy::settings::Platform;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule};
use serde_json::Value;

use super::draft::Draft;
use super::field::Field;
use super::operators::{KINDS, Kind};
use super::{coverage, shape, signs};
use crate::cluster::{ClusterObject, World};
use crate::model::{Identity, Report};

/// The most pod templates that the engine takes in one object.
const MAX_PODS: usize = 128;
pub(super) const CHECK_THE_PODS: &str =
    "check the pods that its operator makes, or say in the settings' pods.templates where it keeps a pod template";
const ACCEPT: &str = "accept `not-judged` for it in .clusterfit.yaml, if that is checked elsewhere";

#[derive(Default)]
pub(super) struct Reading {
    pub pods: Vec<Draft>,
    /// None if the pods were found by their shape.
    pub kind: Option<&'static Kind>,
    /// About what may shape pods and cannot be judged, and about what the operator ignores.
    pub warnings: Vec<Report>,
}

impl Reading {
    /// Fails if a known kind has a field of the wrong type.
    pub fn of(object: &ClusterObject<'_>, resource: &Value, world: &World<'_>) -> Result<Self, ReadError> {
        let (mut reading, identity) = (Self::default(), &object.manifest.identity);
        let is_defined = || world.inventory.resources.contains_key(&(identity.group().into(), identity.kind.clone()));
        if let Some(kind) = KINDS.iter().find(|kind| identity.is(kind.group, kind.name)) {
            reading.follow(kind, object, resource, world)?;
        } else if let Some(advice) = signs::installer_advice(identity) {
            let problem = match object.manifest.following.as_ref().map(|it| &it.obstacles[..]) {
                None => "what it installs is stored somewhere else, and was not judged".into(),
                Some([]) => return Ok(reading),
                Some([only]) => only.clone(),
                Some([first, others @ ..]) => format!("{first} (and {} more of what it installs)", others.len()),
            };

            reading.brings_unjudged_pods(identity, Path::default(), problem, advice);
        } else if let Some((group, kind)) = signs::likely_meant(identity).filter(|_| !is_defined()) {
            let problem =
                format!("is {} in {}; did you mean {kind} in {group}?", Shown(&identity.kind), Shown(identity.group()));
            reading.brings_unjudged_pods(
                identity,
                Path::of(&["kind"]),
                problem,
                "correct it, or add its definition to the input",
            );
        } else if !signs::makes_no_pods(identity) {
            reading.guess(identity, resource, world);
        }
        if reading.pods.len() > MAX_PODS {
            reading.pods.truncate(MAX_PODS);
            let problem = format!("only the first {MAX_PODS} of its pods were judged");
            reading.not_judged(identity, Path::default(), problem, "split it into several resources");
        }
        Ok(reading)
    }

    fn follow(
        &mut self,
        kind: &'static Kind,
        object: &ClusterObject<'_>,
        resource: &Value,
        world: &World<'_>,
    ) -> Result<(), ReadError> {
        let identity = &object.manifest.identity;
        let is_in_input = |kind: &str, name: &str| world.inventory.brings(kind, object.namespace.as_deref(), name);
        let spec = Field::root(resource).at(kind.spec);
        self.kind = Some(kind);
        self.pods.extend(kind.recipes.iter().flat_map(|recipe| recipe.pods(resource, &spec, world.settings.platform)));
        for spot in kind.blind_spots {
            spot.paths(&spec, is_in_input)
                .into_iter()
                .for_each(|path| self.not_judged(identity, path, spot.problem, spot.advice));
        }
        for path in coverage::unread_contexts(kind, &spec) {
            let problem = "is a security context, but clusterfit does not know which pod the operator gives it to";
            self.not_judged(identity, path, problem, "check the pods that its operator makes");
        }
        if world.settings.platform == Platform::OpenShift {
            self.warnings.extend(coverage::ignored_uids(kind, identity, &spec));
        }
        self.pods.iter().try_for_each(Draft::check)
    }

    fn guess(&mut self, identity: &Identity, resource: &Value, world: &World<'_>) {
        for pod in shape::pods(resource) {
            match pod.check() {
                Ok(()) => self.pods.push(pod),
                Err(error) => {
                    let problem = format!("looks like part of a pod, but as such it {}", error.problem());
                    self.not_judged(identity, error.path().clone(), problem, CHECK_THE_PODS);
                }
            }
        }
        if !self.pods.is_empty() || !self.warnings.is_empty() {
            return;
        }
        let has_pod_schema = world.inventory.resource(identity.group(), &identity.kind).has_pod_schema;
        if let Some(path) = signs::pod_field(&Field::root(resource)) {
            let problem = "suggests that an operator makes pods from this resource, but it does not show them";
            self.not_judged(identity, path, problem, CHECK_THE_PODS);
        } else if has_pod_schema || signs::is_named_like_workload(identity) {
            let problem = "an operator may make pods from this kind of resource, but it does not show them";
            self.not_judged(identity, Path::default(), problem, CHECK_THE_PODS);
        }
    }

    fn brings_unjudged_pods(&mut self, identity: &Identity, path: Path, problem: String, advice: &str) {
        let headline = format!("{} brings pods that were not judged", identity.describe());
        let findings = vec![Finding::new(Rule::NotJudged, path, problem)];
        self.warnings.push(Report::new(Outcome::Unanswered, headline, findings).advice(advice).advice(ACCEPT));
    }

    fn not_judged(&mut self, identity: &Identity, path: Path, problem: impl Into<String>, advice: &str) {
        self.warnings.push(not_judged(identity, path, problem, advice));
    }
}

pub(super) fn not_judged(identity: &Identity, path: Path, problem: impl Into<String>, advice: &str) -> Report {
    let headline = format!("{} may make pods that were not judged", identity.describe());
    Report::new(Outcome::Warned, headline, vec![Finding::new(Rule::NotJudged, path, problem)]).advice(advice)
}
