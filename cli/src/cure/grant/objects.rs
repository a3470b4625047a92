//! A grant as Kubernetes objects.

use std::collections::BTreeMap;

use clusterfit_policy::model::grant::RBAC_GROUP;
use clusterfit_policy::{Grant, Scc, Subject};
use k8s_openapi::api::rbac::v1 as rbac;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Serialize;

use crate::text::to_json;

pub(super) type Annotations = Option<BTreeMap<String, String>>;

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Object {
    Role(rbac::Role),
    ClusterRole(rbac::ClusterRole),
    RoleBinding(rbac::RoleBinding),
    ClusterRoleBinding(rbac::ClusterRoleBinding),
    /// `k8s-openapi` has no type for an SCC.
    Scc(serde_json::Value),
}

pub(super) fn scc(scc: &Scc, annotations: Annotations) -> Object {
    let metadata = ObjectMeta { name: Some(scc.name.as_ref().to_owned()), annotations, ..ObjectMeta::default() };
    let mut object = serde_json::json!({
        "apiVersion": "security.openshift.io/v1",
        "kind": "SecurityContextConstraints",
        "metadata": metadata,
    });
    for (key, value) in scc.fields() {
        object[key] = to_json(&value);
    }
    Object::Scc(object)
}

/// The role, unless OpenShift has one for this, and its binding.
pub(super) fn rbac(grant: &Grant, annotations: Annotations) -> Vec<Object> {
    let (name, namespace) = (grant.object_name(), grant.permission.namespace.clone());
    let is_namespaced = namespace.is_some();
    let metadata = ObjectMeta { name: Some(name.clone()), namespace, annotations, ..ObjectMeta::default() };
    let rules = Some(vec![rule(grant)]);
    let (role, kind, name) = match grant.stock_role() {
        Some(stock) => (None, "ClusterRole", stock),
        None if is_namespaced => (Some(Object::Role(rbac::Role { metadata: metadata.clone(), rules })), "Role", name),
        None => {
            let role = rbac::ClusterRole { metadata: metadata.clone(), rules, aggregation_rule: None };
            (Some(Object::ClusterRole(role)), "ClusterRole", name)
        }
    };
    let role_ref = rbac::RoleRef { api_group: RBAC_GROUP.to_owned(), kind: kind.to_owned(), name };
    let subjects = Some(vec![subject(&grant.subject)]);
    let binding = if is_namespaced {
        Object::RoleBinding(rbac::RoleBinding { metadata, role_ref, subjects })
    } else {
        Object::ClusterRoleBinding(rbac::ClusterRoleBinding { metadata, role_ref, subjects })
    };
    role.into_iter().chain([binding]).collect()
}

fn rule(Grant { permission, names, .. }: &Grant) -> rbac::PolicyRule {
    rbac::PolicyRule {
        api_groups: Some(vec![permission.group.clone()]),
        resources: Some(vec![permission.rule_resource()]),
        resource_names: (!names.is_empty()).then(|| names.iter().cloned().collect()),
        verbs: vec![permission.verb.to_string()],
        non_resource_urls: None,
    }
}

fn subject(subject: &Subject) -> rbac::Subject {
    let (kind, api_group, namespace) = match subject {
        Subject::User(_) => ("User", Some(RBAC_GROUP.to_owned()), None),
        Subject::ServiceAccount { namespace, .. } => ("ServiceAccount", None, Some(namespace.clone())),
    };
    rbac::Subject { kind: kind.to_owned(), name: subject.name().to_owned(), api_group, namespace }
}
