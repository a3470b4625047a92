//! Finds the rules that answer a question, without reading all the others.

use std::collections::HashMap;

use super::rule::PolicyRule;

/// What is asked of the rules.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'w> {
    pub verb: &'w str,
    pub group: &'w str,
    /// A plural, or `plural/subresource`.
    pub resource: &'w str,
    /// None accepts a rule whatever names it is limited to.
    pub name: Option<&'w str>,
}

/// The numbers of rules, in rising order.
type Numbers = Vec<usize>;

/// The rules that list names are kept apart, or each of the others would pass for any name that is asked about.
#[derive(Default)]
pub(super) struct RuleIndex {
    for_any_name: Files,
    for_listed_names: Files,
}

/// Each rule is filed once under each word that it lists, so the index is no larger than the rules.
#[derive(Default)]
struct Files {
    by_verb: HashMap<String, Numbers>,
    by_group: HashMap<String, Numbers>,
    by_resource: HashMap<String, Numbers>,
    by_name: HashMap<String, Numbers>,
}

/// The rules that pass in one field: those that list the word, and those that have a wildcard for it.
type Passing<'i> = [&'i [usize]; 3];

impl RuleIndex {
    /// The rules are numbered in this order, from 0.
    pub fn new<'r>(rules: impl IntoIterator<Item = &'r PolicyRule>) -> Self {
        let mut index = Self::default();
        for (number, rule) in rules.into_iter().enumerate() {
            let files = if rule.names.is_empty() { &mut index.for_any_name } else { &mut index.for_listed_names };
            for (file, words) in [
                (&mut files.by_verb, &rule.verbs),
                (&mut files.by_group, &rule.groups),
                (&mut files.by_resource, &rule.resources),
                (&mut files.by_name, &rule.names),
            ] {
                words.iter().for_each(|word| file.entry(word.clone()).or_default().push(number));
            }
        }
        index
    }

    /// The numbers of the rules that allow it. One may come twice.
    pub fn matching<'i>(&'i self, wanted: Wanted<'_>) -> impl Iterator<Item = usize> + use<'i> {
        self.for_any_name.matching(Wanted { name: None, ..wanted }).chain(self.for_listed_names.matching(wanted))
    }
}

impl Files {
    fn matching<'i>(&'i self, wanted: Wanted<'_>) -> impl Iterator<Item = usize> + use<'i> {
        let filed = |file: &'i HashMap<String, Numbers>, word: &str| file.get(word).map_or(&[][..], Vec::as_slice);
        let with_wildcard = |file, word| [filed(file, word), filed(file, "*"), &[]];
        let mut resources = with_wildcard(&self.by_resource, wanted.resource);
        if let Some((_, subresource)) = wanted.resource.split_once('/') {
            resources[2] = filed(&self.by_resource, &format!("*/{subresource}"));
        }
        let fields: [Passing<'i>; 4] = [
            resources,
            with_wildcard(&self.by_group, wanted.group),
            with_wildcard(&self.by_verb, wanted.verb),
            wanted.name.map_or(resources, |name| [filed(&self.by_name, name), &[], &[]]),
        ];
        // The field that the fewest rules pass in is walked, and the others are searched.
        let rarest = fields.into_iter().min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        let passes = move |number: &usize| {
            fields.iter().all(|lists| lists.iter().any(|list| list.binary_search(number).is_ok()))
        };
        rarest.into_iter().flatten().flatten().copied().filter(passes)
    }
}
