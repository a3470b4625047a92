//! Sends each manifest through the engine as an admission request.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use clusterfit_policy::admission::decide;
use clusterfit_policy::decision::{Choice, Decision, Finding, Outcome, Report};
use clusterfit_policy::json::{Edit, Path, ReadError};
use clusterfit_policy::object::Object;
use clusterfit_policy::pods::{skips_scc, template_locations};
use clusterfit_policy::request::{AUTHENTICATED, Kind, Operation, Origin, Request, Resource, User};
use clusterfit_policy::rule::Rule;
use clusterfit_policy::settings::{Action, Settings};
use clusterfit_policy::text::Shown;
use serde::Serialize;

use crate::input::{Input, Manifest, Stage};
use crate::lints::{self, OwnerName};
use crate::offline::{OfflineCluster, Placed, Placement};
use crate::settings::for_prediction;

/// Sends the objects unless `--as` names someone. No binding is expected to name this user.
pub const INSTALLER: &str = "clusterfit:installer";

/// Everything but the manifests that decides the answer.
#[derive(Default)]
pub struct Options {
    pub settings: Settings,
    pub namespace: Option<String>,
    pub user: Option<String>,
    pub groups: Vec<String>,
    pub existing: Input,
    pub owners: Vec<OwnerName>,
    pub baseline: Option<Input>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Admitted,
    Repairable,
    Refused,
}

pub struct Judged<'m> {
    pub manifest: &'m Manifest,
    pub namespace: Option<String>,
    pub verdict: Verdict,
    /// The profile that admits the pod, after the repair if it needs one.
    pub choice: Option<Choice>,
    /// What is wrong with the object as it is written.
    pub reports: Vec<Report>,
    pub repairs: Vec<Edit>,
}

impl<'m> Judged<'m> {
    fn admitted(placed: &Placed<'m>) -> Self {
        let (manifest, namespace) = (placed.manifest, placed.namespace.clone());
        Self { manifest, namespace, verdict: Verdict::Admitted, choice: None, reports: Vec::new(), repairs: Vec::new() }
    }
}

/// The objects that have pods, owners or findings, in the order of the input.
pub fn check<'m>(input: &'m Input, options: &'m Options) -> Result<Vec<Judged<'m>>> {
    let world = World::new(&options.existing, input, options)?;
    let mut checker = Checker::new(&world, options);
    let mut judged = BTreeMap::new();
    for (position, placed) in world.placement.incoming() {
        judged.extend(checker.judge(placed)?.map(|object| (position, object)));
    }
    for (position, report) in lints::run(&world, options, &judged)? {
        let object = judged.entry(position).or_insert_with(|| Judged::admitted(&world.placement.objects[position]));
        if report.outcome == Outcome::Refused {
            object.verdict = Verdict::Refused;
        }
        object.reports.push(report);
    }
    Ok(judged.into_values().collect())
}

/// The cluster as it is once the input is installed.
pub(crate) struct World<'m> {
    pub placement: Placement<'m>,
    pub cluster: OfflineCluster,
    pub settings: Settings,
}

impl<'m> World<'m> {
    pub fn new(existing: &'m Input, input: &'m Input, options: &Options) -> Result<Self> {
        let placement = Placement::new(existing, input, options.namespace.as_deref(), &options.settings.owners.kinds)?;
        Ok(Self {
            cluster: OfflineCluster::new(&placement)?,
            placement,
            settings: for_prediction(options.settings.clone()),
        })
    }
}

pub(crate) fn kind_of(manifest: &Manifest) -> Kind<'_> {
    Kind { group: manifest.identity.group().into(), kind: manifest.identity.kind.as_str().into() }
}

/// The group, kind, namespace and name.
type Key<'k> = (&'k str, &'k str, Option<&'k str>, &'k str);

fn key<'k>(placed: &'k Placed<'_>) -> Key<'k> {
    let identity = &placed.manifest.identity;
    (identity.group(), &identity.kind, placed.namespace.as_deref(), &identity.name)
}

struct Checker<'c> {
    world: &'c World<'c>,
    options: &'c Options,
    /// The world's settings, with the actions of the moment.
    settings: Settings,
    sender: User,
    stored: HashMap<Key<'c>, &'c Manifest>,
}

impl<'c> Checker<'c> {
    fn new(world: &'c World<'c>, options: &'c Options) -> Self {
        let mut sender =
            User { name: options.user.clone().unwrap_or(INSTALLER.into()), groups: options.groups.clone() };
        let implied =
            sender.as_service_account().map(|(namespace, name)| User::service_account(namespace, name).groups);
        sender.groups.extend(implied.into_iter().flatten().chain([AUTHENTICATED.to_owned()]));
        let existing = world.placement.objects.iter().filter(|placed| placed.stage == Stage::Existing);
        let stored = existing.map(|placed| (key(placed), placed.manifest)).collect();
        Self { world, options, settings: world.settings.clone(), sender, stored }
    }

    fn judge<'m>(&mut self, placed: &Placed<'m>) -> Result<Option<Judged<'m>>> {
        let request = self.request(placed)?;
        let has_pods = request.kind.is_pod() || !template_locations(&request.kind, &self.settings.pods).is_empty();
        let is_skipped = has_pods && self.skips_scc(placed);
        let for_pods = |action| if is_skipped { Action::Ignore } else { action };

        let mut judged = Judged::admitted(placed);
        let mut decision = self.decide(placed, &request, for_pods(Action::Deny), Action::Deny)?;
        if !decision.reports.is_empty() {
            let repaired = self.decide(placed, &request, for_pods(Action::Repair), Action::Repair)?;
            judged.repairs = repaired.repairs().cloned().collect();
            if decision.is_refused() {
                let is_repairable = !repaired.is_refused() && !judged.repairs.is_empty();
                judged.verdict = if is_repairable { Verdict::Repairable } else { Verdict::Refused };
                decision.choices = if is_repairable { repaired.choices } else { Vec::new() };
            }
        }
        judged.choice = decision.choices.into_iter().next();
        judged.reports = decision.reports;
        if is_skipped {
            let elsewhere = self.decide(placed, &request, Action::Deny, Action::Ignore)?;
            judged.reports.push(skipped_note(&request, elsewhere.is_refused()));
        }
        let has_owners = !request.object.metadata.owner_references.is_empty();
        Ok((has_pods || has_owners || !judged.reports.is_empty()).then_some(judged))
    }

    fn decide(&mut self, placed: &Placed<'_>, request: &Request<'_>, pods: Action, owners: Action) -> Result<Decision> {
        (self.settings.pods.action, self.settings.owners.action) = (pods, owners);
        decide(request, &self.settings, &self.world.cluster.at(placed.stage)).map_err(|error| {
            let within_object = error.path().steps().iter().skip(1).cloned().collect();
            placed.manifest.error(&ReadError::at(within_object, error.problem()))
        })
    }

    /// Only a namespace that someone chose can be a special one. `helm template` says `default` for none.
    fn skips_scc(&self, placed: &Placed<'_>) -> bool {
        let is_chosen = self.options.namespace.is_some()
            || placed
                .manifest
                .identity
                .namespace
                .as_ref()
                .is_some_and(|name| name != "default" || !placed.manifest.is_from_helm());
        is_chosen && placed.namespace.as_ref().is_some_and(|name| skips_scc(&self.world.cluster.namespace(name)))
    }

    fn request<'r>(&self, placed: &Placed<'r>) -> Result<Request<'r>>
    where
        'c: 'r,
    {
        let (manifest, identity) = (placed.manifest, &placed.manifest.identity);
        let kind = kind_of(manifest);
        let read = |manifest: &'r Manifest| {
            Object::parse(&manifest.json, kind.is_pod()).map_err(|error| manifest.error(&error))
        };
        let mut object = read(manifest)?;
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
                plural: self.world.placement.resource(&kind.group, &kind.kind).plural.into(),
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
