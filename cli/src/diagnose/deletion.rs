//! Objects that are stuck deleting: their finalizers, and the children that hold them.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use clusterfit_policy::text::{Shown, list};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::jiff::Timestamp;

use super::answer::{Answer, Diagnosis, ObjectName, Offer, Problem, evidence};
use super::query::Scope;
use super::shell::Shell;
use crate::cluster::live::Cluster;
use crate::model::WithMetadata;
use crate::text::json_patch::Operation;
use crate::tools::api_server::{Detail, Reason, Resource};

const FOREGROUND: &str = "foregroundDeletion";
/// Kubernetes removes these by itself, and removing one by hand may lose data.
const PROTECTIONS: [(&str, &str); 2] = [
    ("kubernetes.io/pvc-protection", "delete the pods that use the claim"),
    ("kubernetes.io/pv-protection", "delete the claim that is bound to the volume"),
];
const SHOWN_HOLDERS: usize = 8;

/// An object that is being deleted, or that may hold up one that is.
struct Object {
    name: ObjectName,
    uid: String,
    deleting_since: Option<Timestamp>,
    finalizers: Vec<String>,
    /// The UIDs of the owners whose deletion it blocks.
    blocks: Vec<String>,
}

impl Object {
    fn of(resource: &Resource, metadata: ObjectMeta) -> Option<Self> {
        let owners = metadata.owner_references.into_iter().flatten();
        let blocks = Vec::from_iter(owners.filter(|it| it.block_owner_deletion == Some(true)).map(|it| it.uid));
        let deleting_since = metadata.deletion_timestamp.map(|time| time.0);
        (deleting_since.is_some() || !blocks.is_empty()).then(|| Self {
            name: ObjectName::new(resource, metadata.namespace, metadata.name),
            uid: metadata.uid.unwrap_or_default(),
            finalizers: metadata.finalizers.unwrap_or_default(),
            deleting_since,
            blocks,
        })
    }

    fn is_namespace(&self) -> bool {
        self.name.resource == "namespaces"
    }

    /// A pod's time is the end of its grace period.
    fn is_overdue(&self) -> bool {
        self.deleting_since.is_some_and(|time| self.name.resource != "pods" || time <= Timestamp::now())
    }

    fn waits_for_children(&self) -> bool {
        self.finalizers.iter().any(|finalizer| finalizer == FOREGROUND)
    }

    /// The finalizers that a controller has to remove.
    fn own_finalizers(&self) -> impl Iterator<Item = &str> {
        self.finalizers.iter().map(String::as_str).filter(|finalizer| ![FOREGROUND, "orphan"].contains(finalizer))
    }
}

pub fn diagnose(cluster: &Cluster, scope: &Scope, shell: &Shell, answer: &mut Answer) -> Result<()> {
    if scope.object.as_ref().is_some_and(|(_, metadata)| metadata.deletion_timestamp.is_none()) {
        return Ok(());
    }
    let objects = search(cluster, scope, answer)?;
    let mut holders: HashMap<&str, Vec<&Object>> = HashMap::new();
    let namespaces = HashMap::<_, _>::from_iter(
        objects.iter().filter(|it| it.is_namespace() && it.is_overdue()).map(|it| (&it.name.name, &it.uid)),
    );
    let waiting = HashSet::<_>::from_iter(objects.iter().filter(|it| it.waits_for_children()).map(|it| &it.uid));
    let mut held_for = HashSet::new();
    for object in &objects {
        let owners = object.blocks.iter().filter(|uid| waiting.contains(uid) && **uid != object.uid);
        let namespace =
            object.name.namespace.as_ref().and_then(|name| namespaces.get(name)).filter(|_| object.is_overdue());
        for uid in owners.chain(namespace.copied()) {
            holders.entry(uid).or_default().push(object);
            held_for.insert(&object.uid);
        }
    }
    let is_wanted = |object: &&Object| scope.uid().map_or(!held_for.contains(&object.uid), |uid| uid == object.uid);
    for object in objects.iter().filter(|object| object.is_overdue()).filter(is_wanted) {
        answer.stuck.push(diagnosis(object, &holders, shell));
    }
    Ok(())
}

/// One list of metadata for each kind.
fn search(cluster: &Cluster, scope: &Scope, answer: &mut Answer) -> Result<Vec<Object>> {
    let namespace = scope.namespace.as_deref();
    let kinds =
        Vec::from_iter(cluster.kinds.all().filter(|it| it.is_searchable() && (it.namespaced || namespace.is_none())));
    let lists = cluster.api.each(&kinds, |resource| {
        let mut objects = Vec::new();
        let add = |it: WithMetadata| objects.extend(Object::of(resource, it.metadata));
        match cluster.api.list(&resource.collection(namespace), Detail::Metadata, "", add) {
            Err(failure) if matches!(failure.reason, Reason::Broken | Reason::TimedOut) => Err(failure),
            listed => Ok(listed.ok().map(|()| objects)),
        }
    })?;
    let unread =
        Vec::from_iter(kinds.iter().zip(&lists).filter(|(_, list)| list.is_none()).map(|(kind, _)| &kind.plural));
    if !unread.is_empty() {
        answer.notes.push(format!("These kinds could not be searched for stuck deletions: {}.", list(unread)));
    }
    let stale = Vec::from_iter(cluster.kinds.stale_groups().into_iter().map(Shown));
    if !stale.is_empty() {
        answer
            .notes
            .push(format!("The discovery of {} is stale, so it was not searched for stuck deletions.", list(stale)));
    }
    let mut objects = Vec::from_iter(lists.into_iter().flatten().flatten());
    let mut add = |resource, metadata: ObjectMeta| {
        let is_new = objects.iter().all(|known| Some(&known.uid) != metadata.uid.as_ref());
        objects.extend(Object::of(resource, metadata).filter(|_| is_new));
    };
    match (&scope.object, namespace) {
        (Some((name, metadata)), _) => {
            cluster.kinds.named(&name.resource).into_iter().for_each(|it| add(it, metadata.clone()))
        }
        (None, Some(name)) => {
            let found =
                cluster.object("", "Namespace", None, name)?.map(serde_json::from_value::<WithMetadata>).transpose()?;
            add(cluster.core("Namespace")?, found.unwrap_or_default().metadata);
        }
        (None, None) => {}
    }
    Ok(objects)
}

fn diagnosis(object: &Object, holders: &HashMap<&str, Vec<&Object>>, shell: &Shell) -> Diagnosis {
    let of = |object: &Object| holders.get(&*object.uid).map_or(&[][..], Vec::as_slice);
    // The object, and then whatever holds it up, however far down.
    let (mut chain, mut seen, mut next) = (vec![object], HashSet::from([&object.uid]), 0);
    while let Some(holder) = chain.get(next) {
        chain.extend(of(holder).iter().filter(|child| seen.insert(&child.uid)));
        next += 1;
    }
    let finalizers = |object: &Object| list(object.finalizers.iter().map(|name| Shown(name)));
    let children = list(of(object).iter().map(|child| &child.name));
    let cause = match (object.is_namespace(), of(object).is_empty(), object.finalizers.is_empty()) {
        (true, false, _) => format!("it still holds {children}"),
        (false, false, _) => format!("its finalizer {FOREGROUND} waits for the blocking children {children}"),
        (_, true, false) => format!("its finalizer {} has not been removed", finalizers(object)),
        (true, true, true) => "something in it has not gone, which `kubectl describe namespace` names".to_owned(),
        (false, true, true) => {
            return Diagnosis::none_of_ours(&object.name, "is still being deleted, with no finalizer to hold it");
        }
    };
    let mut diagnosis =
        Diagnosis::new(&object.name, Problem::StuckDeleting, format!("is stuck deleting, because {cause}"));
    diagnosis.evidence.extend(chain.iter().take(SHOWN_HOLDERS).map(|it| {
        let state = it.deleting_since.map_or("not deleted yet".to_owned(), |time| format!("deleting since {time}"));
        evidence(&it.name, &format!("{state}; finalizers: {}", finalizers(it)))
    }));

    let shown = || {
        chain
            .iter()
            .filter(|it| it.deleting_since.is_some())
            .flat_map(|it| it.own_finalizers().map(move |name| (*it, name)))
    };
    let protection = |name: &str| PROTECTIONS.iter().find(|(known, _)| *known == name).map(|(_, advice)| *advice);
    let removable = Vec::from_iter(shown().filter(|(_, name)| protection(name).is_none()).take(SHOWN_HOLDERS));
    diagnosis.cures.extend(shown().find_map(|(_, name)| protection(name)).map(Offer::advice));
    if let Some((_, name)) = removable.first() {
        let advice = format!(
            "get the controller behind {} to finish: it must be running, and may update the object",
            Shown(name)
        );
        diagnosis.cures.push(Offer::advice(advice));
    }
    if object.waits_for_children() {
        let children =
            if of(object).is_empty() { "a child that cannot be seen here, such as a Secret" } else { "its children" };
        let summary = format!("let it go without waiting for {children}; the garbage collector still deletes them");
        diagnosis.cures.push(Offer::new(summary, vec![removal(shell, object, &[FOREGROUND])]));
    }
    if !removable.is_empty() {
        let by_object = removable.chunk_by(|(one, _), (other, _)| one.uid == other.uid);
        let commands =
            by_object.map(|all| removal(shell, all[0].0, &Vec::from_iter(all.iter().map(|(_, name)| *name))));
        let summary = "if that controller is gone for good, remove the finalizer, which skips its clean-up";
        diagnosis.cures.push(Offer::new(summary, commands.collect()));
    }
    diagnosis
}

/// The patch fails, and removes no other finalizer, if the list has changed in the meantime.
fn removal(shell: &Shell, object: &Object, finalizers: &[&str]) -> String {
    let listed = object.finalizers.iter().enumerate().rev().filter(|(_, name)| finalizers.contains(&name.as_str()));
    let operations = listed.flat_map(|(index, name)| {
        let path = format!("/metadata/finalizers/{index}");
        [Operation::Test { path: path.clone(), value: name.as_str().into() }, Operation::Remove { path }]
    });
    shell.patch(&object.name, operations.collect())
}
