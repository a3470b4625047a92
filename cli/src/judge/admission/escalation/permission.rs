//! The single permissions that a rule stands for.

use std::fmt::{self, Display};

use clusterfit_policy::User;
use clusterfit_policy::text::Shown;

use crate::cluster::rbac::PolicyRule;
use crate::model::Question;

/// A role stands for every combination of its verbs, groups, resources and names, and each is one question.
pub(super) const MAX_PERMISSIONS: usize = 100_000;

/// One verb on one thing.
#[derive(Clone, Copy)]
pub(super) enum Permission<'p> {
    Resource(Question<'p>),
    Url { verb: &'p str, url: &'p str },
}

impl<'p> Permission<'p> {
    pub fn all_of(rule: &'p PolicyRule, user: &'p User, namespace: &'p str) -> impl Iterator<Item = Self> {
        let verbs = move || rule.verbs.iter().map(String::as_str);
        let names = move || rule.names.iter().map(String::as_str).chain(rule.names.is_empty().then_some(""));
        let resources =
            rule.groups().flat_map(move |group| rule.resources.iter().map(move |resource| (group, resource)));
        let on_resources = resources.flat_map(move |(group, resource)| {
            verbs().flat_map(move |verb| {
                names().map(move |name| Self::Resource(Question { user, verb, group, resource, namespace, name }))
            })
        });
        on_resources.chain(rule.urls.iter().flat_map(move |url| verbs().map(move |verb| Self::Url { verb, url })))
    }
}

impl Display for Permission<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Url { verb, url } => write!(f, "{} on {}", Shown(verb), Shown(url)),
            Self::Resource(Question { verb, group, resource, name, .. }) => {
                write!(f, "{} on {}", Shown(verb), Shown(resource))?;
                if !group.is_empty() {
                    write!(f, " ({})", Shown(group))?;
                }
                if name.is_empty() { Ok(()) } else { write!(f, " named {}", Shown(name)) }
            }
        }
    }
}
