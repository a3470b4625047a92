//! Finds the few rules that may answer a question, however many rules there are.

use std::collections::HashMap;

use super::rule::PolicyRule;
use crate::access::Question;

/// Each rule is filed under its narrowest field only, so the index is no larger than the rules.
#[derive(Default)]
pub(super) struct RuleIndex {
    by_name: HashMap<String, Vec<RulePosition>>,
    by_resource: HashMap<String, Vec<RulePosition>>,
    /// The rules for every resource.
    by_group: HashMap<String, Vec<RulePosition>>,
}

/// Which of the indexed lists of rules, and which rule in it.
pub(super) type RulePosition = (usize, usize);

impl RuleIndex {
    pub fn new<'r>(lists: impl IntoIterator<Item = &'r [PolicyRule]>) -> Self {
        let mut index = Self::default();
        for (list, rules) in lists.into_iter().enumerate() {
            for (position, rule) in rules.iter().enumerate() {
                let (file, keys) = if !rule.names.is_empty() {
                    (&mut index.by_name, &rule.names)
                } else if rule.resources.iter().any(|resource| resource == "*") {
                    (&mut index.by_group, &rule.groups)
                } else {
                    (&mut index.by_resource, &rule.resources)
                };
                keys.iter().for_each(|key| file.entry(key.clone()).or_default().push((list, position)));
            }
        }
        index
    }

    /// The rules that cover the question's name. Their verbs, groups and resources are still to be compared.
    pub fn candidates(&self, question: Question<'_>) -> impl Iterator<Item = RulePosition> {
        let of_any_resource = question.resource.split_once('/').map(|(_, subresource)| format!("*/{subresource}"));
        let files = [
            self.by_name.get(question.name),
            self.by_resource.get(question.resource),
            of_any_resource.and_then(|key| self.by_resource.get(&key)),
            self.by_group.get(question.group),
            self.by_group.get("*"),
        ];
        files.into_iter().flatten().flatten().copied()
    }
}
