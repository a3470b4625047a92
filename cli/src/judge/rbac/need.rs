//! A permission that an operator needs on OpenShift, besides those on the objects that it writes.

use clusterfit_policy::{Permission, Rule};

use super::resource::Resource;
use crate::model::Subresource;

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

/// `update on a/finalizers (group), b/finalizers (group)`, in full: each is a rule that someone has to add.
pub(super) fn in_words(needs: &[impl Need]) -> String {
    let permissions = Vec::from_iter(needs.iter().map(|need| need.permission("")));
    let of_verb = |permissions: &[Permission]| {
        let resources = Vec::from_iter(permissions.iter().map(|it| Resource::of(it).to_string()));
        format!("{} on {}", permissions[0].verb, resources.join(", "))
    };
    Vec::from_iter(permissions.chunk_by(|a, b| a.verb == b.verb).map(of_verb)).join(" and ")
}
