//! Grants as cures that can be pasted.

use std::collections::BTreeMap;

use anyhow::Result;
use clusterfit_policy::Grant;
use clusterfit_policy::model::grant::RBAC_GROUP;

use super::answer::Offer;
use super::shell::Shell;
use crate::cluster::live::Cluster;
use crate::model::Input;

/// `existing` holds the cluster's bindings.
pub fn offer(cluster: &Cluster, shell: &Shell, existing: &Input, summary: &str, grants: &[Grant]) -> Result<Offer> {
    let mut roles: BTreeMap<_, Vec<&Grant>> = BTreeMap::new();
    for grant in grants {
        roles.entry((&grant.subject, &grant.permission.namespace)).or_default().push(grant);
    }
    let yaml: String = roles.values().map(|grants| Grant::joint_manifests(grants)).collect();
    Ok(Offer { needs_admin: !may_grant(cluster, grants)?, ..Offer::new(summary, shell.grant(grants, &yaml, existing)) })
}

/// Whether the person logged in may bind roles, and holds all that these grants give, as they must to hand it on.
pub fn may_grant(cluster: &Cluster, grants: &[Grant]) -> Result<bool> {
    for Grant { permission, names, .. } in grants {
        let (namespace, name) =
            (permission.namespace.as_deref().unwrap_or_default(), names.first().map_or("", String::as_str));
        let (verb, resource) = (permission.verb.as_str(), permission.rule_resource());
        let bindings = if namespace.is_empty() { "clusterrolebindings" } else { "rolebindings" };
        if !cluster.reviewer.may(verb, &permission.group, &resource, namespace, name)?
            || !cluster.reviewer.may("create", RBAC_GROUP, bindings, namespace, "")?
        {
            return Ok(false);
        }
    }
    Ok(true)
}
