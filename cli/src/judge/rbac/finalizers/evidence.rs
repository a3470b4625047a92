//! `--owners-from` and `--live`: stored objects show which blocking references an operator really sets.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule};

use super::guess::reconciled;
use super::names::Names;
use crate::cluster::{Fact, World};
use crate::judge::rbac::account::Account;
use crate::judge::rbac::need::in_words;
use crate::judge::rbac::resource::Resource;
use crate::model::{Evidence, Instances, Ownership, Report, Reports, Stage};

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

/// An ownership, with its kinds as RBAC names them.
struct Reference<'e> {
    ownership: &'e Ownership,
    instances: &'e Instances,
    owner: Resource,
    child: Resource,
}

pub(super) struct Learnt {
    pub reports: Reports,
    /// The positions of the accounts that have made any of the objects.
    pub makers: HashSet<usize>,
}

pub(super) fn run(world: &World<'_>, accounts: &[Account<'_>], names: &Names, evidence: &Evidence) -> Learnt {
    let by_operators = evidence.ownerships.iter().filter(|(ownership, _)| !is_no_operators(ownership));
    let references = Vec::from_iter(by_operators.map(|(ownership, instances)| Reference {
        ownership,
        instances,
        owner: names.resource(&ownership.owner),
        child: names.resource(&ownership.child),
    }));
    let signs = Signs::new(world, accounts, &references);
    let mut learnt = Learnt { reports: Reports::new(), makers: HashSet::new() };
    let mut lacking: BTreeMap<(usize, &Resource), (&Reference<'_>, bool)> = BTreeMap::new();
    for reference in &references {
        let makers = signs.makers(reference);
        learnt.makers.extend(&makers);
        // Of accounts that cannot be told apart, the one that has the rule is taken to be the maker.
        let is_cured = || makers.iter().any(|maker| may_block(&accounts[*maker], reference));
        if reference.ownership.is_blocking && !is_cured() {
            for maker in makers {
                let is_certain = signs.is_certain(maker, reference);
                let known = lacking.entry((maker, &reference.owner)).or_insert((reference, is_certain));
                *known = if is_certain && !known.1 { (reference, true) } else { *known };
            }
        }
    }
    for ((maker, _), (reference, is_certain)) in lacking {
        learnt.reports.push(report(&accounts[maker], reference, is_certain));
    }
    if let Some(account) = accounts.first().filter(|_| evidence.is_named && learnt.makers.is_empty()) {
        let problem = "no service account of the input can have made any object of --owners-from";
        let finding = Finding::new(Rule::NotJudged, Path::default(), problem);
        let report = Report::new(Outcome::Warned, "the operator's owners are still unknown".into(), vec![finding]);
        learnt.reports.push((account.workload, report.advice("save the objects that this operator has made")));
    }
    learnt
}

fn is_no_operators(Ownership { owner, child, manager, .. }: &Ownership) -> bool {
    let is_built_in = |group: &str| !Resource::new(group, "").is_custom();
    match manager {
        Some(manager) => NO_OPERATORS.iter().any(|start| manager.starts_with(start)),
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
struct Signs<'s, 'w> {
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
    fn new(world: &World<'_>, accounts: &'s [Account<'w>], references: &'s [Reference<'s>]) -> Self {
        let own_kinds = world.inventory.each_fact().filter_map(|(_, object, fact)| match fact {
            Fact::Crd(crd) if object.stage != Stage::Existing => Some(Resource::new(crd.group(), crd.plural())),
            _ => None,
        });
        let groups = |account: &'s Account<'w>| account.rules.iter().flat_map(|bound| bound.rule.groups()).collect();
        let mut signs = Self {
            accounts,
            own_kinds: own_kinds.collect(),
            reconciled: accounts.iter().map(|account| HashSet::from_iter(reconciled(account))).collect(),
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
    fn is_certain(&self, position: usize, reference: &Reference<'_>) -> bool {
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
    fn makers(&self, reference: &Reference<'_>) -> Vec<usize> {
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
}

/// Where the rule must hold: in the child's namespace, or cluster-wide if this is None.
fn scope<'r>(account: &'r Account<'_>, reference: &'r Reference<'_>) -> Option<&'r str> {
    let namespace =
        reference.ownership.namespace.as_deref().filter(|_| !account.is_cluster_scoped(&reference.owner))?;
    let mut creating = account.rules_for("create", &reference.child).map(|bound| bound.namespace).peekable();
    let first = creating.peek().copied().flatten();
    // An operator with Roles may have been tested in another namespace than the input names.
    if creating.any(|within| within.is_none_or(|within| within == namespace)) {
        Some(namespace)
    } else {
        first.or(Some(namespace))
    }
}

fn may_block(account: &Account<'_>, reference: &Reference<'_>) -> bool {
    let namespace = scope(account, reference).unwrap_or_default();
    let may = |name: &str| account.holds_in(&reference.owner, namespace, name);
    may("") || reference.instances.owner_names.iter().all(|name| may(name))
}

fn report(account: &Account<'_>, reference: &Reference<'_>, is_certain: bool) -> (usize, Report) {
    let (Reference { ownership, instances, .. }, owners) = (reference, std::slice::from_ref(&reference.owner));
    let problem = format!(
        "lacks {}, and {} {} has the blocking owner {} {}",
        in_words(owners),
        Shown(&ownership.child.kind),
        Shown(&instances.example),
        Shown(&ownership.owner.kind),
        Shown(instances.owner_names.first().map_or("", String::as_str)),
    );
    let outcome = if is_certain { Outcome::Refused } else { Outcome::Warned };
    let (position, mut report) = account.report(outcome, account.rule_about(&reference.owner), problem, owners);
    let namespace = scope(account, reference).and_then(|namespace| {
        account.rules_for("create", &reference.child).all(|bound| bound.namespace.is_some()).then_some(namespace)
    });
    report.cures = vec![account.adding(&[(&reference.owner, namespace)])];
    if !is_certain {
        let program = ownership.manager.as_deref().map(|name| format!(", by the program {}", Shown(name)));
        report.notes.push(format!("Another operator may have set that reference{}.", program.unwrap_or_default()));
    }
    (position, report)
}
