//! A service account that runs a workload, and what its rules reveal about it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use clusterfit_policy::json::Path;
use clusterfit_policy::{Finding, Grant, Outcome, Subject, User};

use super::need::Need;
use super::resource::Resource;
use crate::cluster::World;
use crate::cluster::rbac::{BoundRule, HeldRules, service_accounts_in};
use crate::judge::engine::pods_of;
use crate::model::{Cure, Evidence, JudgedObjects, Proof, Report, Stage};

/// Creating these says nothing about creating children.
const NOT_CHILDREN: [&str; 2] = ["events", "leases"];

pub(super) struct Account<'w> {
    pub world: &'w World<'w>,
    pub user: User,
    pub name: String,
    pub rules: HeldRules<'w>,
    /// The position of the first workload that runs as it, or else of its first binding.
    pub workload: usize,
    /// Whether each resource that the input or the cluster declares is namespaced.
    declared: Rc<HashMap<Resource, bool>>,
}

impl<'w> Account<'w> {
    pub fn all(world: &'w World<'w>, judged: &JudgedObjects<'_>, evidence: &Evidence) -> Vec<Self> {
        Self::each(world, judged, evidence).collect()
    }

    /// One at a time, since each has an index of its rules.
    pub fn each(
        world: &'w World<'w>,
        judged: &JudgedObjects<'_>,
        evidence: &Evidence,
    ) -> impl Iterator<Item = Self> + use<'w> {
        let saved = evidence.crds.iter().map(|crd| (Resource::new(crd.group(), crd.plural()), crd.is_namespaced()));
        let resources = world.inventory.resources.iter();
        let known = resources.map(|((group, _), found)| (Resource::new(group, &found.plural), found.namespaced));
        let declared = Rc::new(saved.chain(known).collect());
        let running = running_accounts(world, judged);
        // RBAC is often kept in a file of its own.
        let workloads = if running.is_empty() { bound_accounts(world) } else { running };
        let account = move |((namespace, name), workload): ((String, String), usize)| {
            let user = User::service_account(&namespace, &name).authenticated();
            Self {
                world,
                rules: world.cluster.rbac.rules_of(&user),
                user,
                name,
                workload,
                declared: Rc::clone(&declared),
            }
        };
        workloads.into_iter().map(account)
    }

    pub fn is_declared(&self, resource: &Resource) -> bool {
        self.declared.contains_key(resource)
    }

    pub fn declared_in(&self, group: &str) -> impl Iterator<Item = &Resource> {
        self.declared.keys().filter(move |resource| resource.group == group)
    }

    pub fn is_cluster_scoped(&self, resource: &Resource) -> bool {
        self.declared.get(resource) == Some(&false)
    }

    pub fn rules_for(&self, verb: &str, resource: &Resource) -> impl Iterator<Item = &BoundRule<'w>> {
        self.rules.allowing(verb, &resource.group, &resource.plural)
    }

    pub fn may(&self, verb: &str, resource: &Resource) -> bool {
        self.rules_for(verb, resource).next().is_some()
    }

    pub fn may_write(&self, resource: &Resource) -> bool {
        self.may("update", resource) || self.may("patch", resource)
    }

    /// Whether only a ClusterRoleBinding can grant it, as for a cluster-scoped owner.
    pub fn needs_cluster_wide(&self, need: &impl Need) -> bool {
        let permission = need.permission(&self.world.inventory.home);
        permission.namespace.is_none()
            || self.is_cluster_scoped(&Resource::new(&permission.group, &permission.resource))
    }

    /// Whether it has the permission anywhere.
    pub fn holds(&self, need: &impl Need) -> bool {
        let (permission, is_local) = (need.permission(""), !self.needs_cluster_wide(need));
        let home = self.user.as_service_account().filter(|_| is_local).map_or("", |(namespace, _)| namespace);
        let resource = Resource::of(&permission);
        self.rules_for(permission.verb.as_str(), &resource).any(|bound| bound.namespace.is_none() || is_local)
            || self.holds_in(need, home, "")
    }

    /// Empty text stands for cluster-wide, and for every name.
    pub fn holds_in(&self, need: &impl Need, namespace: &str, name: &str) -> bool {
        self.world.cluster.has(&self.user, &need.permission(namespace), name, Stage::Install) == Ok(true)
    }

    pub fn may_finalize(&self, owner: &Resource) -> bool {
        self.holds(owner)
    }

    /// Whether its workload shows a program of this name: as its own name, a command or an image.
    pub fn runs(&self, program: &str) -> bool {
        let workload = self.world.inventory.objects[self.workload].manifest;
        let spellings = [format!("/{program}\""), format!("/{program}:"), format!("[\"{program}\"")];
        [&self.name, &workload.identity.name].iter().any(|name| program.starts_with(*name))
            || spellings.iter().any(|spelling| workload.json.contains(spelling))
    }

    /// Each group and resource as its rules spell them, with the rule.
    pub fn named(&self) -> impl Iterator<Item = (Resource, &BoundRule<'w>)> {
        self.rules.iter().flat_map(|bound| {
            let resources =
                move |group| bound.rule.resources.iter().map(move |resource| (Resource::new(group, resource), bound));
            bound.rule.groups().flat_map(resources)
        })
    }

    /// The owners of the `/finalizers` subresources that its rules name, whatever the verb.
    pub fn named_finalizers(&self) -> impl Iterator<Item = (Resource, &BoundRule<'w>)> {
        self.named().filter_map(|(named, bound)| {
            Some((Resource::new(&named.group, named.plural.strip_suffix("/finalizers")?), bound))
        })
    }

    /// What it may create that could be another object's child.
    pub fn children(&self) -> BTreeSet<Resource> {
        let is_child =
            |plural: &str| !NOT_CHILDREN.contains(&plural) && !plural.ends_with("reviews") && !plural.contains('/');
        // `resourceNames` never matches a create.
        let creates = self.named().filter(|(named, bound)| {
            bound.rule.has_verb("create") && bound.rule.names.is_empty() && is_child(&named.plural)
        });
        creates.map(|(named, _)| named).collect()
    }

    /// The custom kinds that it seems to reconcile, by the strongest sign that finds any.
    pub fn reconciled(&self) -> Vec<Resource> {
        let mut watched = BTreeSet::new();
        for (named, _) in self.named().filter(|(named, bound)| named.is_custom() && bound.rule.has_verb("watch")) {
            match named.plural.as_str() {
                "*" => watched.extend(self.declared_in(&named.group).cloned()),
                plural if !plural.contains('/') => drop(watched.insert(named)),
                _ => {}
            }
        }
        let signs: [&dyn Fn(&Resource) -> bool; 3] =
            [&|kind| self.may_write(&kind.sub("status")), &|kind| self.may_write(kind), &|kind| self.is_declared(kind)];
        let found = signs.into_iter().map(|sign| Vec::from_iter(watched.iter().filter(|kind| sign(kind)).cloned()));
        found.into_iter().find(|kinds| !kinds.is_empty()).unwrap_or_default()
    }

    /// Where it creates such a child that was seen in this namespace, if it may not do so everywhere. An operator with
    /// Roles may have been tested in another namespace than the input names.
    pub fn confinement(&self, child: &Resource, seen_in: &str) -> Option<&'w str> {
        let namespaces: Vec<_> = self.rules_for("create", child).map(|bound| bound.namespace).collect::<Option<_>>()?;
        namespaces.into_iter().min_by_key(|namespace| *namespace != seen_in)
    }

    /// The rule that lets it work with the kind, which is where the missing one belongs.
    pub fn rule_about(&self, need: &impl Need) -> Option<&BoundRule<'w>> {
        need.neighbours().iter().find_map(|(verb, resource)| self.rules_for(verb, resource).next())
    }

    /// A report at `rule`, or at the workload if that rule is not in the input. Its cure adds the needs.
    pub fn report<N: Need>(
        &self,
        outcome: Outcome,
        rule: Option<&BoundRule<'_>>,
        problem: String,
        needs: &[N],
    ) -> (usize, Report) {
        let written = rule
            .and_then(|bound| bound.written)
            .filter(|(role, _)| self.world.inventory.objects[*role].stage != Stage::Existing);
        let (position, path) =
            written.map_or((self.workload, Path::default()), |(role, index)| (role, Path::of(&["rules"]).index(index)));
        let subject = Subject::of(&self.user);
        let lead = if written.is_some() { "is in a role of" } else { "this object names" };
        let finding = Finding::new(N::RULE, path, format!("{lead} {subject}, which {problem}"));
        let verdict = if outcome == Outcome::Refused { "cannot" } else { "may be unable to" };
        let purposes = Vec::from_iter(BTreeSet::from_iter(needs.iter().map(N::purpose))).join(", or ");
        let scope =
            |need| self.rule_about(need).and_then(|bound| bound.namespace).filter(|_| !self.needs_cluster_wide(need));
        let cure = self.adding(&Vec::from_iter(needs.iter().map(|need| (need, scope(need)))));
        (position, Report::new(outcome, format!("{subject} {verdict} {purposes}"), vec![finding]).cure(cure))
    }

    /// The rules for these needs, each in a namespace or cluster-wide.
    pub fn adding<N: Need>(&self, needs: &[(&N, Option<&str>)]) -> Cure {
        let grant = |(need, namespace): &(&N, Option<&str>)| Grant {
            subject: Subject::of(&self.user),
            permission: need.permission(namespace.unwrap_or_default()),
            names: BTreeSet::new(),
        };
        Cure::permitting(needs.iter().map(grant).collect()).proven(Proof::None)
    }
}

/// By namespace and name, with the position of the first object that mentions the account.
type Mentions = BTreeMap<(String, String), usize>;

fn running_accounts(world: &World<'_>, judged: &JudgedObjects<'_>) -> Mentions {
    let mut accounts = Mentions::new();
    for (position, object) in world.inventory.incoming() {
        let pods = match judged.get(position) {
            Some(judged) => judged.pods.clone(),
            None => pods_of(object.manifest, &object.manifest.json, &world.settings.pods),
        };
        for pod in pods {
            accounts.entry((object.namespace.clone().unwrap_or_default(), pod.service_account())).or_insert(position);
        }
    }
    accounts
}

fn bound_accounts(world: &World<'_>) -> Mentions {
    let mut accounts = Mentions::new();
    for (position, object) in world.inventory.incoming() {
        for account in service_accounts_in(object.manifest) {
            let namespace = account.namespace_or(object.namespace.as_ref().unwrap_or(&world.inventory.home)).to_owned();
            accounts.entry((namespace, account.name)).or_insert(position);
        }
    }
    accounts
}
