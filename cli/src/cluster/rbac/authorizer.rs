//! Answers access questions. A question costs the same in a cluster of any size.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use clusterfit_policy::User;

use super::aggregation::Aggregation;
use super::held::{BoundRule, HeldRules};
use super::index::{RuleIndex, Wanted};
use super::objects::{Binding, Role, RoleName, Subject};
use super::rule::PolicyRule;
use crate::cluster::lifetime::{Lifetime, Version, with_lifetimes};
use crate::model::{Moment, Question, Stage};

/// A subject with more roles than this in one namespace gets one index over all of them.
const FEW_ROLES: usize = 8;
/// A group with more rules than this carries the cluster's policy, and tells nothing about one of its members.
const MAX_GROUP_RULES: usize = 200;

/// A role or a binding, as it is handed to the authorizer.
pub struct Definition<T> {
    /// None if it is cluster-wide.
    pub namespace: Option<String>,
    /// None if the server makes up the name.
    pub name: Option<String>,
    pub stage: Stage,
    /// Its position among the objects. None for a stock one.
    pub position: Option<usize>,
    pub content: Arc<T>,
}

struct StoredRole {
    definition: Definition<Role>,
    lifetime: Lifetime,
    /// The roles whose rules a binding to this one grants: itself, or those that it collects.
    sources: Vec<usize>,
    index: OnceLock<Box<RuleIndex>>,
}

/// The rules of the role `source`, which a binding grants by naming the role `bound`.
struct Link {
    binding: usize,
    bound: usize,
    source: usize,
}

/// What one subject holds in one namespace, or cluster-wide.
#[derive(Default)]
struct Holding {
    /// Empty for cluster-wide bindings.
    namespace: String,
    bindings: Vec<usize>,
    links: OnceLock<Box<[Link]>>,
    index: OnceLock<Box<HoldingIndex>>,
}

/// Over the rules of all the links of a holding.
struct HoldingIndex {
    rules: RuleIndex,
    /// For each rule's number: the link, and the rule's position in its role.
    origins: Vec<(usize, usize)>,
}

pub struct Rbac {
    roles: Vec<StoredRole>,
    roles_by_name: HashMap<RoleName, Vec<usize>>,
    bindings: Vec<(Definition<Binding>, Lifetime)>,
    /// Each list is sorted by namespace. Most have one item, for which a map would take four times the room.
    holdings: HashMap<Subject, Vec<Holding>>,
}

fn in_force<T>(definitions: Vec<Definition<T>>) -> Vec<(Definition<T>, Lifetime)> {
    let version = |definition: Definition<T>| Version {
        name: definition.name.clone().map(|name| (definition.namespace.clone(), name)),
        stage: definition.stage,
        value: definition,
    };
    with_lifetimes(definitions.into_iter().map(version).collect())
}

fn stored_roles(definitions: Vec<Definition<Role>>) -> Vec<StoredRole> {
    let roles = in_force(definitions);
    let selectable = roles.iter().enumerate().filter(|(_, (role, _))| {
        // The labels of the other stock roles are not known here.
        role.namespace.is_none() && (role.position.is_some() || !role.content.labels.is_empty())
    });
    let aggregation = Aggregation::new(selectable.map(|(position, (role, _))| (position, &*role.content)));
    let sources_of = |(position, (role, _)): (usize, &(Definition<Role>, Lifetime))| {
        let mut sources = aggregation.collected_by(position);
        // A stored `admin` holds what its own cluster has collected, which may be more than the stock rules.
        let collects_stock = sources.iter().any(|source| roles[*source].0.position.is_none());
        if sources.is_empty() || (role.stage == Stage::Existing && collects_stock) {
            sources.push(position);
        }
        sources
    };
    let sources = Vec::from_iter(roles.iter().enumerate().map(sources_of));
    let stored =
        |((definition, lifetime), sources)| StoredRole { definition, lifetime, sources, index: OnceLock::new() };
    roles.into_iter().zip(sources).map(stored).collect()
}

fn holdings(bindings: &[(Definition<Binding>, Lifetime)]) -> HashMap<Subject, Vec<Holding>> {
    let mut by_namespace = Vec::from_iter(bindings.iter().map(|(binding, _)| binding).enumerate());
    by_namespace.sort_by_key(|(_, binding)| binding.namespace.as_deref().unwrap_or_default());
    let mut holdings: HashMap<Subject, Vec<Holding>> = HashMap::new();
    for (position, binding) in by_namespace {
        let namespace = binding.namespace.as_deref().unwrap_or_default();
        for subject in &binding.content.subjects {
            let held = holdings.entry(subject.clone()).or_insert_with(|| Vec::with_capacity(1));
            match held.last_mut().filter(|last| last.namespace == namespace) {
                Some(last) => last.bindings.push(position),
                None => {
                    held.push(Holding { namespace: namespace.into(), bindings: vec![position], ..Holding::default() })
                }
            }
        }
    }
    holdings
}

impl Rbac {
    /// Of two roles or bindings with one name, the later replaces the earlier.
    pub(in crate::cluster) fn new(roles: Vec<Definition<Role>>, bindings: Vec<Definition<Binding>>) -> Self {
        let (roles, bindings) = (stored_roles(roles), in_force(bindings));
        let mut roles_by_name: HashMap<RoleName, Vec<usize>> = HashMap::new();
        for (position, StoredRole { definition, .. }) in roles.iter().enumerate() {
            if let Some(name) = definition.name.clone() {
                roles_by_name
                    .entry(RoleName { namespace: definition.namespace.clone(), name })
                    .or_insert_with(|| Vec::with_capacity(1))
                    .push(position);
            }
        }
        Self { roles, roles_by_name, holdings: holdings(&bindings), bindings }
    }

    /// Whether the answer is yes every time that an object of this stage is created.
    pub fn allows(&self, question: Question<'_>, stage: Stage) -> bool {
        question.user.groups.iter().any(|group| group == "system:masters")
            || self.grants(subjects_of(question.user), question, stage)
    }

    /// As [`Self::allows`], but a service account gets nothing from a binding that names it as a `User`.
    /// That is how OpenShift's label syncer reads bindings.
    pub fn allows_as_account(&self, question: Question<'_>, stage: Stage) -> bool {
        let mut subjects = subjects_of(question.user);
        subjects.retain(|subject| !matches!(subject, Subject::User(_)));
        self.grants(subjects, question, stage)
    }

    /// As [`Self::allows`], but only through a rule that lists the question's name.
    pub fn allows_by_name(&self, question: Question<'_>, stage: Stage) -> bool {
        let subjects = subjects_of(question.user);
        stage.moments().all(|moment| {
            self.find(&subjects, question, |link, rule| !rule.names.is_empty() && self.holds_at(link, moment)).is_some()
        })
    }

    /// Whether the user holds a verb on a path such as `/metrics`, once the input is installed.
    pub fn allows_url(&self, user: &User, namespace: &str, verb: &str, url: &str) -> bool {
        let subjects = subjects_of(user);
        let links = self.holdings_of(&subjects, namespace).flat_map(|holding| self.links(holding));
        let mut rules = links.filter(|link| self.is_installed(link)).flat_map(|link| self.rules(link.source));
        rules.any(|rule| rule.has_verb(verb) && rule.covers_url(url))
    }

    /// The positions of a binding and of its role that say yes at some time. A stock one has none.
    pub fn granting_objects(&self, question: Question<'_>) -> Option<[Option<usize>; 2]> {
        let link = self.find(&subjects_of(question.user), question, |_, _| true)?;
        Some([self.bindings[link.binding].0.position, self.roles[link.source].definition.position])
    }

    /// Every rule that a binding to this role grants. None if there is no such role.
    pub fn rules_of_role(&self, name: &RoleName) -> Option<Vec<&PolicyRule>> {
        let role = &self.roles[*self.roles_by_name.get(name)?.last()?];
        Some(role.sources.iter().flat_map(|source| self.rules(*source)).collect())
    }

    /// The rules that describe this user: those bound to it by name in any namespace, and those of its groups where
    /// it lives, unless a group has very many. Only [`Self::allows`] is sure to see every rule.
    pub fn rules_of(&self, user: &User) -> HeldRules<'_> {
        let home = user.as_service_account().map_or("", |(namespace, _)| namespace);
        let (groups, names): (Vec<_>, Vec<_>) =
            subjects_of(user).into_iter().partition(|subject| matches!(subject, Subject::Group(_)));
        let by_name = names.iter().filter_map(|subject| self.holdings.get(subject)).flatten();
        let by_group = self.holdings_of(&groups, home).filter(|holding| {
            let links = self.links(holding);
            links.len() <= MAX_GROUP_RULES
                && links.iter().map(|link| self.rules(link.source).len()).sum::<usize>() <= MAX_GROUP_RULES
        });
        let mut rules = Vec::new();
        for link in by_name.chain(by_group).flat_map(|holding| self.links(holding)) {
            if self.is_installed(link) {
                let (namespace, role) = (self.bindings[link.binding].0.namespace.as_deref(), &self.roles[link.source]);
                rules.extend(self.rules(link.source).iter().enumerate().map(|(index, rule)| BoundRule {
                    rule,
                    namespace,
                    written: role.definition.position.map(|position| (position, index)),
                }));
            }
        }
        HeldRules::new(rules)
    }

    fn grants(&self, subjects: Vec<Subject>, question: Question<'_>, stage: Stage) -> bool {
        stage.moments().all(|moment| self.find(&subjects, question, |link, _| self.holds_at(link, moment)).is_some())
    }

    fn find(
        &self,
        subjects: &[Subject],
        question: Question<'_>,
        counts: impl Fn(&Link, &PolicyRule) -> bool,
    ) -> Option<&Link> {
        let Question { verb, group, resource, name, .. } = question;
        let wanted = Wanted { verb, group, resource, name: Some(name) };
        let answers = |link: &Link, position: usize| counts(link, &self.rules(link.source)[position]);
        self.holdings_of(subjects, question.namespace).find_map(|holding| {
            let links = self.links(holding);
            if links.len() > FEW_ROLES {
                let HoldingIndex { rules, origins } = &**holding.index.get_or_init(|| self.index_over(links).into());
                let mut matching = rules.matching(wanted).map(|number| (&links[origins[number].0], origins[number].1));
                return matching.find(|(link, position)| answers(link, *position)).map(|(link, _)| link);
            }
            links.iter().find(|link| {
                let index =
                    self.roles[link.source].index.get_or_init(|| RuleIndex::new(self.rules(link.source)).into());
                index.matching(wanted).any(|position| answers(link, position))
            })
        })
    }

    fn index_over(&self, links: &[Link]) -> HoldingIndex {
        let lists = || links.iter().map(|link| self.rules(link.source));
        let origins = lists().enumerate().flat_map(|(link, rules)| (0..rules.len()).map(move |rule| (link, rule)));
        HoldingIndex { rules: RuleIndex::new(lists().flatten()), origins: origins.collect() }
    }

    fn holdings_of<'s, 'q>(
        &'s self,
        subjects: &'q [Subject],
        namespace: &'q str,
    ) -> impl Iterator<Item = &'s Holding> + use<'s, 'q> {
        subjects.iter().filter_map(|subject| self.holdings.get(subject)).flat_map(move |held| {
            let within =
                |namespace| Some(&held[held.binary_search_by_key(&namespace, |it| it.namespace.as_str()).ok()?]);
            within("").into_iter().chain(within(namespace).filter(|_| !namespace.is_empty()))
        })
    }

    fn links<'s>(&self, holding: &'s Holding) -> &'s [Link] {
        holding.links.get_or_init(|| {
            let (mut links, mut seen) = (Vec::new(), HashSet::new());
            for &binding in &holding.bindings {
                let (definition, lifetime) = &self.bindings[binding];
                let versions = definition.content.role.as_ref().and_then(|name| self.roles_by_name.get(name));
                for &bound in versions.into_iter().flatten().filter(|bound| seen.insert((**bound, lifetime))) {
                    links.extend(self.roles[bound].sources.iter().map(|&source| Link { binding, bound, source }));
                }
            }
            links.into()
        })
    }

    fn rules(&self, role: usize) -> &[PolicyRule] {
        &self.roles[role].definition.content.rules
    }

    fn holds_at(&self, link: &Link, moment: Moment) -> bool {
        [&self.bindings[link.binding].1, &self.roles[link.bound].lifetime, &self.roles[link.source].lifetime]
            .iter()
            .all(|lifetime| lifetime.includes(moment))
    }

    fn is_installed(&self, link: &Link) -> bool {
        Stage::Install.moments().all(|moment| self.holds_at(link, moment))
    }
}

fn subjects_of(user: &User) -> Vec<Subject> {
    let by_name = [Subject::ServiceAccount(user.name.clone()), Subject::User(user.name.clone())];
    by_name.into_iter().chain(user.groups.iter().cloned().map(Subject::Group)).collect()
}
