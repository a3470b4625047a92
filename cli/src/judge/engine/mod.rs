//! Sends one manifest through the policy's engine as an admission request.

mod claims;
mod hints;
mod pods;
mod storage;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::model::object::Object;
use clusterfit_policy::model::request::{Operation, Resource};
use clusterfit_policy::settings::{Action, template_locations};
use clusterfit_policy::text::Shown;
use clusterfit_policy::{
    self as engine, Choice, Decision, Edit, Finding, Outcome, Path, Request, Rule, SccKey, Settings, User, judge,
};

use serde_json::Value;

use self::claims::Claims;
pub(crate) use self::hints::Hints;
use self::pods::kind_of;
pub(crate) use self::pods::pods_of;
use self::storage::Volumes;
use crate::cluster::{ClusterObject, Key, World};
use crate::model::{Admission, Confinement, Cure, Judged, Manifest, Options, Place, Proof, Report, Verdict, Winner};
use crate::text::yaml::Node;

/// The settings hold the action `deny`, so the reports are about the object as it is written.
const OPTIONS: clusterfit_policy::Options =
    clusterfit_policy::Options { proposes_repairs: true, ..clusterfit_policy::Options::PREDICTION };

/// Stands in for the API server, and puts each object before the engine.
pub(crate) struct Admitter<'c> {
    pub world: &'c World<'c>,
    pub options: &'c Options,
    sender: User,
    stored: HashMap<Key<'c>, &'c Manifest>,
    sccs: HashMap<&'c str, &'c Manifest>,
    claims: Claims<'c>,
}

impl<'c> Admitter<'c> {
    pub fn new(world: &'c World<'c>, options: &'c Options) -> Self {
        let manifests = world.inventory.objects.iter().map(|object| object.manifest);
        let sccs = manifests.filter(|manifest| manifest.identity.kind == "SecurityContextConstraints");
        let sccs = sccs.map(|manifest| (manifest.identity.name.as_str(), manifest)).collect();
        let (sender, claims) = (World::sender(options), Claims::new(&world.inventory, options));
        Self { world, options, sender, stored: world.inventory.stored(), sccs, claims }
    }

    pub fn with_sender(self, sender: User) -> Self {
        Self { sender, ..self }
    }

    /// `json` stands for the object: with a cure, or with the pods of a custom resource put together.
    /// None if it has no pods, no owners and no findings.
    pub fn judge<'m>(&self, object: &ClusterObject<'m>, json: &Arc<str>, hints: &Hints) -> Result<Option<Judged<'m>>> {
        let request = self.request(object, json)?;
        let mut settings = hints.applied_to(&self.world.settings);
        let has_pods = request.kind.is_pod() || !template_locations(&request.kind, &settings.pods).is_empty();
        let options = clusterfit_policy::Options { knows_every_kind: self.options.served_kinds.is_some(), ..OPTIONS };
        let mut judged = Judged::admitted(object.manifest, object.namespace.clone());
        judged.pods = pods_of(object.manifest, json, &settings.pods);
        let stored = self.stored.get(&object.key()).map(|stored| pods_of(stored, &stored.json, &settings.pods));
        for pod in &mut judged.pods {
            pod.storage = Volumes { object, pod, stored: stored.as_deref(), claims: &self.claims }.storage();
            pod.has_unread_image = hints.with_unread_image.contains(&pod.spec);
        }
        let hazards = Vec::from_iter(judged.pods.iter().filter_map(|pod| Some((pod.spec.clone(), pod.hazard()?))));
        let decide = |settings: &Settings| {
            judge(&request, settings, &self.world.cluster.at(object.stage, json, &hazards), &options).map_err(|error| {
                let within_object = error.path().steps().iter().skip(1).cloned().collect();
                object.manifest.error(&error.moved_to(within_object))
            })
        };
        if has_pods && self.world.skips_scc(object, self.options) {
            let Settings { pods, owners, .. } = settings.to_mut();
            (pods.action, owners.action) = (Action::Deny, Action::Ignore);
            let note = skipped_note(&request, decide(&settings)?.is_refused());
            let Settings { pods, owners, .. } = settings.to_mut();
            (pods.action, owners.action) = (Action::Ignore, Action::Deny);
            take(&mut judged, decide(&settings)?);
            judged.reports.push(note);
        } else {
            take(&mut judged, decide(&settings)?);
        }
        judged.reports.iter_mut().flat_map(|report| &mut report.cures).for_each(|cure| {
            self.locate_scc(cure);
            doubt_if_unwritten(cure, object.manifest);
        });
        let is_built_in = !object.manifest.identity.group().contains('.');
        if has_pods && is_built_in && judged.pods.is_empty() && judged.reports.is_empty() {
            judged.reports.push(without_template(&request));
        }
        let has_owners = !request.object.metadata.owner_references.is_empty();
        Ok((has_pods || has_owners || !judged.reports.is_empty()).then_some(judged))
    }

    /// Whether the cluster has it already, and lets nobody change its pods.
    pub fn is_frozen(&self, object: &ClusterObject<'_>) -> bool {
        let identity = &object.manifest.identity;
        (identity.is("", "Pod") || identity.is("batch", "Job")) && self.stored.contains_key(&object.key())
    }

    /// Points at the line of an SCC that a cure would change.
    fn locate_scc(&self, cure: &mut Cure) {
        if let Some(engine::Cure::WidenScc { line: SccKey { scc, key }, .. }) = cure.of_admission()
            && let Some(manifest) = self.sccs.get(scc.as_str())
        {
            let (source, span) = (manifest.document.source.clone(), manifest.locate(&Path::of(&[key])));
            cure.place = Some(Box::new(Place { source, span }));
        }
    }

    fn request<'r>(&self, object: &ClusterObject<'r>, json: &'r str) -> Result<Request<'r>>
    where
        'c: 'r,
    {
        let (manifest, identity) = (object.manifest, &object.manifest.identity);
        let kind = kind_of(manifest);
        let read = |manifest: &'r Manifest| {
            Object::parse(&manifest.json, kind.is_pod()).map_err(|error| manifest.error(&error))
        };
        let mut sent = Object::parse(json, kind.is_pod()).map_err(|error| manifest.error(&error))?;
        let mut old_object = self.stored.get(&object.key()).copied().map(read).transpose()?;
        let mut subresource = "";
        if let (Some(old), true) = (&old_object, kind.is_pod()) {
            let debuggers =
                |object: &Object<'_>| object.pod_spec.as_ref().map_or(0, |spec| spec.ephemeral_containers.len());
            if debuggers(&sent) > debuggers(old) {
                subresource = "ephemeralcontainers";
            } else if old.raw.members().get("spec") != sent.raw.members().get("spec") {
                // A Pod's spec cannot change, so this one replaces the stored one.
                old_object = None;
            }
        }
        // Applying a manifest keeps the owners that it does not mention.
        if let Some(old) =
            old_object.as_ref().filter(|_| manifest.node().at(&Path::of(&["metadata", "ownerReferences"])).is_none())
        {
            sent.metadata.owner_references.clone_from(&old.metadata.owner_references);
        }
        let namespace = if kind.is_namespace() { Some(identity.name.clone()) } else { object.namespace.clone() };
        Ok(Request {
            uid: "".into(),
            operation: if old_object.is_some() { Operation::Update } else { Operation::Create },
            resource: Resource {
                group: kind.group.clone(),
                plural: self.world.inventory.resource(&kind.group, &kind.kind).plural.into(),
            },
            kind,
            subresource: subresource.into(),
            namespace: namespace.unwrap_or_default().into(),
            name: identity.name.as_str().into(),
            user: self.sender.clone(),
            object: sent,
            old_object,
        })
    }
}

fn take(judged: &mut Judged<'_>, decision: Decision) {
    if decision.is_refused() {
        judged.verdict = if decision.is_repairable { Verdict::Repairable } else { Verdict::Refused };
    }
    let winner = |Choice { profile, reason, spec, defaults, is_range_known }| {
        let confinement = Arc::new(Confinement { profile, defaults, is_range_known });
        (spec, Winner { confinement, reason })
    };
    let winners = Vec::from_iter(decision.choices.into_iter().map(winner));
    judged.repairs = decision.proposed_repairs;
    for pod in &mut judged.pods {
        pod.repairs = judged.repairs.iter().filter(|edit| pod.holds(&edit.path)).cloned().collect();
        pod.admission = match winners.iter().find(|(spec, _)| *spec == pod.spec) {
            Some((_, winner)) => Admission::Under(winner.confinement.clone()),
            None if judged.verdict == Verdict::Refused => Admission::Refused,
            None => Admission::Unconfined,
        };
    }
    // The API server has admitted a pod that only the kubelet refuses.
    let refusals = decision.reports.iter().filter(|report| report.outcome == Outcome::Refused);
    let is_stopped_by_node =
        refusals.flat_map(|report| &report.findings).all(|finding| finding.rule == Rule::WontStart);
    let first = winners.into_iter().next().map(|(_, winner)| winner);
    judged.choice = first.filter(|_| judged.verdict != Verdict::Refused || is_stopped_by_node);
    judged.reports = decision.reports.into_iter().map(|report| adopted(report, &judged.repairs)).collect();
}

/// A bundle's own annotations prevail over those of its pods, and a Template may hold a field in a parameter.
fn doubt_if_unwritten(cure: &mut Cure, manifest: &Manifest) {
    if !manifest.inner_path().steps().is_empty() {
        let derived: Value = serde_json::from_str(&manifest.json).unwrap_or_default();
        let is_written = |node: &Node, path: &Path| {
            node.at(path).is_some_and(|own| Some(&own.to_value()) == derived.pointer(&path.pointer()))
        };
        if !manifest.with_node(|node| cure.all_edits().iter().all(|edit| is_written(node, &edit.path))) {
            cure.proof = Proof::None;
        }
    }
}

/// The repair that `fix` makes is the best cure, whichever kind the flags have chosen.
fn adopted(report: engine::Report, repairs: &[Edit]) -> Report {
    let engine::Report { outcome, headline, findings, unlisted, notes, mut cures } = report;
    let is_made = |cure: &engine::Cure| {
        !cure.edits().is_empty() && cure.grants().is_empty() && cure.edits().iter().all(|edit| repairs.contains(edit))
    };
    cures.sort_by_key(|cure| !is_made(cure));
    Report { outcome, headline, findings, unlisted, notes, cures: cures.into_iter().map(Cure::from).collect() }
}

fn without_template(request: &Request<'_>) -> Report {
    let finding = Finding::new(Rule::NotJudged, Path::default(), "it has no pod template");
    let report = Report::new(Outcome::Warned, format!("{} could not be judged", request.describe()), vec![finding]);
    report.advice(
        "check the spelling and the indentation of its spec; if it is a patch, check the kustomization that uses it",
    )
}

fn skipped_note(request: &Request<'_>, is_refused_elsewhere: bool) -> Report {
    let elsewhere = if is_refused_elsewhere { "; in an ordinary namespace these pods would be refused" } else { "" };
    let problem = format!("is {}, where OpenShift skips SCC admission{elsewhere}", Shown(&request.namespace));
    let finding = Finding::new(Rule::SccSkipped, Path::of(&["metadata", "namespace"]), problem);
    Report::new(Outcome::Noted, format!("{} is not judged by any SCC", request.describe()), vec![finding])
}
