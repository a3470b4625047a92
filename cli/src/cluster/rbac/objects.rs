//! Roles and bindings, in Kubernetes' spelling and in OpenShift's older one.

use anyhow::Result;
use clusterfit_policy::User;
use clusterfit_policy::model::grant::RBAC_GROUP;
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::rbac::v1 as api;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::Deserialize;

use super::rule::PolicyRule;
use crate::model::{Labels, Manifest, Metadata, read};

/// OpenShift stores the objects of its own group as Kubernetes' ones. Old Templates leave that group out.
pub const GROUPS: [&str; 3] = [RBAC_GROUP, "authorization.openshift.io", ""];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RoleName {
    /// None for a ClusterRole.
    pub namespace: Option<String>,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Role {
    pub rules: Vec<PolicyRule>,
    /// The ClusterRoles whose rules it collects.
    pub selectors: Vec<LabelSelector>,
    pub labels: Labels,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RoleObject {
    metadata: Metadata,
    rules: Vec<api::PolicyRule>,
    aggregation_rule: api::AggregationRule,
}

impl Role {
    pub(in crate::cluster) fn read(manifest: &Manifest) -> Result<Self> {
        let RoleObject { metadata, rules, aggregation_rule } = read(manifest)?;
        let mut rules = Vec::from_iter(rules.into_iter().map(PolicyRule::from));
        if manifest.identity.group() != RBAC_GROUP {
            let without_group = rules.iter_mut().filter(|rule| rule.groups.is_empty() && !rule.resources.is_empty());
            without_group.for_each(|rule| rule.groups.push(String::new()));
        }
        let selectors = aggregation_rule.cluster_role_selectors.filter(|_| manifest.identity.kind == "ClusterRole");
        Ok(Self { rules, selectors: selectors.unwrap_or_default(), labels: metadata.labels })
    }
}

/// Whom a binding names, by user name or group name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    ServiceAccount(String),
    User(String),
    Group(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// None if the reference is of no kind that this binding may have.
    pub role: Option<RoleName>,
    pub(in crate::cluster) subjects: Vec<Subject>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BindingObject {
    role_ref: ObjectReference,
    subjects: Vec<api::Subject>,
    /// In OpenShift's group these two prevail over `subjects`.
    user_names: Option<Vec<String>>,
    group_names: Option<Vec<String>>,
}

impl BindingObject {
    fn read(manifest: &Manifest) -> Result<Self> {
        let mut binding: Self = read(manifest)?;
        if manifest.identity.group() == RBAC_GROUP {
            return Ok(binding);
        }
        let is_local = binding.role_ref.namespace.as_ref().is_some_and(|namespace| !namespace.is_empty());
        binding.role_ref.kind = Some(if is_local { "Role" } else { "ClusterRole" }.into());
        if binding.user_names.is_some() || binding.group_names.is_some() {
            let subject = |kind: &str, name: &str, namespace: Option<&str>| api::Subject {
                kind: kind.into(),
                name: name.into(),
                namespace: namespace.map(str::to_owned),
                api_group: None,
            };
            let users = binding.user_names.take().into_iter().flatten().map(|name| {
                let user = User { name, groups: Vec::new() };
                match user.as_service_account() {
                    Some((namespace, name)) => subject("ServiceAccount", name, Some(namespace)),
                    None => subject("User", &user.name, None),
                }
            });
            let groups = binding.group_names.take().into_iter().flatten().map(|name| subject("Group", &name, None));
            binding.subjects = users.chain(groups).collect();
        }
        Ok(binding)
    }
}

impl Binding {
    /// `home` is where a service account with no namespace lives, if the binding has none to lend it.
    pub(in crate::cluster) fn read(manifest: &Manifest, namespace: Option<&str>, home: &str) -> Result<Self> {
        let BindingObject { role_ref, subjects, .. } = BindingObject::read(manifest)?;
        let name = role_ref.name.unwrap_or_default();
        let role = match (role_ref.kind.as_deref(), namespace) {
            (Some("Role"), Some(namespace)) => Some(RoleName { namespace: Some(namespace.to_owned()), name }),
            (Some("ClusterRole"), _) => Some(RoleName { namespace: None, name }),
            _ => None,
        };
        let subject = |subject: api::Subject| match subject.kind.as_str() {
            "ServiceAccount" => {
                let own = subject.namespace.as_deref().filter(|own| !own.is_empty());
                Some(Subject::ServiceAccount(
                    User::service_account(own.or(namespace).unwrap_or(home), &subject.name).name,
                ))
            }
            "User" | "SystemUser" => Some(Subject::User(subject.name)),
            "Group" | "SystemGroup" => Some(Subject::Group(subject.name)),
            _ => None,
        };
        Ok(Self { role, subjects: subjects.into_iter().filter_map(subject).collect() })
    }

    /// Whether it names this user, or a group of theirs that not everyone is in.
    pub fn singles_out(&self, user: &User) -> bool {
        self.subjects.iter().any(|subject| match subject {
            Subject::ServiceAccount(name) | Subject::User(name) => *name == user.name,
            Subject::Group(group) => {
                let is_everyones =
                    group.starts_with("system:authenticated") || group.starts_with("system:serviceaccounts");
                !is_everyones && user.groups.contains(group)
            }
        })
    }
}

/// A service account as a binding names it.
pub struct Reference {
    pub name: String,
    /// Empty if the binding leaves it out.
    pub namespace: String,
}

impl Reference {
    pub fn namespace_or<'n>(&'n self, otherwise: &'n str) -> &'n str {
        if self.namespace.is_empty() { otherwise } else { &self.namespace }
    }
}

/// The service accounts among a binding's subjects. Other objects have none.
pub fn service_accounts_in(manifest: &Manifest) -> impl Iterator<Item = Reference> + use<> {
    let identity = &manifest.identity;
    let is_binding = GROUPS.contains(&identity.group()) && identity.kind.ends_with("RoleBinding");
    let binding = is_binding.then(|| BindingObject::read(manifest).ok()).flatten();
    let subjects = binding.into_iter().flat_map(|binding| binding.subjects);
    subjects
        .filter(|subject| subject.kind == "ServiceAccount")
        .map(|subject| Reference { name: subject.name, namespace: subject.namespace.unwrap_or_default() })
}
