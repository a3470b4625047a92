//! Which service account of the input has made a stored object.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::account::Account;
use super::names::Names;
use super::resource::Resource;
use crate::cluster::{Fact, World};
use crate::model::{Child, Evidence, Instances, Ownership, Part, Stage, is_custom_group};

/// The children that Kubernetes' own controllers make, and the kinds of their owners.
const MADE_BY_KUBERNETES: [(&str, &[&str]); 7] = [
    ("ControllerRevision", &["DaemonSet", "StatefulSet"]),
    ("EndpointSlice", &["Endpoints", "Service"]),
    ("Job", &["CronJob"]),
    ("PersistentVolumeClaim", &["Pod", "StatefulSet"]),
    ("Pod", &["DaemonSet", "Job", "Node", "ReplicaSet", "ReplicationController", "StatefulSet"]),
    ("ReplicaSet", &["Deployment"]),
    ("ReplicationController", &["DeploymentConfig"]),
];
/// How the names of the field managers start that are the control plane or a person.
const NO_OPERATORS: [&str; 7] =
    ["kube-controller-manager", "kubelet", "kubectl", "k3s", "microshift", "openshift-controller-manager", "helm"];
/// What kubebuilder and the client libraries call every operator.
const COMMON_PROGRAMS: [&str; 5] =
    ["manager", "Go-http-client", "OpenAPI-Generator", "fabric8-kubernetes-client", "kopf"];

/// An ownership, with its kinds as RBAC names them.
pub(super) struct Reference<'e> {
    pub ownership: &'e Ownership,
    pub instances: &'e Instances,
    pub owner: Resource,
    pub child: Resource,
}

impl<'e> Reference<'e> {
    /// Those that an operator may have set, in the order of their ownerships.
    pub fn all(names: &Names, evidence: &'e Evidence) -> Vec<Self> {
        let by_operators = evidence.ownerships.iter().filter(|(ownership, _)| !is_no_operators(ownership));
        let reference = |(ownership, instances): (&'e Ownership, _)| Self {
            ownership,
            instances,
            owner: names.resource(&ownership.owner),
            child: names.resource(&ownership.child),
        };
        by_operators.map(reference).collect()
    }
}

fn is_no_operator(program: &str) -> bool {
    program == "oc" || NO_OPERATORS.iter().any(|start| program.starts_with(start))
}

fn is_no_operators(Ownership { owner, child, manager, .. }: &Ownership) -> bool {
    let is_built_in = |group: &str| !is_custom_group(group);
    match manager {
        Some(manager) => is_no_operator(manager),
        None => {
            is_built_in(&owner.group)
                && is_built_in(&child.group)
                && MADE_BY_KUBERNETES.iter().any(|(kind, owners)| *kind == child.kind && owners.contains(&&*owner.kind))
        }
    }
}

/// Whether something holds for the account at a position.
type Sign<'s> = &'s dyn Fn(usize, &Account<'_>) -> bool;

/// What ties a reference to an account. No object records who has created it, only which program.
pub(super) struct Signs<'s, 'w> {
    accounts: &'s [Account<'w>],
    /// The kinds that the input defines.
    own_kinds: HashSet<Resource>,
    /// By account: the kinds that its rules show it to reconcile, and the API groups that they name.
    reconciled: Vec<HashSet<Resource>>,
    groups: Vec<HashSet<&'s str>>,
    /// By account: the programs that have made children for the kinds that it reconciles.
    managers: HashMap<usize, BTreeSet<&'s str>>,
    /// The programs that have made children for a custom kind that no account of the input knows.
    strangers: BTreeSet<&'s str>,
}

impl<'s, 'w> Signs<'s, 'w> {
    pub fn new(world: &World<'_>, accounts: &'s [Account<'w>], references: &'s [Reference<'s>]) -> Self {
        let own_kinds = world.inventory.each_fact().filter_map(|(_, object, fact)| match fact {
            Fact::Crd(crd) if object.stage != Stage::Existing => Some(Resource::new(crd.group(), crd.plural())),
            _ => None,
        });
        let groups = |account: &'s Account<'w>| account.rules.iter().flat_map(|bound| bound.rule.groups()).collect();
        let mut signs = Self {
            accounts,
            own_kinds: own_kinds.collect(),
            reconciled: accounts.iter().map(|account| HashSet::from_iter(account.reconciled())).collect(),
            groups: accounts.iter().map(groups).collect(),
            managers: HashMap::new(),
            strangers: BTreeSet::new(),
        };
        for Reference { ownership, owner, child, .. } in references.iter().filter(|it| it.owner.is_custom()) {
            let Some(manager) = ownership.manager.as_deref() else { continue };
            for (position, account) in accounts.iter().enumerate() {
                if signs.reconciles(position, owner) && account.may("create", child) {
                    signs.managers.entry(position).or_default().insert(manager);
                }
            }
            if (0..accounts.len()).all(|position| !signs.knows(position, owner)) {
                signs.strangers.insert(manager);
            }
        }
        signs
    }

    fn reconciles(&self, position: usize, kind: &Resource) -> bool {
        let account = &self.accounts[position];
        let is_in_charge = self.own_kinds.contains(kind) || account.may_write(&kind.sub("status"));
        self.reconciled[position].contains(kind) || (is_in_charge && account.rule_about(kind).is_some())
    }

    /// A plugin of another operator may be handed its owner, and read only other kinds of that group.
    fn knows(&self, position: usize, kind: &Resource) -> bool {
        self.accounts[position].rule_about(kind).is_some()
            || (kind.is_custom() && self.groups[position].contains(&*kind.group))
    }

    fn is_managed_by(&self, position: usize, reference: &Reference<'_>) -> bool {
        reference.ownership.manager.as_deref().is_some_and(|manager| {
            self.managers.get(&position).is_some_and(|known| known.contains(manager))
                || self.accounts[position].runs(manager)
        })
    }

    /// Not if it cannot read the owner, or if its program is known and another one has set this reference.
    pub fn is_certain(&self, position: usize, reference: &Reference<'_>) -> bool {
        let has_other_manager = reference.ownership.manager.is_some() && self.managers.contains_key(&position);
        self.is_managed_by(position, reference)
            || (!has_other_manager && self.accounts[position].rule_about(&reference.owner).is_some())
    }

    fn can_have_made(&self, position: usize, reference: &Reference<'_>) -> bool {
        let (account, Reference { owner, child, ownership, .. }) = (&self.accounts[position], reference);
        let (is_managed, knows_owner) = (self.is_managed_by(position, reference), self.knows(position, owner));
        let may_adopt = is_managed && account.may_write(child);
        if !may_adopt && !account.may("create", child) {
            return false;
        }
        // Many operators are called `manager`, so that name alone ties nothing to a custom kind.
        if is_managed {
            return knows_owner || !owner.is_custom();
        }
        // Who creates a Certificate leaves its children to cert-manager.
        let only_orders_it = owner.is_custom() && !self.reconciles(position, owner) && account.may("create", owner);
        let is_strangers = ownership.manager.as_deref().is_some_and(|manager| self.strangers.contains(manager));
        knows_owner && !only_orders_it && !is_strangers
    }

    /// The accounts that can have made it, narrowed by each sign that fits any of them.
    pub fn makers(&self, reference: &Reference<'_>) -> Vec<usize> {
        let (owner, everything) = (&reference.owner, Resource::new("*", "*"));
        let signs: [Sign<'_>; 5] = [
            &|_, account| reference.ownership.manager.as_deref().is_some_and(|manager| account.runs(manager)),
            &|_, account| !account.may("*", &everything),
            &|_, account| account.may_write(&owner.sub("status")),
            &|_, account| account.may("watch", owner),
            &|position, _| self.is_managed_by(position, reference),
        ];
        let possible = (0..self.accounts.len()).filter(|position| self.can_have_made(*position, reference)).collect();
        signs.into_iter().fold(possible, |makers: Vec<usize>, sign| {
            let fitting = Vec::from_iter(makers.iter().copied().filter(|maker| sign(*maker, &self.accounts[*maker])));
            if fitting.is_empty() { makers } else { fitting }
        })
    }

    /// Whether it is sure to be this account's work. Wildcards would let an account answer for the whole cluster.
    fn is_own(&self, position: usize, reference: &Reference<'_>) -> bool {
        let (account, owner) = (&self.accounts[position], &reference.owner);
        let has_wildcards = account.may("create", &Resource::new("*", "*"));
        let is_tied = self.own_kinds.contains(owner)
            || self.reconciled[position].contains(owner)
            || self.is_named_after(position, reference.ownership.manager.as_deref())
            || (!has_wildcards && self.is_managed_by(position, reference));
        is_tied && self.is_certain(position, reference)
    }

    fn is_named_after(&self, position: usize, program: Option<&str>) -> bool {
        program
            .is_some_and(|it| !COMMON_PROGRAMS.contains(&it) && !is_no_operator(it) && self.accounts[position].runs(it))
    }

    /// The accounts that have made it, unless they cannot be told apart.
    pub fn makers_of_child(&self, child: &Child, names: &Names, references: &[Reference<'_>]) -> Vec<usize> {
        if child.owner.is_some() {
            let find = |own| references.binary_search_by(|it| it.ownership.cmp(own)).ok().map(|at| &references[at]);
            let own = |it| self.makers(it).into_iter().filter(move |maker| self.is_own(*maker, it));
            return child.ownerships.iter().filter_map(find).flat_map(own).collect();
        }
        // Without managedFields, nothing tells the operator's work from a person's.
        let Some(author) = child.author.as_deref() else { return Vec::new() };
        let kind = names.resource(&child.kind);
        // A namespaced resource cannot own a ClusterRoleBinding. What `oc adm policy` makes has a name like this.
        let may_be_for_pods = child.kind.kind != "Namespace" && !child.name.starts_with("system:");
        // A name that other operators have too ties it only to what lies beside it.
        let is_shared = COMMON_PROGRAMS.contains(&author) || self.strangers.contains(author);
        let siblings = references.iter().filter(|Reference { ownership, .. }| {
            ownership.manager.as_deref() == Some(author) && (!is_shared || ownership.namespace == child.namespace)
        });
        let is_tied = |position: usize| match child.part {
            _ if self.is_named_after(position, Some(author)) => true,
            _ if !self.managers.get(&position).is_some_and(|known| known.contains(author)) => false,
            Part::Surrounding => may_be_for_pods,
            _ => siblings.clone().any(|it| self.can_have_made(position, it) && self.is_own(position, it)),
        };
        (0..self.accounts.len())
            .filter(|position| is_tied(*position) && self.accounts[*position].may("create", &kind))
            .collect()
    }
}
