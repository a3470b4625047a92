//! Explains a refusal where the input does grant an SCC, but Helm's order keeps the grant from counting.

use clusterfit_policy::text::{Shown, list};
use clusterfit_policy::{Grant, Scc, User};

use crate::cluster::{ClusterObject, Fact, World, scc_names};
use crate::model::{Cure, Pod, Question, Report, Stage};

pub(crate) struct Hooks<'w> {
    world: &'w World<'w>,
    /// Every SCC that exists at some time, with its object if the input has that.
    sccs: Vec<(&'w Scc, Option<&'w ClusterObject<'w>>)>,
}

/// An SCC that a pod's account would have, and the objects behind it that are missing when the pod is created.
struct Untimely<'w> {
    scc: &'w str,
    missing: Vec<&'w ClusterObject<'w>>,
}

impl<'w> Hooks<'w> {
    /// None if the input has no hooks.
    pub fn of(world: &'w World<'w>) -> Option<Self> {
        world.inventory.incoming().find(|(_, object)| matches!(object.stage, Stage::Hook(_)))?;
        let brought = world.inventory.each_fact().filter_map(|(_, object, fact)| match fact {
            Fact::Scc(Ok(scc)) if object.stage != Stage::Existing => Some((&**scc, Some(object))),
            _ => None,
        });
        Some(Self {
            world,
            sccs: world.cluster.sccs_at(Stage::Existing).map(|scc| (scc, None)).chain(brought).collect(),
        })
    }

    /// Adds to each report that offers the pod an SCC.
    pub fn explain(&self, object: &ClusterObject<'_>, pod: &Pod, reports: &mut [Report]) {
        let offered = |report: &Report| {
            Vec::from_iter(report.cures.iter().flat_map(Cure::grants).filter_map(Grant::scc).map(str::to_owned))
        };
        for report in reports.iter_mut().filter(|report| !offered(report).is_empty()) {
            let (untimely, offered) = (self.untimely_grants(object, pod), offered(report));
            // Only an SCC that is offered is known to admit the pod.
            let curing = untimely.iter().find(|grant| offered.iter().any(|scc| scc == grant.scc));
            let Some(grant) = curing.or(untimely.first()) else { continue };
            let note = grant.note(object.stage);
            if !report.notes.contains(&note) {
                report.notes.push(note);
                // It is the least of the grants, and no better than a cure that needs none.
                let at = report.cures.iter().position(Cure::needs_admin).unwrap_or_default();
                report.cures.splice(at..at, curing.map(|grant| Cure::advice(grant.cure(object.stage))));
            }
        }
    }

    fn untimely_grants(&self, object: &ClusterObject<'_>, pod: &Pod) -> Vec<Untimely<'w>> {
        let World { inventory, cluster, .. } = self.world;
        let namespace = object.namespace.as_ref().unwrap_or(&inventory.home);
        let account = User::service_account(namespace, &pod.service_account()).authenticated();
        let is_missing =
            |grant: &&ClusterObject<'_>| object.stage.moments().any(|moment| !grant.stage.is_there_at(moment));
        let untimely = |&(scc, written): &(&'w Scc, Option<&'w ClusterObject<'w>>)| {
            let question = Question::use_scc(&account, namespace, scc.name.as_ref());
            let is_named = scc_names(scc, &account);
            let is_allowed = is_named || cluster.rbac.allows(question, object.stage);
            let rbac = if is_allowed { [None; 2] } else { cluster.rbac.granting_objects(question)? };
            let behind = rbac.into_iter().flatten().map(|position| &inventory.objects[position]).chain(written);
            let missing = Vec::from_iter(behind.filter(is_missing));
            (!missing.is_empty()).then(|| Untimely { scc: scc.name.as_ref(), missing })
        };
        self.sccs.iter().filter_map(untimely).collect()
    }
}

impl Untimely<'_> {
    fn note(&self, of_pod: Stage) -> String {
        let first = self.missing[0];
        let why = match (first.stage, of_pod) {
            (Stage::Hook(_), Stage::Hook(_)) => {
                "Helm runs the hooks of an event one at a time, by weight and then by name"
            }
            (Stage::Hook(_), _) => {
                "It is a Helm hook that either does not run at installation or is deleted afterwards"
            }
            _ => "Helm creates the release after its pre-install hooks, and deletes it before its post-delete hooks",
        };
        let (grant, scc) = (first.manifest.identity.describe(), Shown(self.scc));
        format!("{grant} would allow {scc}, but it does not exist when these pods are created. {why}.")
    }

    fn cure(&self, of_pod: Stage) -> String {
        let objects = list(self.missing.iter().map(|object| object.manifest.identity.describe()));
        let annotations = of_pod.grant_timing().annotations();
        if annotations.is_empty() {
            return format!("remove the annotation {} from {objects}", Stage::HOOK);
        }
        let annotations = Vec::from_iter(annotations.iter().map(|(key, value)| format!("{key}: \"{value}\"")));
        format!("annotate {objects} with {}, and with no delete policy", annotations.join(" and "))
    }
}
