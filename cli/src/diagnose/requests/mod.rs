//! Requests that the API server has refused to a running program, as its log, an event or a status tells.

mod complaints;
mod made_pods;
mod modesty;
mod owners;
mod permissions;
mod rights;
mod subresources;
mod trace;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clusterfit_policy::Grant;

use self::complaints::Source;
pub use self::complaints::{Complaint, gather};
use self::made_pods::MadePod;
use self::rights::Rights;
use self::trace::Trace;
use super::answer::{Answer, Diagnosis, ObjectName};
use super::grants;
use super::refusal::Ground;
use super::shell::Shell;
use super::survey::Survey;
use crate::cluster::World;
use crate::cluster::live::Cluster;
use crate::model::{Input, Options};

/// `closed` are the namespaces that are gone or going. It returns the objects whose complaints still hold.
pub fn diagnose(
    cluster: &Cluster,
    survey: &Survey,
    complaints: &[Complaint<'_>],
    (options, closed): (&Options, &BTreeSet<String>),
    shell: &Shell,
    answer: &mut Answer,
) -> Result<BTreeSet<ObjectName>> {
    let mut held_up = BTreeSet::new();
    if complaints.is_empty() {
        return Ok(held_up);
    }
    let nothing = Input::default();
    let world = World::new(&options.existing, &nothing, options)?;
    let rights = Rights::new(cluster, &world, survey, options, closed);
    let offer = |summary: &str, grants: &[Grant]| grants::offer(cluster, shell, &options.existing, summary, grants);
    // Many complaints have one cause, such as an event on each of an operator's objects.
    let mut by_lacks: BTreeMap<_, (Vec<_>, BTreeSet<_>)> = BTreeMap::new();
    let mut by_sender: BTreeMap<_, (Vec<_>, BTreeSet<_>)> = BTreeMap::new();
    let (mut told, mut settled) = (BTreeMap::new(), BTreeMap::new());
    for complaint in complaints.iter().filter(|it| !closed.contains(it.namespace())) {
        let object = &complaint.object;
        let made_pod = || MadePod::of(&rights, survey, complaint);
        let trace = match &complaint.refusal.ground {
            Ground::Owner(error) => owners::trace(&rights, complaint, error)?,
            Ground::Subresource(member) => subresources::trace(&rights, complaint, *member)?,
            Ground::Rbac { user, needs } => permissions::of_request(&rights, complaint, user, needs)?,
            Ground::Escalation { user, needs } => permissions::of_role(&rights, complaint, user, needs)?,
            Ground::Scc { unusable, is_over_ids } => {
                made_pod()?.map_or(Ok(Trace::Moot), |pod| pod.under_sccs(unusable, *is_over_ids, offer))?
            }
            Ground::PodSecurity { level } => {
                made_pod()?.map_or(Ok(Trace::Moot), |pod| pod.under_pod_security(level))?
            }
        };
        match trace {
            Trace::Moot => continue,
            Trace::Settled(note) => {
                settled.entry(object).or_insert(format!("{object} {note}."));
                continue;
            }
            Trace::Lacks(lacks, namespace) => {
                let (complaints, namespaces) = by_lacks.entry(lacks).or_default();
                complaints.push(complaint);
                namespaces.insert(namespace);
            }
            Trace::Forbids(sender, missing) => {
                let (complaints, all) = by_sender.entry(sender).or_default();
                // The workload that sends the requests is the one to name.
                let logs = complaints.partition_point(|it: &&Complaint<'_>| matches!(it.source, Source::Log(_)));
                let is_log = matches!(complaint.source, Source::Log(_));
                complaints.insert(if is_log { logs } else { complaints.len() }, complaint);
                all.extend(missing);
            }
            Trace::Told(problem, cause, cures) => {
                let evidence = vec![complaint.evidence.clone()];
                told.entry((object, problem)).or_insert(Diagnosis {
                    evidence,
                    cures,
                    ..Diagnosis::new(object, problem, cause)
                });
            }
        }
        held_up.insert(object.clone());
    }
    answer.notes.extend(settled.into_values());
    answer.stuck.extend(told.into_values());
    for (lacks, (complaints, namespaces)) in by_lacks {
        answer.stuck.push(wording::of_lacks(&lacks, &complaints, &namespaces, offer)?);
    }
    for (sender, (complaints, missing)) in by_sender {
        answer.stuck.push(wording::of_missing(&sender, &missing, &complaints, offer)?);
    }
    Ok(held_up)
}
