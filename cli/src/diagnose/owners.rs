//! Owner-reference errors. The API server names neither the owner nor the sender: an event shows the one, a log the
//! other, and RBAC has to tell the rest.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use clusterfit_policy::model::access::Verb;
use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use clusterfit_policy::model::kinds::split_api_version;
use clusterfit_policy::text::{Shown, list};
use clusterfit_policy::{Grant, Permission, Subject, User};

use super::answer::{Answer, Diagnosis, ObjectName, Offer, Problem, evidence};
use super::logs::Logs;
use super::owner_error::{OwnerError, Refusal, excerpt};
use super::pods::may_grant;
use super::shell::Shell;
use super::survey::Survey;
use crate::cluster::World;
use crate::cluster::live::Cluster;
use crate::cluster::rbac::service_accounts_in;
use crate::model::{Input, Options, Question, Stage};
use crate::tools::api_server::Resource;

const SHOWN_EVIDENCE: usize = 3;

pub struct Complaint<'s> {
    object: ObjectName,
    error: &'s OwnerError,
    text: &'s str,
    evidence: String,
    source: Source<'s>,
}

enum Source<'s> {
    /// A controller of this name has reported on an object of this resource, which is then the owner.
    Event(&'s Resource, &'s str),
    /// The log of a pod that runs as this service account.
    Log(User),
}

impl Complaint<'_> {
    pub fn namespace(&self) -> Option<&String> {
        self.object.namespace.as_ref()
    }
}

pub fn complaints<'s>(
    cluster: &'s Cluster,
    survey: &'s Survey,
    logs: &'s Logs,
    answer: &mut Answer,
) -> Vec<Complaint<'s>> {
    let mut complaints = Vec::new();
    for warning in &survey.warnings {
        let about = &warning.about;
        let group = split_api_version(about.api_version.as_deref().unwrap_or_default()).0;
        let found = cluster.kinds.find(group, about.kind.as_deref().unwrap_or_default());
        let unchecked =
            found.as_ref().err().map(|failure| format!("An owner-reference error was not followed up: {failure}"));
        answer.unchecked.extend(unchecked.filter(|sentence| !answer.unchecked.contains(sentence)));
        let Ok(Some(resource)) = found else { continue };
        let object =
            ObjectName::new(resource, about.namespace.clone().filter(|_| resource.namespaced), about.name.clone());
        let (error, text) = (&warning.error, &warning.message);
        let evidence = evidence(format!("an event on {object}"), &excerpt(text));
        complaints.push(Complaint {
            object,
            error,
            text,
            evidence,
            source: Source::Event(resource, &warning.reporter),
        });
    }
    for (position, family) in survey.families.iter().enumerate() {
        let (object, account) = (&family.head.name, &family.head.account);
        for log in logs.get(&position).into_iter().flatten() {
            for (error, text) in &log.owner_errors {
                let source = Source::Log(
                    User::service_account(object.namespace.as_deref().unwrap_or_default(), account).authenticated(),
                );
                let evidence = evidence(
                    format!("the log of pod {}, container {}", Shown(&log.pod), Shown(&log.container)),
                    &excerpt(text),
                );
                complaints.push(Complaint { object: object.clone(), error, text, evidence, source });
            }
        }
    }
    complaints
}

pub fn diagnose(
    cluster: &Cluster,
    survey: &Survey,
    complaints: &[Complaint<'_>],
    options: &Options,
    shell: &Shell,
    answer: &mut Answer,
) -> Result<()> {
    if complaints.is_empty() {
        return Ok(());
    }
    let nothing = Input::default();
    let world = World::new(&options.existing, &nothing, options)?;
    let rights =
        Rights { cluster, world: &world, accounts: accounts(survey, options), sees_all: options.authority.is_none() };
    // Many complaints have one cause, such as an event on each of an operator's objects.
    let mut causes: BTreeMap<Vec<Lack>, (Vec<&Complaint<'_>>, BTreeSet<&str>)> = BTreeMap::new();
    let mut untraced: BTreeMap<&ObjectName, Diagnosis> = BTreeMap::new();
    for complaint in complaints {
        match rights.trace(complaint)? {
            Trace::Lacks(lacks, namespace) => {
                let (complaints, namespaces) = causes.entry(lacks).or_default();
                complaints.push(complaint);
                namespaces.insert(namespace);
            }
            Trace::Cured(now) => {
                answer.notes.push(format!("{} has had an owner-reference error, but {now}.", complaint.object))
            }
            Trace::Untraced(cause, advice) => {
                let (evidence, cures) = (vec![complaint.evidence.clone()], vec![Offer::advice(advice)]);
                let diagnosis =
                    Diagnosis { evidence, cures, ..Diagnosis::new(&complaint.object, Problem::OwnerReference, cause) };
                untraced.entry(&complaint.object).or_insert(diagnosis);
            }
        }
    }
    answer.notes.dedup();
    answer.stuck.extend(untraced.into_values());
    for (lacks, (complaints, namespaces)) in causes {
        answer.stuck.push(diagnosis(cluster, shell, &lacks, &complaints, &namespaces)?);
    }
    Ok(())
}

/// A permission that a service account lacks, wherever that is.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Lack {
    subject: Subject,
    permission: Permission,
}

enum Trace<'c> {
    /// In this namespace, or cluster-wide if it is empty.
    Lacks(Vec<Lack>, &'c str),
    /// What has changed since.
    Cured(String),
    /// The cause as far as it is known, and what to do.
    Untraced(String, &'static str),
}

fn diagnosis(
    cluster: &Cluster,
    shell: &Shell,
    lacks: &[Lack],
    complaints: &[&Complaint<'_>],
    namespaces: &BTreeSet<&str>,
) -> Result<Diagnosis> {
    let namespace =
        namespaces.first().filter(|name| namespaces.len() == 1 && !name.is_empty()).map(|name| (*name).to_owned());
    let grants = Vec::from_iter(lacks.iter().map(|Lack { subject, permission }| Grant {
        subject: subject.clone(),
        permission: Permission { namespace: namespace.clone(), ..permission.clone() },
        names: BTreeSet::new(),
    }));
    let missing = list(grants.iter().map(|grant| format!("{} lacks {}", grant.subject, grant.permission)));
    let cause = match complaints[0].source {
        Source::Event(..) => format!("does not get its children, because {missing}"),
        Source::Log(_) => format!("cannot set owner references, because {missing}"),
    };
    let mut diagnosis = Diagnosis::new(&complaints[0].object, Problem::OwnerReference, cause);
    diagnosis.evidence.extend(complaints.iter().take(SHOWN_EVIDENCE).map(|complaint| complaint.evidence.clone()));
    diagnosis
        .evidence
        .extend((complaints.len() > SHOWN_EVIDENCE).then(|| format!("and {} more", complaints.len() - SHOWN_EVIDENCE)));
    let yaml: String = grants.iter().map(|grant| grant.manifests(&[])).collect();
    let needs_admin = !may_grant(cluster, &grants)?;
    diagnosis.cures.push(Offer { needs_admin, ..Offer::new("add the permission", shell.grant(&grants, &yaml)) });
    if grants.len() > 1 {
        diagnosis.notes.push("The evidence fits each of these, so one of the rules may be enough.".into());
    }
    diagnosis.notes.push("The rule belongs in the operator's own RBAC, so tell its maintainers.".into());
    Ok(diagnosis)
}

/// Every service account that is bound to a role or runs a workload, but for Kubernetes' own.
fn accounts(survey: &Survey, options: &Options) -> Vec<User> {
    let bound = options.existing.manifests().flat_map(|manifest| {
        let home = manifest.identity.namespace.as_deref().unwrap_or_default();
        service_accounts_in(manifest).map(move |account| (account.namespace_or(home).to_owned(), account.name))
    });
    let running = survey.families.iter().filter(|_| options.authority.is_some()).map(|family| &family.head);
    let running = running.map(|head| (head.name.namespace.clone().unwrap_or_default(), head.account.clone()));
    let all = BTreeSet::from_iter(bound.chain(running)).into_iter();
    let all = all.filter(|(namespace, name)| {
        namespace != "kube-system" || !(name.ends_with("-controller") || name.ends_with("-collector"))
    });
    all.map(|(namespace, name)| User::service_account(&namespace, &name).authenticated()).collect()
}

struct Rights<'r> {
    cluster: &'r Cluster,
    world: &'r World<'r>,
    accounts: Vec<User>,
    /// Whether all RBAC is known, also for cluster-wide questions.
    sees_all: bool,
}

/// Keeps those that the sign fits, unless it fits none.
fn narrow<T: Copy>(candidates: Vec<T>, sign: impl Fn(T) -> Result<bool>) -> Result<Vec<T>> {
    let fitting = keep(&candidates, sign)?;
    Ok(if fitting.is_empty() { candidates } else { fitting })
}

fn keep<T: Copy>(candidates: &[T], sign: impl Fn(T) -> Result<bool>) -> Result<Vec<T>> {
    candidates
        .iter()
        .filter_map(|candidate| sign(*candidate).map(|fits| fits.then_some(*candidate)).transpose())
        .collect()
}

impl Rights<'_> {
    /// `suffix` is a subresource with its slash, or empty.
    fn may(&self, user: &User, verb: &str, resource: &Resource, suffix: &str, namespace: &str) -> Result<bool> {
        // Who may not ask cluster-wide questions gets the answer for the namespace, which includes cluster-wide rights.
        let namespace = if resource.namespaced || !self.sees_all { namespace } else { "" };
        let (group, resource) = (&resource.group, &format!("{}{suffix}", resource.plural));
        let question = Question { user, verb, group, resource, namespace, name: "" };
        self.world.cluster.allows(&self.world.cluster.rbac, question, Stage::Install).map_err(|cause| anyhow!(cause))
    }

    fn writes(&self, user: &User, resource: &Resource, suffix: &str, namespace: &str) -> Result<bool> {
        Ok(self.may(user, "update", resource, suffix, namespace)?
            || self.may(user, "patch", resource, suffix, namespace)?)
    }

    fn trace<'c>(&self, complaint: &'c Complaint<'_>) -> Result<Trace<'c>> {
        let namespace = complaint.namespace().map_or("", String::as_str);
        let child =
            complaint.error.child.as_ref().and_then(|name| self.cluster.kinds.all().find(|it| it.qualified() == *name));
        if let Refusal::UnknownKind { api_version, kind } = &complaint.error.refusal {
            let (group, version) = split_api_version(api_version);
            let owner = format!("{} in {}", Shown(kind), Shown(api_version));
            return Ok(match self.cluster.kinds.find(group, kind) {
                Ok(Some(it)) if it.versions.iter().any(|served| served == version) => {
                    Trace::Cured(format!("the cluster serves {owner} now"))
                }
                Err(failure) => Trace::Untraced(
                    format!("is held up by a reference to the owner kind {owner}, and {failure}"),
                    "have a cluster admin bring that server back",
                ),
                Ok(_) => Trace::Untraced(
                    format!("is held up by a reference to the owner kind {owner}, which the cluster does not serve"),
                    "install that kind's CRD, or correct the apiVersion and kind that the operator writes",
                ),
            });
        }
        let senders = match &complaint.source {
            Source::Log(user) => vec![user],
            Source::Event(owner, reporter) => self.senders(owner, child, reporter, namespace)?,
        };
        let (verb, suffix, resources) = match (&complaint.error.refusal, &complaint.source) {
            (Refusal::Delete, _) => (Verb::Delete, "", Vec::from_iter(child)),
            (_, Source::Event(owner, _)) => (Verb::Update, "/finalizers", vec![*owner]),
            (_, Source::Log(user)) => {
                (Verb::Update, "/finalizers", self.owners(user, complaint.text, child, namespace)?)
            }
        };
        if senders.is_empty() || resources.is_empty() {
            let cause = "is held up by an owner reference that the API server refuses, and what you may read does not show whose it is";
            let advice = "have a cluster admin run `clusterfit why -A`; the operator's service account needs update on its owner's \
                          /finalizers, or delete on an object that it adopts";
            return Ok(Trace::Untraced(cause.into(), advice));
        }
        let mut lacks = Vec::new();
        let mut is_cluster_wide = false;
        for resource in &resources {
            // Of senders that cannot be told apart, the one that has the rule is taken to be the real one.
            if keep(&senders, |user| self.may(user, verb.as_str(), resource, suffix, namespace))?.is_empty() {
                let permission =
                    Permission::new(verb, &resource.group, &resource.plural, suffix.trim_start_matches('/'), "");
                lacks.extend(
                    senders.iter().map(|user| Lack { subject: Subject::of(user), permission: permission.clone() }),
                );
                // A log does not say in which namespace the operator was working.
                let may_be_elsewhere =
                    matches!(complaint.source, Source::Log(_)) && self.may(senders[0], "watch", resource, "", "")?;
                is_cluster_wide |=
                    !resource.namespaced || child.is_some_and(|child| !child.namespaced) || may_be_elsewhere;
            }
        }
        let held = list(resources.iter().map(|resource| format!("{}{suffix}", resource.plural)));
        Ok(match lacks.is_empty() {
            true => Trace::Cured(format!(
                "its controller may {verb} {held} now. If the error goes on, it is about another kind"
            )),
            false => Trace::Lacks(lacks, if is_cluster_wide { "" } else { namespace }),
        })
    }

    /// The accounts that may be behind an event on this owner.
    fn senders(
        &self,
        owner: &Resource,
        child: Option<&Resource>,
        reporter: &str,
        namespace: &str,
    ) -> Result<Vec<&User>> {
        let is_possible = |user: &User| -> Result<bool> {
            let makes = |child| {
                Ok::<_, anyhow::Error>(
                    self.may(user, "create", child, "", namespace)? || self.writes(user, child, "", namespace)?,
                )
            };
            // Whoever may do everything was never refused.
            Ok((self.may(user, "watch", owner, "", namespace)? || self.may(user, "get", owner, "", namespace)?)
                && child.map_or(Ok(true), makes)?
                && !self.may(user, "*", owner, "/*", namespace)?)
        };
        let possible = keep(&Vec::from_iter(&self.accounts), is_possible)?;
        let possible = narrow(possible, |user| self.writes(user, owner, "/status", namespace))?;
        let stem = reporter.trim_end_matches("-controller");
        narrow(possible, |user| Ok(!stem.is_empty() && user.name.contains(stem)))
    }

    /// The kinds that may be the owner in a line of this account's log: those that it names, or else those that it reconciles.
    fn owners(&self, user: &User, line: &str, child: Option<&Resource>, namespace: &str) -> Result<Vec<&Resource>> {
        let words = BTreeSet::from_iter(line.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_ascii_lowercase));
        let built_in = BTreeSet::from_iter(built_in_kinds().map(|kind| kind.group));
        let is_custom = |it: &Resource| !built_in.contains(&*it.group);
        let kinds = Vec::from_iter(self.cluster.kinds.all().filter(|it| it.is_searchable()));
        let watched = |resource| self.may(user, "watch", resource, "", namespace);

        // controller-runtime states the kind. Any other line has words such as `namespace` for other reasons.
        let stated = line
            .split_once("controllerKind")
            .and_then(|(_, rest)| rest.split(|c: char| !c.is_ascii_alphanumeric()).find(|it| !it.is_empty()));
        let by_statement = keep(&kinds, |it| Ok(Some(&*it.kind) == stated && watched(it)?))?;
        if !by_statement.is_empty() {
            return Ok(by_statement);
        }
        let others = keep(&kinds, |it| Ok(is_custom(it) && Some(it) != child))?;
        let by_name = keep(&others, |it| Ok(words.contains(&it.kind.to_ascii_lowercase()) && watched(it)?))?;
        let candidates = if by_name.is_empty() { keep(&others, watched)? } else { by_name };
        let candidates = narrow(candidates, |it| self.writes(user, it, "/status", namespace))?;
        // A cluster-scoped child can only have a cluster-scoped owner.
        narrow(candidates, |it| Ok(!it.namespaced && child.is_some_and(|child| !child.namespaced)))
    }
}
