//! Kubernetes' RBAC authorizer, over objects from files.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

use anyhow::Result;
use clusterfit_policy::cluster::Permission;
use clusterfit_policy::pods::profile::builtin;
use clusterfit_policy::request::User;

use super::ClusterObject;
use super::objects::{BindingObject, LabelSelector, Labels, PolicyRule, RoleObject};
use crate::access::Question;
use crate::input::Stage;

/// A namespace, or none for cluster-wide.
type Scope = Option<String>;

/// A rule that reaches some user.
#[derive(Clone, Copy)]
pub struct BoundRule<'r> {
    pub rule: &'r PolicyRule,
    pub namespace: Option<&'r str>,
    /// The position of its role among the objects, and its own in the role. None for a stock role.
    pub written: Option<(usize, usize)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    User(String),
    Group(String),
}

struct Role {
    rules: Vec<PolicyRule>,
    selectors: Vec<LabelSelector>,
    labels: Labels,
    stage: Stage,
    position: Option<usize>,
    /// The ClusterRoles whose rules it has through aggregation.
    collected: OnceLock<BTreeSet<String>>,
}

struct Binding {
    role: (Scope, String),
    stage: Stage,
}

/// Indexed by subject and namespace, so that a question costs the same in a cluster of any size.
#[derive(Default)]
pub struct Rbac {
    roles: HashMap<(Scope, String), Role>,
    bindings: HashMap<Subject, HashMap<Scope, Vec<Binding>>>,
    cluster_roles_by_label: HashMap<(String, String), Vec<String>>,
}

impl Rbac {
    /// With the roles that a default cluster has and that matter here.
    pub(super) fn stock() -> Self {
        let mut rbac = Self::default();
        let mut add = |name: String, rules, subject: Option<Subject>| {
            let (selectors, labels, collected) = Default::default();
            let key = (None, name);
            rbac.roles.insert(
                key.clone(),
                Role { rules, selectors, labels, stage: Stage::Existing, position: None, collected },
            );
            subject
                .into_iter()
                .for_each(|subject| rbac.bind(subject, None, Binding { role: key.clone(), stage: Stage::Existing }));
        };
        add(
            "cluster-admin".into(),
            vec![PolicyRule::new("*", "*", &["*"], &[])],
            Some(Subject::Group("system:cluster-admins".into())),
        );
        let Permission { verb, group, resource, .. } = Permission::use_scc("");
        for scc in builtin::NAMES {
            add(builtin::cluster_role(scc), vec![PolicyRule::new(verb.as_str(), &group, &[&resource], &[scc])], None);
        }
        add(
            "system:controller:statefulset-controller".into(),
            vec![
                PolicyRule::new("update", "apps", &["statefulsets/finalizers"], &[]),
                PolicyRule::new("update", "", &["pods/finalizers"], &[]),
            ],
            Some(Subject::User(User::service_account("kube-system", "statefulset-controller").name)),
        );
        rbac
    }

    fn bind(&mut self, subject: Subject, scope: Scope, binding: Binding) {
        self.bindings.entry(subject).or_default().entry(scope).or_default().push(binding);
    }

    pub(super) fn add_role(&mut self, placed: &ClusterObject<'_>, position: usize) -> Result<()> {
        let manifest = placed.manifest;
        let RoleObject { rules, aggregation } = manifest.parse()?;
        let labels =
            manifest.node().get("metadata").and_then(|metadata| metadata.get("labels")).map(|labels| labels.entries());
        let labels: Labels = labels
            .into_iter()
            .flatten()
            .map(|(key, entry)| (key.to_owned(), entry.value.text().unwrap_or_default()))
            .collect();
        let key = (placed.namespace.clone(), manifest.identity.name.clone());
        for label in labels.clone().into_iter().filter(|_| key.0.is_none()) {
            self.cluster_roles_by_label.entry(label).or_default().push(key.1.clone());
        }
        let stage = self.roles.get(&key).map_or(placed.stage, |earlier| earlier.stage.min(placed.stage));
        let selectors = if key.0.is_none() { aggregation.selectors } else { Vec::new() };
        self.roles.insert(
            key,
            Role { rules, selectors, labels, stage, position: Some(position), collected: OnceLock::new() },
        );
        Ok(())
    }

    /// `home` is where a service account with no namespace lives, if the binding has none to lend it.
    pub(super) fn add_binding(&mut self, placed: &ClusterObject<'_>, home: &str) -> Result<()> {
        let BindingObject { role, subjects } = placed.manifest.parse()?;
        let role = match (role.kind.as_str(), &placed.namespace) {
            ("Role", Some(namespace)) => (Some(namespace.clone()), role.name),
            ("ClusterRole", _) => (None, role.name),
            _ => return Ok(()),
        };
        for subject in subjects {
            let namespace = subject.namespace_or(placed.namespace.as_deref().unwrap_or(home));
            let subject = match subject.kind.as_str() {
                "ServiceAccount" => Subject::User(User::service_account(namespace, &subject.name).name),
                "User" => Subject::User(subject.name),
                "Group" => Subject::Group(subject.name),
                _ => continue,
            };
            self.bind(subject, placed.namespace.clone(), Binding { role: role.clone(), stage: placed.stage });
        }
        Ok(())
    }

    pub fn allows(&self, question: Question<'_>, stage: Stage) -> bool {
        let Question { user, verb, group, resource, namespace, name } = question;
        let scopes = [None, Some(namespace.to_owned()).filter(|namespace| !namespace.is_empty())];
        let bindings =
            self.bindings_of(user).flat_map(|by_scope| scopes.iter().filter_map(|scope| by_scope.get(scope))).flatten();
        let mut roles = bindings.flat_map(|binding| self.roles_of(binding, stage));
        user.groups.iter().any(|group| group == "system:masters")
            || roles.any(|role| {
                role.rules
                    .iter()
                    .any(|rule| rule.has_verb(verb) && rule.covers(group, resource) && rule.covers_name(name))
            })
    }

    /// Every rule that is bound to this user by name, in any namespace, in the order of the input.
    pub fn rules_of(&self, user: &User) -> Vec<BoundRule<'_>> {
        let mut rules = Vec::new();
        let home = user.as_service_account().map(|(namespace, _)| namespace);
        let by_name = self.bindings.get(&Subject::User(user.name.clone())).into_iter().flatten();
        let groups = user.groups.iter().filter_map(|group| self.bindings.get(&Subject::Group(group.clone())));
        let by_group = groups.flat_map(|by_scope| {
            [None, home.map(str::to_owned)].into_iter().filter_map(|scope| by_scope.get_key_value(&scope))
        });
        for (scope, bindings) in by_name.chain(by_group) {
            for role in bindings.iter().flat_map(|binding| self.roles_of(binding, Stage::Install)) {
                let bound = |(index, rule)| BoundRule {
                    rule,
                    namespace: scope.as_deref(),
                    written: role.position.map(|role| (role, index)),
                };
                rules.extend(role.rules.iter().enumerate().map(bound));
            }
        }
        rules.sort_by_key(|bound| (bound.written, bound.namespace));
        rules
    }

    fn bindings_of(&self, user: &User) -> impl Iterator<Item = &HashMap<Scope, Vec<Binding>>> {
        let subjects = user.groups.iter().cloned().map(Subject::Group).chain([Subject::User(user.name.clone())]);
        subjects.filter_map(|subject| self.bindings.get(&subject))
    }

    /// The roles whose own rules a binding grants at this stage.
    fn roles_of(&self, binding: &Binding, stage: Stage) -> Vec<&Role> {
        let Some(role) = self.roles.get(&binding.role).filter(|role| binding.stage.max(role.stage) <= stage) else {
            return Vec::new();
        };
        let collected =
            role.collected.get_or_init(|| self.collect(role, &mut HashSet::from([binding.role.1.as_str()])));
        let collected: Vec<&Role> =
            collected.iter().filter_map(|name| self.cluster_role(name)).filter(|role| role.stage <= stage).collect();
        if collected.is_empty() { vec![role] } else { collected }
    }

    fn cluster_role(&self, name: &str) -> Option<&Role> {
        self.roles.get(&(None, name.to_owned()))
    }

    /// Collected rules replace a role's own, which stay in force only if it collects none.
    fn collect<'r>(&'r self, role: &Role, seen: &mut HashSet<&'r str>) -> BTreeSet<String> {
        let mut collected = BTreeSet::new();
        for (name, member) in self.members(role) {
            if seen.insert(name) {
                let inherited = self.collect(member, seen);
                let collects = !inherited.is_empty()
                    || self.members(member).any(|(other, _)| other != name && collected.contains(other));
                collected.extend(inherited);
                collected.extend((!collects && !member.rules.is_empty()).then(|| name.to_owned()));
            }
        }
        collected
    }

    fn members<'r>(&'r self, role: &Role) -> impl Iterator<Item = (&'r str, &'r Role)> {
        role.selectors.iter().flat_map(|selector| {
            let names: BTreeSet<&str> = match selector.labels.clone().pop_first() {
                Some(label) => {
                    self.cluster_roles_by_label.get(&label).into_iter().flatten().map(String::as_str).collect()
                }
                None => self
                    .roles
                    .iter()
                    .filter(|(key, role)| key.0.is_none() && role.position.is_some())
                    .map(|(key, _)| key.1.as_str())
                    .collect(),
            };
            names.into_iter().filter_map(|name| {
                Some((name, self.cluster_role(name).filter(|member| selector.matches(&member.labels))?))
            })
        })
    }
}
