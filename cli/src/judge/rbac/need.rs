//! A permission that an operator needs on OpenShift, besides those on the objects that it writes.

use std::collections::BTreeSet;

use clusterfit_policy::{Outcome, Permission, Rule};

use super::resource::Resource;
use crate::model::{Cure, Report, Reports, Subresource};

pub(super) trait Need: Clone + Ord {
    const RULE: Rule;

    /// Empty text stands for cluster-wide.
    fn permission(&self, namespace: &str) -> Permission;

    /// What it allows. It reads on from "may".
    fn purpose(&self) -> &'static str;

    /// The verbs and resources of the rule beside which it belongs, the most telling first.
    fn neighbours(&self) -> Vec<(&'static str, Resource)>;
}

/// A kind stands for the permission to make it a blocking owner.
impl Need for Resource {
    const RULE: Rule = Rule::RbacFinalizers;

    fn permission(&self, namespace: &str) -> Permission {
        Permission::update_finalizers(&self.group, &self.plural, namespace)
    }

    fn purpose(&self) -> &'static str {
        "set blocking owner references"
    }

    fn neighbours(&self) -> Vec<(&'static str, Resource)> {
        ["watch", "list", "get"].map(|verb| (verb, self.clone())).into()
    }
}

impl Need for Subresource {
    const RULE: Rule = Rule::RbacSubresource;

    fn permission(&self, namespace: &str) -> Permission {
        Subresource::permission(*self, namespace)
    }

    fn purpose(&self) -> &'static str {
        Subresource::purpose(*self)
    }

    fn neighbours(&self) -> Vec<(&'static str, Resource)> {
        let (group, plurals) = self.guarded();
        let with_verb = |verb| plurals.iter().map(move |plural| (verb, Resource::new(group, plural)));
        ["create", "update", "patch"].into_iter().flat_map(with_verb).collect()
    }
}

/// Several kinds of evidence may show that one rule is missing. The first of the most certain tells it.
pub(super) fn without_repeats(reports: Reports) -> Reports {
    let grants = |(_, report): &(usize, Report)| report.cures.first().map_or(&[][..], Cure::grants).to_vec();
    let is_refused = |(_, report): &&(usize, Report)| report.outcome == Outcome::Refused;
    let certain = BTreeSet::from_iter(reports.iter().filter(is_refused).flat_map(grants));
    let mut told = BTreeSet::new();
    let is_news = |found: &(usize, Report)| match &grants(found)[..] {
        [only] if [Resource::RULE, Subresource::RULE].contains(&found.1.findings[0].rule) => {
            (is_refused(&found) || !certain.contains(only)) && told.insert(only.clone())
        }
        _ => true,
    };
    reports.into_iter().filter(is_news).collect()
}

/// `update on a/finalizers (group), b/finalizers (group)`, in full: each is a rule that someone has to add.
pub(super) fn in_words(needs: &[impl Need]) -> String {
    let permissions = Vec::from_iter(needs.iter().map(|need| need.permission("")));
    let of_verb = |permissions: &[Permission]| {
        let resources = Vec::from_iter(permissions.iter().map(|it| Resource::of(it).to_string()));
        format!("{} on {}", permissions[0].verb, resources.join(", "))
    };
    Vec::from_iter(permissions.chunk_by(|a, b| a.verb == b.verb).map(of_verb)).join(" and ")
}
