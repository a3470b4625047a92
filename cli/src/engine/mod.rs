//! Sends one manifest through the policy's engine as an admission request.

mod pods;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::admission::decide;
use clusterfit_policy::decision::{Finding, Outcome, Report};
use clusterfit_policy::json::{Edit, Path, ReadError};
use clusterfit_policy::object::Object;
use clusterfit_policy::pods::profile::builtin;
use clusterfit_policy::pods::{ImageUser, template_locations};
use clusterfit_policy::request::{Operation, Origin, Request, Resource, User};
use clusterfit_policy::rule::Rule;
use clusterfit_policy::settings::{Action, ProfileSource, TemplateLocation};
use clusterfit_policy::text::Shown;

use self::pods::kind_of;
pub(crate) use self::pods::pods_of;
use crate::input::{Manifest, Stage};
use crate::judged::{Judged, Verdict};
use crate::offline::{ClusterObject, World};
use crate::options::Options;
use crate::pod::Admission;

/// What other steps have learnt about one object, and the engine cannot see in it.
#[derive(Clone, Default)]
pub(crate) struct Hints {
    /// Where the object keeps its pods, besides the places that the settings name.
    pub templates: Vec<TemplateLocation>,
    /// JSON to judge in place of the object's own, for a resource whose pods must be put together first.
    pub stand_in: Option<Arc<str>>,
    /// The `USER` of each image, by its reference.
    pub image_users: BTreeMap<String, ImageUser>,
    /// The images that are seen to need their UID in this object.
    pub need_own_uid: Vec<String>,
    /// Whether to try only the SCCs that everyone may use.
    pub without_grants: bool,
}

/// The group, kind, namespace and name.
type Key<'k> = (&'k str, &'k str, Option<&'k str>, &'k str);

fn key<'k>(placed: &'k ClusterObject<'_>) -> Key<'k> {
    let identity = &placed.manifest.identity;
    (identity.group(), &identity.kind, placed.namespace.as_deref(), &identity.name)
}

pub(crate) struct Engine<'c> {
    pub world: &'c World<'c>,
    options: &'c Options,
    sender: User,
    stored: HashMap<Key<'c>, &'c Manifest>,
}

impl<'c> Engine<'c> {
    pub fn new(world: &'c World<'c>, options: &'c Options) -> Self {
        let existing = world.inventory.objects.iter().filter(|placed| placed.stage == Stage::Existing);
        let stored = existing.map(|placed| (key(placed), placed.manifest)).collect();
        Self { world, options, sender: World::sender(options), stored }
    }

    /// None if the object has no pods, no owners and no findings.
    pub fn judge<'m>(&self, placed: &ClusterObject<'m>, hints: &Hints) -> Result<Option<Judged<'m>>> {
        let json = hints.stand_in.as_ref().unwrap_or(&placed.manifest.json);
        let request = self.request(placed, json)?;
        let mut settings = self.world.settings.clone();
        settings.pods.templates.extend(hints.templates.iter().cloned());
        settings.pods.images.users.extend(hints.image_users.clone());
        settings.pods.images.need_own_uid.extend(hints.need_own_uid.iter().cloned());
        if hints.without_grants {
            let common = builtin::FOR_ALL.into_iter();
            let common = common.filter(|name| builtin::in_release(name, settings.openshift_version).is_some());
            settings.pods.profiles = Some(common.map(ProfileSource::Builtin).collect());
        }
        let mut judged = Judged::admitted(placed.manifest, placed.namespace.clone());
        judged.pods = pods_of(placed.manifest, json, &settings.pods);
        let has_pods = request.kind.is_pod() || !template_locations(&request.kind, &settings.pods).is_empty();
        let is_skipped = has_pods && self.world.skips_scc(placed, self.options);
        let for_pods = |action| if is_skipped { Action::Ignore } else { action };
        let mut decide = |pods, owners| {
            (settings.pods.action, settings.owners.action) = (pods, owners);
            decide(&request, &settings, &self.world.cluster.at(placed.stage, json)).map_err(|error| {
                let within_object = error.path().steps().iter().skip(1).cloned().collect();
                placed.manifest.error(&ReadError::at(within_object, error.problem()))
            })
        };

        let mut decision = decide(for_pods(Action::Deny), Action::Deny)?;
        if !decision.reports.is_empty() {
            let repaired = decide(for_pods(Action::Repair), Action::Repair)?;
            judged.repairs = repaired.repairs().cloned().collect();
            if decision.is_refused() {
                let is_repairable = !repaired.is_refused() && !judged.repairs.is_empty();
                judged.verdict = if is_repairable { Verdict::Repairable } else { Verdict::Refused };
                decision.choices = if is_repairable { repaired.choices } else { Vec::new() };
            }
        }
        for pod in &mut judged.pods {
            let is_inside = |edit: &&Edit| {
                [&pod.spec, &pod.metadata].iter().any(|part| edit.path.steps().starts_with(part.steps()))
            };
            pod.repairs = judged.repairs.iter().filter(is_inside).cloned().collect();
            pod.admission = match decision.choices.iter().find(|choice| choice.spec == pod.spec) {
                Some(choice) => Admission::Under(choice.clone()),
                None if judged.verdict == Verdict::Refused => Admission::Refused,
                None => Admission::Unconfined,
            };
        }
        judged.choice = decision.choices.into_iter().next();
        judged.reports = decision.reports;
        if is_skipped {
            judged.reports.push(skipped_note(&request, decide(Action::Deny, Action::Ignore)?.is_refused()));
        }
        let has_owners = !request.object.metadata.owner_references.is_empty();
        Ok((has_pods || has_owners || !judged.reports.is_empty()).then_some(judged))
    }

    fn request<'r>(&self, placed: &ClusterObject<'r>, json: &'r str) -> Result<Request<'r>>
    where
        'c: 'r,
    {
        let (manifest, identity) = (placed.manifest, &placed.manifest.identity);
        let kind = kind_of(manifest);
        let read = |manifest: &'r Manifest| {
            Object::parse(&manifest.json, kind.is_pod()).map_err(|error| manifest.error(&error))
        };
        let mut object = Object::parse(json, kind.is_pod()).map_err(|error| manifest.error(&error))?;
        let mut old_object = self.stored.get(&key(placed)).copied().map(read).transpose()?;
        let mut subresource = "";
        if let (Some(old), true) = (&old_object, kind.is_pod()) {
            let debuggers =
                |object: &Object<'_>| object.pod_spec.as_ref().map_or(0, |spec| spec.ephemeral_containers.len());
            if debuggers(&object) > debuggers(old) {
                subresource = "ephemeralcontainers";
            } else if old.raw.members().get("spec") != object.raw.members().get("spec") {
                // A Pod's spec cannot change, so this one replaces the stored one.
                old_object = None;
            }
        }
        // Applying a manifest keeps the owners that it does not mention.
        if let Some(old) =
            old_object.as_ref().filter(|_| manifest.node().at(&Path::of(&["metadata", "ownerReferences"])).is_none())
        {
            object.metadata.owner_references.clone_from(&old.metadata.owner_references);
        }
        let namespace = if kind.is_namespace() { Some(identity.name.clone()) } else { placed.namespace.clone() };
        Ok(Request {
            origin: Origin::Manifest,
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
            object,
            old_object,
        })
    }
}

fn skipped_note(request: &Request<'_>, is_refused_elsewhere: bool) -> Report {
    let elsewhere = if is_refused_elsewhere { "; in an ordinary namespace these pods would be refused" } else { "" };
    let problem = format!("is {}, where OpenShift skips SCC admission{elsewhere}", Shown(&request.namespace));
    let finding = Finding::new(Rule::SccSkipped, Path::of(&["metadata", "namespace"]), problem);
    Report::new(Outcome::Warned, format!("{} is not judged by any SCC", request.describe()), vec![finding])
}
