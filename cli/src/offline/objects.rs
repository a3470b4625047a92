//! The fields of RBAC objects that decide a question.

use std::collections::BTreeMap;

use clusterfit_policy::grant::RBAC_GROUP;
use clusterfit_policy::json::read_struct;

use crate::input::Manifest;

#[derive(Clone, Debug, Default)]
pub struct PolicyRule {
    pub verbs: Vec<String>,
    /// An item left empty in YAML is the core group.
    groups: Vec<Option<String>>,
    pub resources: Vec<String>,
    pub names: Vec<String>,
}
read_struct!(PolicyRule { "verbs" => verbs, "apiGroups" => groups, "resources" => resources, "resourceNames" => names });

fn covers<'l>(listed: impl IntoIterator<Item = &'l str>, wanted: &str) -> bool {
    listed.into_iter().any(|item| item == wanted || item == "*")
}

impl PolicyRule {
    pub fn new(verb: &str, group: &str, resources: &[&str], names: &[&str]) -> Self {
        let owned = |items: &[&str]| items.iter().map(ToString::to_string).collect();
        Self {
            verbs: vec![verb.into()],
            groups: vec![Some(group.into())],
            resources: owned(resources),
            names: owned(names),
        }
    }

    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().map(|group| group.as_deref().unwrap_or_default())
    }

    pub fn has_verb(&self, verb: &str) -> bool {
        covers(self.verbs.iter().map(String::as_str), verb)
    }

    /// `resource` is a plural, or `plural/subresource`.
    pub fn covers(&self, group: &str, resource: &str) -> bool {
        let subresource = resource.split_once('/').map(|(_, subresource)| subresource);
        let matches = |listed: &String| {
            listed == "*" || listed == resource || (subresource.is_some() && listed.strip_prefix("*/") == subresource)
        };
        covers(self.groups(), group) && self.resources.iter().any(matches)
    }

    pub fn covers_name(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|listed| listed == name)
    }
}

#[derive(Default)]
pub(super) struct RoleObject {
    pub rules: Vec<PolicyRule>,
    pub aggregation: Aggregation,
}
read_struct!(RoleObject { "rules" => rules, "aggregationRule" => aggregation });

#[derive(Default)]
pub(super) struct Aggregation {
    pub selectors: Vec<LabelSelector>,
}
read_struct!(Aggregation { "clusterRoleSelectors" => selectors });

pub(super) type Labels = BTreeMap<String, String>;

#[derive(Default)]
pub(super) struct LabelSelector {
    pub labels: Labels,
    expressions: Vec<Expression>,
}
read_struct!(LabelSelector { "matchLabels" => labels, "matchExpressions" => expressions });

#[derive(Default)]
struct Expression {
    key: String,
    operator: String,
    values: Vec<String>,
}
read_struct!(Expression { "key" => key, "operator" => operator, "values" => values });

impl LabelSelector {
    pub fn matches(&self, labels: &Labels) -> bool {
        let holds = |Expression { key, operator, values }: &Expression| {
            let is_listed = labels.get(key).is_some_and(|value| values.contains(value));
            match operator.as_str() {
                "In" => is_listed,
                "NotIn" => !is_listed,
                "Exists" => labels.contains_key(key),
                "DoesNotExist" => !labels.contains_key(key),
                _ => false,
            }
        };
        self.labels.iter().all(|(key, value)| labels.get(key) == Some(value)) && self.expressions.iter().all(holds)
    }
}

/// The service accounts among a binding's subjects. Other objects have none.
pub fn service_accounts_in(manifest: &Manifest) -> impl Iterator<Item = Reference> {
    let is_binding = manifest.identity.group() == RBAC_GROUP && manifest.identity.kind.ends_with("Binding");
    let binding = is_binding.then(|| manifest.parse::<BindingObject>().ok()).flatten();
    binding.into_iter().flat_map(|binding| binding.subjects).filter(|subject| subject.kind == "ServiceAccount")
}

#[derive(Default)]
pub(super) struct BindingObject {
    pub role: Reference,
    pub subjects: Vec<Reference>,
}
read_struct!(BindingObject { "roleRef" => role, "subjects" => subjects });

#[derive(Default)]
pub struct Reference {
    pub kind: String,
    pub name: String,
    pub namespace: String,
}
read_struct!(Reference { "kind" => kind, "name" => name, "namespace" => namespace });

impl Reference {
    pub fn namespace_or<'n>(&'n self, otherwise: &'n str) -> &'n str {
        if self.namespace.is_empty() { otherwise } else { &self.namespace }
    }
}
