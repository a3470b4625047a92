//! The rules that one user holds, with where each is written.

use std::ops::Deref;

use super::index::{RuleIndex, Wanted};
use super::rule::PolicyRule;

/// A rule that reaches some user.
#[derive(Clone, Copy)]
pub struct BoundRule<'r> {
    pub rule: &'r PolicyRule,
    pub namespace: Option<&'r str>,
    /// The position of its role among the objects, and its own in the role. None for a stock role.
    pub written: Option<(usize, usize)>,
}

/// It derefs to the rules, in the order of the input.
pub struct HeldRules<'r> {
    rules: Vec<BoundRule<'r>>,
    index: RuleIndex,
}

impl<'r> HeldRules<'r> {
    pub(super) fn new(mut rules: Vec<BoundRule<'r>>) -> Self {
        rules.sort_by_key(|bound| (bound.written, bound.namespace));
        Self { index: RuleIndex::new(rules.iter().map(|bound| bound.rule)), rules }
    }

    /// The rules that allow the verb on this resource, if only for some names.
    pub fn allowing<'h>(
        &'h self,
        verb: &str,
        group: &str,
        resource: &str,
    ) -> impl Iterator<Item = &'h BoundRule<'r>> + use<'h, 'r> {
        self.index.matching(Wanted { verb, group, resource, name: None }).map(|number| &self.rules[number])
    }
}

impl<'r> Deref for HeldRules<'r> {
    type Target = [BoundRule<'r>];

    fn deref(&self) -> &Self::Target {
        &self.rules
    }
}
