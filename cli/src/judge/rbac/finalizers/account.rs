//! A service account that runs a workload, and what its rules reveal about it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::{self, Display};
use std::rc::Rc;

use clusterfit_policy::json::Path;
use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Grant, Outcome, Permission, Rule, Subject, User};

use crate::cluster::World;
use crate::cluster::rbac::{BoundRule, HeldRules, service_accounts_in};
use crate::judge::engine::pods_of;
use crate::model::{Cure, Evidence, JudgedObjects, Proof, Question, Report, Stage};

/// Creating these says nothing about creating children.
const NOT_CHILDREN: [&str; 2] = ["events", "leases"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Resource {
    pub group: String,
    pub plural: String,
}

impl Resource {
    pub fn new(group: &str, plural: &str) -> Self {
        Self { group: group.to_owned(), plural: plural.to_owned() }
    }

    pub fn is_custom(&self) -> bool {
        self.group.contains('.')
            && !self.group.ends_with(".openshift.io")
            && built_in_kinds().all(|kind| kind.group != self.group)
    }

    pub fn sub(&self, subresource: &str) -> Self {
        Self::new(&self.group, &format!("{}/{subresource}", self.plural))
    }
}

impl Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", Shown(&self.plural), Shown(if self.group.is_empty() { "core" } else { &self.group }))
    }
}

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

    /// A RoleBinding cannot grant this for a cluster-scoped owner.
    pub fn may_finalize(&self, owner: &Resource) -> bool {
        let is_local = !self.is_cluster_scoped(owner);
        let home = self.user.as_service_account().filter(|_| is_local).map_or("", |(namespace, _)| namespace);
        self.rules_for("update", &owner.sub("finalizers")).any(|bound| bound.namespace.is_none() || is_local)
            || self.may_finalize_in(owner, home, "")
    }

    /// Empty text stands for cluster-wide, and for every name.
    pub fn may_finalize_in(&self, owner: &Resource, namespace: &str, name: &str) -> bool {
        let (Resource { group, plural }, cluster) = (&owner.sub("finalizers"), &self.world.cluster);
        let question = Question { user: &self.user, verb: "update", group, resource: plural, namespace, name };
        cluster.allows(&cluster.rbac, question, Stage::Install) == Ok(true)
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

    /// The rule that lets it see the owner, which is where the missing one belongs.
    pub fn rule_about(&self, owner: &Resource) -> Option<&BoundRule<'w>> {
        ["watch", "list", "get"].into_iter().find_map(|verb| self.rules_for(verb, owner).next())
    }

    /// A report at `rule`, or at the workload if that rule is not in the input.
    pub fn report(
        &self,
        outcome: Outcome,
        rule: Option<&BoundRule<'_>>,
        problem: String,
        owners: &[Resource],
    ) -> (usize, Report) {
        let written = rule
            .and_then(|bound| bound.written)
            .filter(|(role, _)| self.world.inventory.objects[*role].stage != Stage::Existing);
        let (position, path) =
            written.map_or((self.workload, Path::default()), |(role, index)| (role, Path::of(&["rules"]).index(index)));
        let subject = Subject::of(&self.user);
        let lead = if written.is_some() { "is bound to" } else { "this object names" };
        let finding = Finding::new(Rule::RbacFinalizers, path, format!("{lead} {subject}, which {problem}"));
        let verdict = if outcome == Outcome::Refused { "cannot" } else { "may be unable to" };
        let report = Report::new(outcome, format!("{subject} {verdict} set blocking owner references"), vec![finding]);
        let scope =
            |owner| self.rule_about(owner).and_then(|bound| bound.namespace).filter(|_| !self.is_cluster_scoped(owner));
        let owners = Vec::from_iter(owners.iter().map(|owner| (owner, scope(owner))));
        (position, (!owners.is_empty()).then(|| self.adding(&owners)).into_iter().fold(report, Report::cure))
    }

    /// The rules for these owners, each in a namespace or cluster-wide.
    pub fn adding(&self, owners: &[(&Resource, Option<&str>)]) -> Cure {
        let grant = |(owner, namespace): &(&Resource, Option<&str>)| Grant {
            subject: Subject::of(&self.user),
            permission: Permission::update_finalizers(&owner.group, &owner.plural, namespace.unwrap_or_default()),
            names: BTreeSet::new(),
        };
        Cure::permitting(owners.iter().map(grant).collect()).proven(Proof::None)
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

/// `update on a/finalizers (group), b/finalizers (group)`, in full: each is a rule that someone has to add.
pub(super) fn update_on(owners: &[Resource]) -> String {
    format!("update on {}", Vec::from_iter(owners.iter().map(|owner| owner.sub("finalizers").to_string())).join(", "))
}
