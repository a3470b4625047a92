//! The ends of a bounded number of logs: the named workload's first, then crashed containers', controllers' and the rest.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use clusterfit_policy::model::grant::RBAC_GROUP;
use clusterfit_policy::text::list;
use k8s_openapi::api::rbac::v1::{RoleRef, Subject};
use serde::Deserialize;

use super::answer::Answer;
use super::pod::PodState;
use super::query::{Scope, is_the_platforms};
use super::refusal::{Ground, Refusal};
use super::survey::{Family, Survey};
use super::workload::Kind;
use crate::cluster::live::Cluster;
use crate::model::WithMetadata;
use crate::text::denials::{is_by_the_kernel, may_end_it};
use crate::tools::api_server::{Detail, Reason, if_visible};

const CONTROLLER_WORDS: [&str; 3] = ["operator", "controller", "manager"];
/// After this many logs have timed out, the nodes are taken to be out of reach.
const MAX_TIMEOUTS: usize = 3;
/// Of a controller's replicas only the leader logs its work.
const PODS_OF_A_CONTROLLER: usize = 3;
/// Each costs requests to the server.
const REFUSALS_OF_A_LOG: usize = 20;

/// What matters in one container's log.
pub struct Excerpts {
    pub pod: String,
    pub container: String,
    pub denial: Option<String>,
    pub last_line: Option<String>,
    /// The last line with each refusal.
    pub refusals: Vec<(Refusal, String)>,
}

/// By the position of the family in the survey.
pub type Logs = HashMap<usize, Vec<Excerpts>>;

/// The pod that shows best what is wrong with the family.
pub fn troubled(family: &Family) -> Option<&PodState> {
    // Any other controller has replaced a pod that has ended.
    let keeps_ended = matches!(family.maker().kind, Kind::Job | Kind::Pod);
    let mut current = family.pods.iter().filter(|pod| keeps_ended || !pod.has_ended);
    let with_container = current.clone().find(|pod| pod.trouble.as_ref().is_some_and(|it| !it.container.is_empty()));
    with_container.or_else(|| current.find(|pod| pod.trouble.is_some()))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Crashed,
    NamedLikeAController,
    HasRights,
    Running,
    OfThePlatform,
}

struct Wanted<'s> {
    urgency: Urgency,
    /// Whether its pod is in trouble or may be a controller, so that the answer is no pass without it.
    is_needed: bool,
    family: usize,
    pod: &'s str,
    container: &'s str,
    of_last_run: bool,
}

pub fn read(cluster: &Cluster, scope: &Scope, survey: &Survey, most: usize, answer: &mut Answer) -> Result<Logs> {
    let has_running = survey.families.iter().flat_map(|family| &family.pods).any(|pod| !pod.running.is_empty());
    let with_rights = if has_running { accounts_with_rights(cluster, scope)? } else { None };
    let families = survey.families.iter().enumerate();
    let mut wanted =
        Vec::from_iter(families.flat_map(|(position, family)| wanted(position, family, with_rights.as_ref())));
    wanted.sort_by_key(|it| {
        let is_named = survey.families[it.family].is_or_runs(scope.uid());
        (!is_named, it.urgency == Urgency::OfThePlatform, !it.is_needed, it.urgency)
    });
    if wanted.len() > most {
        let (count, unread) = (wanted.len(), wanted.split_off(most));
        // The platform's own controllers are always too many, and are not the user's to cure.
        let is_gap = unread.iter().any(|it| it.is_needed && it.urgency != Urgency::OfThePlatform);
        let unread = list(BTreeSet::from_iter(unread.iter().map(|it| &survey.families[it.family].head.name)));
        let sentences = if is_gap { &mut answer.unchecked } else { &mut answer.notes };
        sentences.push(format!(
            "Only {most} of {count} logs were read, and not those of {unread}. Ask about less, or raise --max-logs."
        ));
    }

    let timeouts = AtomicUsize::new(0);
    let results = cluster.api.each(&wanted, |wanted @ Wanted { family, pod, container, of_last_run, .. }| {
        if timeouts.load(Ordering::Relaxed) >= MAX_TIMEOUTS {
            return Ok(None);
        }
        let namespace = survey.families[*family].head.name.namespace.as_deref().unwrap_or_default();
        match cluster.api.log(namespace, pod, container, *of_last_run) {
            Err(failure) if failure.reason == Reason::Broken => Err(failure),
            log => {
                timeouts
                    .fetch_add(log.as_ref().is_err_and(|it| it.reason == Reason::TimedOut).into(), Ordering::Relaxed);
                Ok(Some(log.map(|log| excerpts(wanted, &log))))
            }
        }
    })?;
    let (mut logs, mut failures) = (Logs::new(), Vec::new());
    for (wanted, result) in wanted.iter().zip(results) {
        match result {
            Some(Ok(excerpts)) => logs.entry(wanted.family).or_default().push(excerpts),
            // The pod has gone since it was listed.
            Some(Err(failure)) if failure.reason == Reason::Missing => {}
            failed => failures.push((wanted, failed.and_then(Result::err))),
        }
    }
    if let Some(first) = failures.iter().find_map(|(_, failure)| failure.as_ref()) {
        let is_gap = failures.iter().any(|(wanted, _)| wanted.is_needed);
        let sentences = if is_gap { &mut answer.unchecked } else { &mut answer.notes };
        sentences.push(format!("{} of {} logs could not be read: {first}", failures.len(), wanted.len()));
    }
    Ok(logs)
}

fn wanted<'s>(position: usize, family: &'s Family, with_rights: Option<&Accounts>) -> Vec<Wanted<'s>> {
    let crashed = troubled(family).and_then(|pod| Some((pod, pod.trouble.as_ref()?, pod.trouble.as_ref()?.exit?)));
    if let Some((pod, trouble, exit)) = crashed {
        let (pod, container, of_last_run) = (&pod.name, &trouble.container, exit.is_of_last_run);
        return vec![Wanted {
            urgency: Urgency::Crashed,
            is_needed: true,
            family: position,
            pod,
            container,
            of_last_run,
        }];
    }
    let (name, account) = (&family.head.name, &family.head.account);
    let namespace = name.namespace.clone().unwrap_or_default();
    let has_rights = with_rights.is_none_or(|accounts| accounts.contains(&(namespace.clone(), account.clone())));
    let urgency = || match CONTROLLER_WORDS.iter().any(|word| name.name.contains(word) || account.contains(word)) {
        _ if is_the_platforms(&namespace) => Urgency::OfThePlatform,
        true => Urgency::NamedLikeAController,
        false if has_rights => Urgency::HasRights,
        false => Urgency::Running,
    };
    let pods = family.pods.iter().filter(|pod| !pod.running.is_empty());
    let pods = pods.take(if urgency() == Urgency::NamedLikeAController { PODS_OF_A_CONTROLLER } else { 1 });
    let containers = pods.flat_map(|pod| pod.running.iter().map(move |(container, _)| (pod, container)));
    containers
        .map(|(pod, container)| Wanted {
            urgency: urgency(),
            is_needed: pod.trouble.is_some() || (has_rights && pod.has_token),
            family: position,
            pod: &pod.name,
            container,
            of_last_run: false,
        })
        .collect()
}

/// By namespace and name.
type Accounts = HashSet<(String, String)>;

/// The service accounts that have a role with which they may create things. None if that cannot be seen.
fn accounts_with_rights(cluster: &Cluster, scope: &Scope) -> Result<Option<Accounts>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Binding {
        #[serde(flatten)]
        object: WithMetadata,
        role_ref: RoleRef,
        subjects: Option<Vec<Subject>>,
    }
    let mut accounts = Accounts::new();
    for kind in ["ClusterRoleBinding", "RoleBinding"] {
        let Some(resource) = cluster.kinds.find(RBAC_GROUP, kind)? else { return Ok(None) };
        let add = |Binding { object, role_ref, subjects }| {
            let is_harmless = role_ref.name == "view" || role_ref.name.starts_with("system:openshift:scc:");
            for subject in subjects.into_iter().flatten().filter(|it| !is_harmless && it.kind == "ServiceAccount") {
                accounts
                    .extend(subject.namespace.or(object.metadata.namespace.clone()).map(|home| (home, subject.name)));
            }
        };
        if if_visible(cluster.api.list(&resource.collection(scope.namespace.as_deref()), Detail::Whole, "", add))?
            .is_none()
        {
            return Ok(None);
        }
    }
    Ok(Some(accounts))
}

fn excerpts(Wanted { urgency, pod, container, .. }: &Wanted<'_>, log: &str) -> Excerpts {
    let mut lines: Vec<String> = Vec::new();
    for line in log.lines().filter(|line| !line.trim().is_empty()) {
        match lines.last_mut() {
            // The server puts each rule of a refused role on a line of its own.
            Some(last) if line.trim_start().starts_with("{APIGroups:") => *last += &format!(" {}", line.trim_start()),
            _ => lines.push(line.to_owned()),
        }
    }
    // The platform's controllers pass on the refusals of everyone's workloads.
    let counts = |it: &Refusal| *urgency != Urgency::OfThePlatform || matches!(it.ground, Ground::Owner(_));
    let is_denial = |line: &str| match urgency {
        Urgency::Crashed => may_end_it(line),
        Urgency::OfThePlatform => false,
        _ => is_by_the_kernel(line),
    };
    let (mut refusals, mut denial) = (Vec::<(Refusal, String)>::new(), None);
    for line in lines.iter().rev() {
        match Refusal::find(line) {
            Some(new) => {
                let is_same = |old: &Refusal| {
                    (&old.ground, &old.child, &old.namespace) == (&new.ground, &new.child, &new.namespace)
                };
                if counts(&new) && refusals.len() < REFUSALS_OF_A_LOG && !refusals.iter().any(|(old, _)| is_same(old)) {
                    refusals.push((new, line.clone()));
                }
            }
            None => denial = denial.or_else(|| is_denial(line).then(|| line.clone())),
        }
    }
    Excerpts { pod: pod.to_string(), container: container.to_string(), denial, last_line: lines.pop(), refusals }
}
