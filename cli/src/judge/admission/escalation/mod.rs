//! `rbac-escalation`: nobody may create or bind a role with more than they hold, short of `escalate` or `bind`.

mod objection;
mod permission;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use clusterfit_policy::User;
use clusterfit_policy::json::Path;
use clusterfit_policy::model::grant::RBAC_GROUP;
use rayon::prelude::*;

use self::objection::{Doubt, Objection};
use self::permission::{MAX_PERMISSIONS, Permission};
use crate::cluster::rbac::{Binding, PolicyRule, Rbac, Role, RoleName};
use crate::cluster::{ClusterObject, Fact, World};
use crate::model::{Options, Question, Reports, Stage};

/// No more is asked about a role once this many of its permissions are known to be missing.
const SHOWN_PERMISSIONS: usize = 6;

pub(super) fn check(world: &World<'_>, options: &Options) -> Reports {
    let sender = World::sender(options);
    let is_known = options.authority.is_some() || world.stored_bindings_of(&sender).next().is_some();
    // A service account is mostly named for its owner references, beside the RBAC that someone else installs for it.
    let is_asked_for = options.user.is_some() && (is_known || sender.as_service_account().is_none());
    if !is_asked_for {
        return Reports::new();
    }

    let mut pending = changes(world);
    let mut objections = round(world, options, &sender, &pending);
    let own = own_rbac(world, &sender);
    let about_own = Vec::from_iter(objections.extract_if(.., |position, _| own.contains(position)));
    // What has passed may be the role of a binding, or give the sender more, so the rest is tried again.
    while (1..pending.len()).contains(&objections.len()) {
        pending.retain(|position, _| objections.contains_key(position));
        objections = round(world, options, &sender, &pending);
    }
    let report = |(position, objection): (usize, Objection), doubt| {
        (position, objection.report(&world.inventory.objects[position], &sender, doubt))
    };
    let about_own = about_own.into_iter().map(|objection| report(objection, Some(Doubt::SendersOwn)));
    let doubt = (!is_known).then_some(Doubt::SenderUnknown);
    objections.into_iter().map(|objection| report(objection, doubt)).chain(about_own).collect()
}

/// The positions of the bindings that name a sending service account, and of their roles.
fn own_rbac(world: &World<'_>, sender: &User) -> HashSet<usize> {
    let (mut positions, mut roles) = (HashSet::new(), HashSet::new());
    for (position, _, fact) in world.inventory.each_fact().filter(|_| sender.as_service_account().is_some()) {
        if let Fact::Binding(binding) = fact
            && binding.singles_out(sender)
        {
            positions.insert(position);
            roles.extend(&binding.role);
        }
    }
    let facts = world.inventory.each_fact().filter(|(.., fact)| matches!(fact, Fact::Role(_)));
    positions.extend(facts.filter(|(_, object, _)| roles.contains(&role_name(object))).map(|(position, ..)| position));
    positions
}

fn role_name(role: &ClusterObject<'_>) -> RoleName {
    RoleName { namespace: role.namespace.clone(), name: role.manifest.identity.name.clone() }
}

/// The objections to the pending objects, in a cluster that has everything else.
fn round(
    world: &World<'_>,
    options: &Options,
    user: &User,
    pending: &BTreeMap<usize, Change<'_>>,
) -> BTreeMap<usize, Objection> {
    let cluster = world.cluster_without(&BTreeSet::from_iter(pending.keys().copied()));
    let roles = pending.values().filter(|change| matches!(change.fact, Fact::Role(_)));
    let pending_roles = roles.map(|change| role_name(change.object));
    let sender = Sender {
        world,
        rbac: &cluster.rbac,
        user,
        pending_roles: pending_roles.collect(),
        knows_every_role: options.seen_in_full.roles,
    };
    pending.par_iter().filter_map(|(position, change)| Some((*position, sender.may_apply(change).err()?))).collect()
}

/// A role, a binding or an SCC that the input creates or changes.
struct Change<'c> {
    object: &'c ClusterObject<'c>,
    fact: &'c Fact,
    is_update: bool,
}

impl Change<'_> {
    fn name(&self) -> &str {
        &self.object.manifest.identity.name
    }

    fn namespace(&self) -> &str {
        self.object.namespace.as_deref().unwrap_or_default()
    }
}

/// By position. Applying an object that equals the stored one sends nothing.
fn changes<'c>(world: &'c World<'c>) -> BTreeMap<usize, Change<'c>> {
    let (mut stored, mut changes) = (HashMap::new(), BTreeMap::new());
    for (position, object, fact) in world.inventory.each_fact() {
        let identity = &object.manifest.identity;
        let key = (&identity.kind, &object.namespace, &identity.name);
        if object.stage == Stage::Existing {
            stored.insert(key, fact);
            continue;
        }
        let is_changed = match (fact, stored.get(&key)) {
            (Fact::Role(new), Some(Fact::Role(old))) => {
                let keeps_labels = new.labels.iter().all(|(key, value)| old.labels.get(key) == Some(value));
                !(keeps_labels
                    && new.selectors == old.selectors
                    && (new.rules == old.rules || !new.selectors.is_empty()))
            }
            (Fact::Binding(new), Some(Fact::Binding(old))) => new != old,
            (Fact::Scc(new), Some(Fact::Scc(old))) => new != old,
            _ => matches!(fact, Fact::Role(_) | Fact::Binding(_) | Fact::Scc(_)),
        };
        if is_changed {
            changes.insert(position, Change { object, fact, is_update: stored.contains_key(&key) });
        }
    }
    changes
}

struct Sender<'s> {
    world: &'s World<'s>,
    rbac: &'s Rbac,
    user: &'s User,
    /// The input's roles that have not passed.
    pending_roles: HashSet<RoleName>,
    knows_every_role: bool,
}

impl Sender<'_> {
    fn may_apply(&self, change: &Change<'_>) -> Result<(), Objection> {
        let identity = &change.object.manifest.identity;
        let resource = &self.world.inventory.resource(identity.group(), &identity.kind).plural;
        let group = if matches!(change.fact, Fact::Scc(_)) { "security.openshift.io" } else { RBAC_GROUP };
        // A request to create has no name in its URL, so `resourceNames` never covers it.
        let (verb, name) = if change.is_update { ("patch", change.name()) } else { ("create", "") };
        let write = Question { user: self.user, verb, group, resource, namespace: change.namespace(), name };
        let may_write = self.may(write)? || (change.is_update && self.may(Question { verb: "update", ..write })?);
        match change.fact {
            Fact::Role(role) if !self.may(Question { verb: "escalate", ..write })? => self.holds_role(role, change)?,
            Fact::Binding(binding) => self.may_bind(binding, change.namespace())?,
            _ => {}
        }
        if may_write { Ok(()) } else { Err(Objection::MayNotWrite(Permission::Resource(write).to_string())) }
    }

    fn holds_role(&self, role: &Role, change: &Change<'_>) -> Result<(), Objection> {
        if !role.selectors.is_empty() {
            // Only who holds everything may aggregate, and that includes `escalate`.
            return Err(Objection::Aggregates);
        }
        match self.missing(role.rules.iter(), change.namespace())? {
            Some((rule, missing)) => Err(Objection::NotHeld(Path::of(&["rules"]).index(rule), missing)),
            None => Ok(()),
        }
    }

    fn may_bind(&self, binding: &Binding, namespace: &str) -> Result<(), Objection> {
        let Some(role) = &binding.role else { return Ok(()) };
        let resource = if role.namespace.is_some() { "roles" } else { "clusterroles" };
        if self.may(Question {
            user: self.user,
            verb: "bind",
            group: RBAC_GROUP,
            resource,
            namespace,
            name: &role.name,
        })? {
            return Ok(());
        }
        let Some(rules) = self.rbac.rules_of_role(role) else {
            let objection = match self.pending_roles.contains(role) {
                true => Objection::RoleRefused,
                false if self.knows_every_role => Objection::RoleMissing,
                false => Objection::RoleUnknown,
            };
            return Err(objection(role.name.clone()));
        };
        match self.missing(rules.into_iter(), namespace)? {
            Some((_, missing)) => Err(Objection::NotHeld(Path::of(&["roleRef"]), missing)),
            None => Ok(()),
        }
    }

    /// The first permissions of these rules that the sender lacks, with the index of the first rule that has one.
    fn missing<'r>(
        &self,
        rules: impl Iterator<Item = &'r PolicyRule>,
        namespace: &str,
    ) -> Result<Option<(usize, Vec<String>)>, Objection> {
        let (mut first_rule, mut missing, mut asked) = (None, Vec::new(), 0);
        for (index, rule) in rules.enumerate() {
            for permission in Permission::all_of(rule, self.user, namespace) {
                asked += 1;
                if asked > MAX_PERMISSIONS {
                    return Err(Objection::TooLarge);
                }
                let is_held = match permission {
                    Permission::Resource(question) => self.may(question)?,
                    Permission::Url { verb, url } => self.rbac.allows_url(self.user, namespace, verb, url),
                };
                if !is_held {
                    let first_rule = *first_rule.get_or_insert(index);
                    if missing.len() == SHOWN_PERMISSIONS {
                        missing.push("and more".to_owned());
                        return Ok(Some((first_rule, missing)));
                    }
                    missing.push(permission.to_string());
                }
            }
        }
        Ok(first_rule.map(|rule| (rule, missing)))
    }

    fn may(&self, question: Question<'_>) -> Result<bool, Objection> {
        self.world.cluster.allows(self.rbac, question, Stage::Install).map_err(Objection::LookupFailed)
    }
}
