//! The objects that the input's operators may have made on this cluster: the metadata of all, and their own whole.

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::text::{Shown, list};

use super::account::Account;
use super::made::made;
use super::resource;
use crate::cluster::World;
use crate::cluster::live::{Cluster, Facts, file_of};
use crate::cluster::rbac::PolicyRule;
use crate::model::{Content, Evidence, Input, JudgedObjects, Options, Part, WithMetadata};
use crate::tools::api_server::{Detail, Failure, Reason, Resource, if_visible};

pub fn add_evidence(cluster: &Cluster, input: &Input, options: &mut Options) -> Result<()> {
    let Creators { rules, rules_of_finalizers } = Creators::of(input, options);
    // A wildcard is left aside: it covers groups such as the one for metrics, which is often down and stores nothing.
    rules.iter().flat_map(|rule| rule.groups()).try_for_each(|group| cluster.kinds.require_current(group))?;
    let matters = |it: &&Resource| {
        let covers = |rule: &PolicyRule| rule.covers(&it.group, &it.plural);
        let is_judged = Part::of(&it.group, &it.kind).is_some_and(|part| part != Part::Surrounding);
        rules.iter().any(covers) || (is_judged && rules_of_finalizers.iter().any(covers))
    };
    let searched = Vec::from_iter(cluster.kinds.all().filter(matters).filter(|resource| resource.is_searchable()));
    let found = cluster.api.each(&searched, |resource| children(cluster, resource, options.namespace.as_deref()))?;
    let mut partial = Vec::new();
    for (resource, (evidence, is_whole)) in searched.iter().zip(found) {
        options.evidence.extend(evidence);
        partial.extend((!is_whole).then(|| resource.qualified()));
    }
    if !partial.is_empty() {
        let kinds = list(partial);
        options.assumptions.push(format!("The owners of {kinds} could not be listed across the whole cluster."));
    }
    if rules.iter().any(|rule| rule.covers("", "secrets")) {
        options.assumptions.push(
            "clusterfit reads no Secret, so an owner that has only Secrets goes unseen. Name it with --owner.".into(),
        );
    }
    read_whole(cluster, input, options)
}

/// The rules by which the input's service accounts may create objects.
#[derive(Default)]
struct Creators {
    rules: Vec<PolicyRule>,
    /// Of the accounts that may finalize everything, so that the owners of their children do not matter.
    rules_of_finalizers: Vec<PolicyRule>,
}

impl Creators {
    fn of(input: &Input, options: &Options) -> Self {
        let mut creators = Self::default();
        // What is wrong with the input is reported when it is judged.
        let Ok(world) = World::new(&options.existing, input, options) else { return creators };
        let accounts = Account::each(&world, &JudgedObjects::default(), &options.evidence);
        for account in accounts.filter(|account| !account.children().is_empty()) {
            let finalizes_all = account.may_finalize(&resource::Resource::new("*", "*"));
            let rules = if finalizes_all { &mut creators.rules_of_finalizers } else { &mut creators.rules };
            rules.extend(account.rules.iter().map(|bound| bound.rule).filter(|rule| rule.has_verb("create")).cloned());
        }
        creators
    }
}

/// Reads those children that are the operators' own and have something to judge, and the facts of their namespaces.
fn read_whole(cluster: &Cluster, input: &Input, options: &mut Options) -> Result<()> {
    if options.evidence.children.is_empty() {
        return Ok(());
    }
    let Ok(world) = World::new(&options.existing, input, options) else { return Ok(()) };
    let mut own = made(&world, options);
    own.retain(|it| it.child.part != Part::Surrounding && matches!(it.child.content, Content::Unread));
    let children = Vec::from_iter(own.iter().map(|it| it.child));
    let found = cluster.api.each(&children, |child| {
        cluster.object(&child.kind.group, &child.kind.kind, child.namespace.as_deref(), &child.name)
    })?;
    let known = BTreeSet::from_iter(world.inventory.incoming().filter_map(|(_, object)| object.namespace.clone()));
    let namespaces = &BTreeSet::from_iter(children.iter().filter_map(|child| child.namespace.clone())) - &known;
    let positions = Vec::from_iter(own.iter().map(|it| it.position));
    let mut unread = Vec::new();
    for (position, object) in positions.into_iter().zip(found) {
        let child = &mut options.evidence.children[position];
        match object.map(|object| file_of(object.to_string())).transpose()?.and_then(|mut it| it.manifests.pop()) {
            Some(whole) => child.take_live(whole)?,
            None => unread.push(format!("{} {}", Shown(&child.kind.kind), Shown(&child.name))),
        }
    }
    if !unread.is_empty() {
        options.assumptions.push(format!("Of what the operator has made, {} could not be read.", list(unread)));
    }
    Facts::add_namespaces(cluster, &namespaces, options)
}

/// With whether they come from the whole cluster, and not just from the namespace.
fn children(cluster: &Cluster, resource: &Resource, namespace: Option<&str>) -> Result<(Evidence, bool), Failure> {
    let mut evidence = Evidence::default();
    let mut read = |namespace| {
        let add = |child: WithMetadata| _ = evidence.add(&resource.group, &resource.kind, &child);
        match cluster.api.list(&resource.collection(namespace), Detail::Metadata, "", add) {
            Err(failure) if failure.reason == Reason::Rejected => Ok(None),
            listed => if_visible(listed),
        }
    };
    let is_whole = read(None)?.is_some();
    if !is_whole && resource.namespaced {
        read(namespace)?;
    }
    Ok((evidence, is_whole))
}
