//! The workloads, pods and warnings in the scope, from one paged list of each kind.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use clusterfit_policy::text::list;
use k8s_openapi::api::core::v1::{Event, ObjectReference, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::de::DeserializeOwned;

use super::pod::PodState;
use super::query::Scope;
use super::refusal::Refusal;
use super::workload::{KINDS, Kind, Workload};
use crate::cluster::live::Cluster;
use crate::model::WithMetadata;
use crate::tools::api_server::{Detail, Failure, Reason, Resource};

/// A workload that no other one controls, with what it runs now.
pub struct Family {
    pub head: Workload,
    /// The ReplicaSet or Job that makes its current pods, unless it makes them itself.
    pub current: Option<Workload>,
    /// Without those that are being deleted.
    pub pods: Vec<PodState>,
    /// The latest event in which a controller has failed to create a pod, with its time.
    pub failed_create: Option<(Option<Time>, String)>,
    /// The reasons and messages of the warnings on each pod that is in trouble, by its UID.
    pub pod_warnings: HashMap<String, Vec<(String, String)>>,
}

impl Family {
    pub fn maker(&self) -> &Workload {
        self.current.as_ref().unwrap_or(&self.head)
    }

    /// Whether the UID is its own, or that of its current ReplicaSet, Job or pods.
    pub fn is_or_runs(&self, uid: Option<&str>) -> bool {
        let mut own = [&self.head.uid, &self.maker().uid].into_iter().chain(self.pods.iter().map(|pod| &pod.uid));
        own.any(|own| Some(&**own) == uid)
    }
}

pub enum Medium {
    Event,
    Status,
}

/// A refusal that a controller has reported on an object.
pub struct Warning {
    pub about: ObjectReference,
    pub medium: Medium,
    pub reporter: String,
    pub refusal: Refusal,
    pub message: String,
}

pub struct Survey {
    pub families: Vec<Family>,
    pub warnings: Vec<Warning>,
    /// By namespace and name. None if they may not be listed.
    pub accounts: Option<HashSet<(String, String)>>,
}

struct Lister<'l> {
    cluster: &'l Cluster,
    scope: &'l Scope,
    unread: Vec<(String, Failure)>,
}

impl Lister<'_> {
    /// Whether the list could be read.
    fn list<T: DeserializeOwned>(
        &mut self,
        resource: &Resource,
        detail: Detail,
        fields: &str,
        visit: impl FnMut(T),
    ) -> Result<bool> {
        match self.cluster.api.list(&resource.collection(self.scope.namespace.as_deref()), detail, fields, visit) {
            Ok(()) => return Ok(true),
            Err(failure) if matches!(failure.reason, Reason::TimedOut | Reason::Broken) => bail!(failure),
            Err(failure) => self.unread.push((resource.plural.clone(), failure)),
        }
        Ok(false)
    }
}

impl Survey {
    pub fn take(cluster: &Cluster, scope: &Scope, unchecked: &mut Vec<String>) -> Result<Self> {
        let mut lister = Lister { cluster, scope, unread: Vec::new() };
        let mut workloads = Vec::new();
        let mut has_read_any = false;
        // Such a workload neither owns one of a stale group, nor belongs to one.
        let is_about_kubernetes_own = scope.object.as_ref().is_some_and(|(object, _)| {
            cluster.kinds.named(&object.resource).is_some_and(|it| ["apps", "batch"].contains(&it.group.as_str()))
        });
        for (kind, group, name) in KINDS {
            let resource = match cluster.kinds.find(group, name) {
                Ok(Some(resource)) => resource,
                Err(failure) if !is_about_kubernetes_own => {
                    unchecked.push(format!("The {name}s could not be listed: {failure}"));
                    continue;
                }
                _ => continue,
            };
            has_read_any |=
                lister.list(resource, Detail::Whole, "", |it| workloads.push(Workload::new(kind, resource, it)))?;
        }
        let mut families = Families::new(workloads, scope.uid());
        let pods = cluster.core("Pod")?;
        has_read_any |= lister.list(pods, Detail::Whole, "", |pod| families.add_pod(pods, pod))?;
        if let Some((_, failure)) = lister.unread.last().filter(|_| !has_read_any && scope.object.is_none()) {
            let hint = if scope.namespace.is_none() { "; name a namespace of yours with -n" } else { "" };
            bail!("cannot read {scope}: {failure}{hint}");
        }

        let mut warnings = Vec::new();
        lister.list(cluster.core("Event")?, Detail::Whole, "type=Warning", |event| {
            warnings.extend(families.add_event(event))
        })?;
        let mut accounts = HashSet::new();
        let has_accounts = lister.list(cluster.core("ServiceAccount")?, Detail::Metadata, "", |it: WithMetadata| {
            accounts.extend(it.metadata.namespace.zip(it.metadata.name));
        })?;
        if let Some((_, failure)) = lister.unread.first() {
            let kinds = list(lister.unread.iter().map(|(plural, _)| plural));
            unchecked.push(format!("The {kinds} could not be listed: {failure}"));
        }
        Ok(Self { families: families.finish(), warnings, accounts: has_accounts.then_some(accounts) })
    }
}

struct Families<'f> {
    all: Vec<Family>,
    /// The position of each workload's family, by the workload's UID.
    positions: HashMap<String, usize>,
    /// The same for each pod that is in trouble.
    troubled: HashMap<String, usize>,
    /// The UID of the one object that is asked about, and the families that it belongs to or owns.
    target: Option<&'f str>,
    related: HashSet<usize>,
}

impl<'f> Families<'f> {
    /// Each workload comes after the one that controls it.
    fn new(workloads: Vec<Workload>, target: Option<&'f str>) -> Self {
        let mut families = Self {
            all: Vec::new(),
            positions: HashMap::new(),
            troubled: HashMap::new(),
            target,
            related: HashSet::new(),
        };
        for workload in workloads {
            let parent = workload.controller().and_then(|owner| families.positions.get(&owner.uid)).copied();
            let delegates = |parent: &usize| {
                matches!(families.all[*parent].head.kind, Kind::Deployment | Kind::DeploymentConfig | Kind::CronJob)
            };
            let is_delegate = matches!(workload.kind, Kind::ReplicaSet | Kind::ReplicationController | Kind::Job);
            match parent.filter(|parent| is_delegate && delegates(parent)) {
                Some(position) => {
                    families.register(&workload, position);
                    let current = &mut families.all[position].current;
                    if current.as_ref().is_none_or(|current| current.age < workload.age) {
                        *current = Some(workload);
                    }
                }
                // Its Deployment is gone, or may not be listed.
                None if workload.json.is_empty() => {}
                None => drop(families.found(workload)),
            }
        }
        families
    }

    fn register(&mut self, workload: &Workload, position: usize) {
        self.positions.insert(workload.uid.clone(), position);
        if workload.owners.iter().map(|owner| &owner.uid).chain([&workload.uid]).any(|uid| Some(&**uid) == self.target)
        {
            self.related.insert(position);
        }
    }

    fn found(&mut self, head: Workload) -> usize {
        self.register(&head, self.all.len());
        self.all.push(Family {
            head,
            current: None,
            pods: Vec::new(),
            failed_create: None,
            pod_warnings: HashMap::new(),
        });
        self.all.len() - 1
    }

    fn add_pod(&mut self, resource: &Resource, pod: Pod) {
        let state = PodState::of(&pod);
        let is_target = Some(&*state.uid) == self.target;
        let controller = pod.metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
        let position = match controller.and_then(|owner| Some((owner, *self.positions.get(&owner.uid)?))) {
            _ if pod.metadata.deletion_timestamp.is_some() => return,
            // A pod of an earlier revision shows what has been changed since.
            Some((owner, position)) if owner.uid != self.all[position].maker().uid && !is_target => return,
            Some((_, position)) => position,
            None if state.trouble.is_none() && state.has_ended => return,
            None => self.found(Workload::of_pod(resource, pod)),
        };
        self.troubled.extend(state.trouble.as_ref().map(|_| (state.uid.clone(), position)));
        let pods = &mut self.all[position].pods;
        pods.insert(if is_target { 0 } else { pods.len() }, state);
        self.related.extend(is_target.then_some(position));
    }

    fn add_event(&mut self, event: Event) -> Option<Warning> {
        let (message, uid) = (event.message?, event.involved_object.uid.as_deref());
        let position = uid.and_then(|uid| self.positions.get(uid)).copied();
        if let Some(family) =
            position.filter(|_| event.reason.as_deref() == Some("FailedCreate")).map(|at| &mut self.all[at])
        {
            let precise = event.series.and_then(|series| series.last_observed_time).or(event.event_time);
            let time = event.last_timestamp.or(precise.map(|time| Time(time.0)));
            if uid == Some(&family.maker().uid) && family.failed_create.as_ref().is_none_or(|(last, _)| *last <= time) {
                family.failed_create = Some((time, message));
            }
            return None;
        }
        if let Some((uid, position)) = uid.and_then(|uid| self.troubled.get_key_value(uid)) {
            let warning = (event.reason.clone().unwrap_or_default(), message.clone());
            self.all[*position].pod_warnings.entry(uid.clone()).or_default().push(warning);
        }
        let is_in_scope =
            self.target.is_none() || self.target == uid || position.is_some_and(|at| self.related.contains(&at));
        let reporter =
            event.reporting_component.filter(|name| !name.is_empty()).or(event.source.and_then(|it| it.component));
        let refusal = Refusal::find(&message).filter(|_| is_in_scope)?;
        let (about, reporter) = (event.involved_object, reporter.unwrap_or_default());
        Some(Warning { about, medium: Medium::Event, reporter, refusal, message })
    }

    fn finish(self) -> Vec<Family> {
        let in_scope = self
            .all
            .into_iter()
            .enumerate()
            .filter(|(position, _)| self.target.is_none() || self.related.contains(position));
        in_scope.map(|(_, family)| family).filter(|family| !family.head.is_over).collect()
    }
}
