//! What the cluster's service accounts may do, and so which of them may be behind a complaint.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, anyhow};
use clusterfit_policy::{Permission, User};

use super::complaints::{Complaint, Source};
use crate::cluster::World;
use crate::cluster::live::Cluster;
use crate::cluster::rbac::service_accounts_in;
use crate::diagnose::survey::Survey;
use crate::model::{Authority, Options, Question, Stage};
use crate::tools::api_server::Resource;

pub struct Rights<'r> {
    pub cluster: &'r Cluster,
    world: &'r World<'r>,
    /// Every service account that is bound to a role or runs a workload, but for Kubernetes' own.
    accounts: Vec<User>,
    /// The name of each account that a binding names, with the binding's namespace.
    bound: HashSet<(String, String)>,
    /// The namespaces in which nothing can be created.
    closed: &'r BTreeSet<String>,
    /// Whether all RBAC is known, also for cluster-wide questions.
    sees_all: bool,
}

/// Keeps those that the sign fits, unless it fits none.
pub fn narrow<T: Copy>(candidates: Vec<T>, sign: impl Fn(T) -> Result<bool>) -> Result<Vec<T>> {
    let fitting = keep(&candidates, sign)?;
    Ok(if fitting.is_empty() { candidates } else { fitting })
}

pub fn keep<T: Copy>(candidates: &[T], sign: impl Fn(T) -> Result<bool>) -> Result<Vec<T>> {
    candidates
        .iter()
        .filter_map(|candidate| sign(*candidate).map(|fits| fits.then_some(*candidate)).transpose())
        .collect()
}

impl<'r> Rights<'r> {
    pub fn new(
        cluster: &'r Cluster,
        world: &'r World<'r>,
        survey: &Survey,
        options: &Options,
        closed: &'r BTreeSet<String>,
    ) -> Self {
        let (mut names, mut bound) = (BTreeSet::new(), HashSet::new());
        for manifest in options.existing.manifests() {
            let home = manifest.identity.namespace.as_deref().unwrap_or_default();
            for account in service_accounts_in(manifest) {
                bound.insert((User::service_account(account.namespace_or(home), &account.name).name, home.to_owned()));
                names.insert((account.namespace_or(home).to_owned(), account.name));
            }
        }
        let sees_all = options.authority.is_none();
        let running = survey.families.iter().filter(|_| !sees_all).map(|family| &family.head);
        names.extend(running.map(|head| (head.name.namespace.clone().unwrap_or_default(), head.account.clone())));
        names.retain(|(namespace, name)| {
            namespace != "kube-system" || !(name.ends_with("-controller") || name.ends_with("-collector"))
        });
        let accounts = names.iter().map(|(namespace, name)| User::service_account(namespace, name).authenticated());
        Self { cluster, world, accounts: accounts.collect(), bound, closed, sees_all }
    }

    fn allows(&self, question: Question<'_>) -> Result<bool> {
        self.world.cluster.allows(&self.world.cluster.rbac, question, Stage::Install).map_err(|cause| anyhow!(cause))
    }

    /// With the word of the server, which may have authorizers besides RBAC. None if it may not be asked.
    pub fn allows_now(&self, question: Question<'_>) -> Result<Option<bool>> {
        if self.allows(question)? {
            return Ok(Some(true));
        }
        Ok(self.cluster.reviewer.allows(question)?.or(self.sees_all.then_some(false)))
    }

    pub fn holds(&self, user: &User, permission: &Permission) -> Result<bool> {
        let (verb, group, resource) = (permission.verb.as_str(), &permission.group, &permission.rule_resource());
        let namespace = permission.namespace.as_deref().unwrap_or_default();
        self.allows(Question { user, verb, group, resource, namespace, name: "" })
    }

    /// `suffix` is a subresource with its slash, or empty.
    pub fn may(&self, user: &User, verb: &str, resource: &Resource, suffix: &str, namespace: &str) -> Result<bool> {
        // Who may not ask cluster-wide questions gets the answer for the namespace, which includes cluster-wide rights.
        let namespace = if resource.namespaced || !self.sees_all { namespace } else { "" };
        let (group, resource) = (&resource.group, &format!("{}{suffix}", resource.plural));
        self.allows(Question { user, verb, group, resource, namespace, name: "" })
    }

    pub fn writes(&self, user: &User, resource: &Resource, suffix: &str, namespace: &str) -> Result<bool> {
        Ok(self.may(user, "update", resource, suffix, namespace)?
            || self.may(user, "patch", resource, suffix, namespace)?)
    }

    pub fn makes(&self, user: &User, resource: &Resource, namespace: &str) -> Result<bool> {
        Ok(self.may(user, "create", resource, "", namespace)? || self.writes(user, resource, "", namespace)?)
    }

    pub fn reads(&self, user: &User, resource: &Resource, namespace: &str) -> Result<bool> {
        Ok(self.may(user, "watch", resource, "", namespace)? || self.may(user, "get", resource, "", namespace)?)
    }

    /// Whether someone has given the account a role in this namespace, or cluster-wide.
    pub fn is_bound_in(&self, user: &User, namespace: &str) -> bool {
        [namespace, ""].iter().any(|scope| self.bound.contains(&(user.name.clone(), (*scope).to_owned())))
    }

    pub fn is_closed(&self, namespace: &str) -> bool {
        self.closed.contains(namespace)
    }

    /// The resource of the refused object.
    pub fn child(&self, complaint: &Complaint<'_>) -> Option<&'r Resource> {
        let name = complaint.refusal.child.as_ref()?;
        self.cluster.kinds.all().find(|resource| resource.qualified() == *name)
    }

    /// The namespace of the refused object. It is empty if it may be any.
    pub fn workplace<'c>(&self, complaint: &'c Complaint<'_>, child: &Resource) -> Result<&'c str> {
        Ok(match (&complaint.source, &complaint.refusal.namespace) {
            _ if !child.namespaced => "",
            (Source::Log(user), Some(named)) if self.makes(user, child, named)? => named,
            (Source::Log(user), _) if self.makes(user, child, "")? => "",
            _ => complaint.namespace(),
        })
    }

    /// The accounts that may have sent the refused request.
    pub fn senders<'c>(&'c self, complaint: &'c Complaint<'_>, child: Option<&Resource>) -> Result<Vec<&'c User>> {
        let (owner, reporter) = match &complaint.source {
            Source::Log(user) => return Ok(vec![user]),
            Source::Object(owner, reporter) => (owner, reporter),
        };
        let namespace = complaint.namespace();
        let is_possible = |user: &User| -> Result<bool> {
            // Whoever may do everything was never refused.
            Ok(self.reads(user, owner, namespace)?
                && child.map_or(Ok(true), |child| self.makes(user, child, namespace))?
                && !self.may(user, "*", owner, "/*", namespace)?)
        };
        let possible = keep(&Vec::from_iter(&self.accounts), is_possible)?;
        let possible = narrow(possible, |user| self.writes(user, owner, "/status", namespace))?;
        let stem = reporter.trim_end_matches("-controller");
        narrow(possible, |user| Ok(!stem.is_empty() && user.name.contains(stem)))
    }
}
