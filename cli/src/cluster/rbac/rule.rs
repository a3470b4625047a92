//! One rule of a role.

use clusterfit_policy::text::matches_prefix_pattern;
use k8s_openapi::api::rbac::v1 as api;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PolicyRule {
    pub verbs: Vec<String>,
    pub(super) groups: Vec<String>,
    pub resources: Vec<String>,
    pub names: Vec<String>,
    /// Paths such as `/metrics`, which belong to no resource.
    pub urls: Vec<String>,
}

impl From<api::PolicyRule> for PolicyRule {
    fn from(rule: api::PolicyRule) -> Self {
        Self {
            verbs: rule.verbs,
            groups: rule.api_groups.unwrap_or_default(),
            resources: rule.resources.unwrap_or_default(),
            names: rule.resource_names.unwrap_or_default(),
            urls: rule.non_resource_urls.unwrap_or_default(),
        }
    }
}

impl PolicyRule {
    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().map(String::as_str)
    }

    pub fn has_verb(&self, verb: &str) -> bool {
        self.verbs.iter().any(|listed| listed == verb || listed == "*")
    }

    /// `resource` is a plural, or `plural/subresource`. Among many rules, an index finds them faster.
    pub fn covers(&self, group: &str, resource: &str) -> bool {
        let of_any = resource.split_once('/').map(|(_, subresource)| format!("*/{subresource}"));
        self.groups().any(|listed| listed == group || listed == "*")
            && self
                .resources
                .iter()
                .any(|listed| listed == resource || listed == "*" || Some(listed) == of_any.as_ref())
    }

    pub fn covers_url(&self, url: &str) -> bool {
        self.urls.iter().any(|pattern| matches_prefix_pattern(pattern, url))
    }
}
