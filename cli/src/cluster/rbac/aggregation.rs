//! ClusterRoles that collect the rules of others by their labels.

use std::collections::{BTreeSet, HashMap};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};

use super::objects::Role;
use crate::model::Labels;

/// The roles that a selector can find, by their position among all roles.
pub(super) struct Aggregation<'r> {
    roles: HashMap<usize, &'r Role>,
    by_label: HashMap<(&'r str, &'r str), Vec<usize>>,
}

impl<'r> Aggregation<'r> {
    pub fn new(cluster_roles: impl Iterator<Item = (usize, &'r Role)>) -> Self {
        let mut aggregation = Self { roles: cluster_roles.collect(), by_label: HashMap::new() };
        for (position, role) in &aggregation.roles {
            for (key, value) in &role.labels {
                aggregation.by_label.entry((key, value)).or_default().push(*position);
            }
        }
        aggregation
    }

    /// The roles whose rules the role at `start` collects, at any depth. What a role collects replaces its own rules.
    pub fn collected_by(&self, start: usize) -> Vec<usize> {
        let (mut seen, mut pending, mut collected) = (BTreeSet::from([start]), self.members(start), Vec::new());
        while let Some(position) = pending.pop() {
            if seen.insert(position) {
                let members = self.members(position);
                if members.iter().all(|member| *member == start || !self.has_rules_to_give(*member)) {
                    collected.extend(self.roles.get(&position).filter(|role| !role.rules.is_empty()).map(|_| position));
                }
                pending.extend(members);
            }
        }
        collected
    }

    fn has_rules_to_give(&self, position: usize) -> bool {
        self.roles.get(&position).is_some_and(|role| !role.rules.is_empty() || !self.members(position).is_empty())
    }

    fn members(&self, position: usize) -> Vec<usize> {
        let selectors = self.roles.get(&position).into_iter().flat_map(|role| &role.selectors);
        let selected = selectors.flat_map(|selector| {
            let candidates = match selector.match_labels.iter().flatten().next() {
                Some((key, value)) => self.by_label.get(&(key.as_str(), value.as_str())).cloned().unwrap_or_default(),
                None => self.roles.keys().copied().collect(),
            };
            candidates.into_iter().filter(|candidate| matches(selector, &self.roles[candidate].labels))
        });
        selected.filter(|member| *member != position).collect()
    }
}

fn matches(selector: &LabelSelector, labels: &Labels) -> bool {
    let holds = |LabelSelectorRequirement { key, operator, values }: &LabelSelectorRequirement| {
        let is_listed = labels.get(key).is_some_and(|value| values.iter().flatten().any(|listed| listed == value));
        match operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => labels.contains_key(key),
            "DoesNotExist" => !labels.contains_key(key),
            _ => false,
        }
    };
    selector.match_labels.iter().flatten().all(|(key, value)| labels.get(key) == Some(value))
        && selector.match_expressions.iter().flatten().all(holds)
}
