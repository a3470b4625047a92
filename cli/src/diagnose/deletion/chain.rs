//! An object that is stuck deleting, with the children that hold it and the finalizers of them all.

use std::collections::{HashMap, HashSet};

use clusterfit_policy::text::{Shown, list};
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::diagnose::answer::{Offer, evidence};
use crate::diagnose::shell::Shell;
use crate::diagnose::sweep::{FOREGROUND, Object};
use crate::text::json_patch::Operation;

/// A controller that works has removed its finalizer by then, as a rule.
const TIME_TO_FINISH: SignedDuration = SignedDuration::from_mins(1);
/// Kubernetes removes these by itself, and removing one by hand may lose data.
const PROTECTIONS: [(&str, &str); 2] = [
    ("kubernetes.io/pvc-protection", "delete the pods that use the claim"),
    ("kubernetes.io/pv-protection", "delete the claim that is bound to the volume"),
];
const SHOWN_HOLDERS: usize = 8;

pub struct Chain<'o> {
    pub head: &'o Object,
    /// Those that hold the head itself.
    children: Vec<&'o Object>,
    /// The head, and then whatever holds it up, however far down.
    pub all: Vec<&'o Object>,
}

/// A cure, with the objects that its commands update.
pub struct Freeing<'o> {
    pub offer: Offer,
    pub updates: Vec<&'o Object>,
}

pub fn is_namespace(object: &Object) -> bool {
    object.name.resource == "namespaces"
}

/// A pod's time is the end of its grace period.
fn is_overdue(object: &Object) -> bool {
    object.deleting_since.is_some_and(|time| object.name.resource != "pods" || time <= Timestamp::now())
}

fn waits_for_children(object: &Object) -> bool {
    object.finalizers.iter().any(|finalizer| finalizer == FOREGROUND)
}

impl<'o> Chain<'o> {
    /// That of the object with this UID, or else one for each object that is not held for the sake of another.
    pub fn find(objects: &'o [Object], target: Option<&str>) -> Vec<Self> {
        let mut holders: HashMap<&str, Vec<&Object>> = HashMap::new();
        let namespaces = objects.iter().filter(|it| is_namespace(it) && is_overdue(it));
        let namespaces = HashMap::<_, _>::from_iter(namespaces.map(|it| (&it.name.name, &it.uid)));
        let waiting = HashSet::<_>::from_iter(objects.iter().filter(|it| waits_for_children(it)).map(|it| &it.uid));
        let mut held_for = HashSet::new();
        for object in objects {
            let owners = object.blocks.iter().filter(|uid| waiting.contains(uid) && **uid != object.uid);
            let namespace =
                object.name.namespace.as_ref().and_then(|name| namespaces.get(name)).filter(|_| is_overdue(object));
            for uid in owners.chain(namespace.copied()) {
                holders.entry(uid).or_default().push(object);
                held_for.insert(&object.uid);
            }
        }
        let of = |object: &Object| holders.get(&*object.uid).map_or(&[][..], Vec::as_slice);
        let chain = |head: &'o Object| {
            let (mut all, mut seen, mut next) = (vec![head], HashSet::from([&head.uid]), 0);
            while let Some(holder) = all.get(next) {
                all.extend(of(holder).iter().filter(|child| seen.insert(&child.uid)));
                next += 1;
            }
            Self { head, children: of(head).to_vec(), all }
        };
        let is_wanted = |object: &&Object| target.map_or(!held_for.contains(&object.uid), |uid| uid == object.uid);
        objects.iter().filter(|object| is_overdue(object)).filter(is_wanted).map(chain).collect()
    }

    /// Whether the deletion of each of its objects has only just begun.
    pub fn is_recent(&self) -> bool {
        let mut times = self.all.iter().filter_map(|object| object.deleting_since);
        times.all(|time| Timestamp::now().duration_since(time) < TIME_TO_FINISH)
    }

    /// None if neither a child nor a finalizer holds it.
    pub fn cause(&self) -> Option<String> {
        let children = list(self.children.iter().map(|child| &child.name));
        match (self.children.is_empty(), self.head.finalizers.is_empty()) {
            (false, _) if is_namespace(self.head) => Some(format!("it still holds {children}")),
            (false, _) => Some(format!("its finalizer {FOREGROUND} waits for the blocking children {children}")),
            (true, false) => Some(format!("its finalizer {} has not been removed", finalizers(self.head))),
            (true, true) => None,
        }
    }

    pub fn evidence(&self) -> impl Iterator<Item = String> {
        self.all.iter().take(SHOWN_HOLDERS).map(|it| {
            let state = it.deleting_since.map_or("not deleted yet".to_owned(), |time| format!("deleting since {time}"));
            evidence(&it.name, &format!("{state}; finalizers: {}", finalizers(it)))
        })
    }

    pub fn cures(&self, shell: &Shell) -> Vec<Freeing<'o>> {
        // Those that a controller has to remove.
        let own = || {
            let deleting = self.all.iter().copied().filter(|it| it.deleting_since.is_some());
            let all = deleting.flat_map(|it| it.finalizers.iter().map(move |name| (it, name.as_str())));
            all.filter(|(_, name)| ![FOREGROUND, "orphan"].contains(name))
        };
        let protection = |name: &str| PROTECTIONS.iter().find(|(known, _)| *known == name).map(|(_, advice)| *advice);
        let advice = |advice: &str| Freeing { offer: Offer::advice(advice), updates: Vec::new() };
        let removable = Vec::from_iter(own().filter(|(_, name)| protection(name).is_none()).take(SHOWN_HOLDERS));
        let mut cures = Vec::from_iter(own().find_map(|(_, name)| protection(name)).map(advice));
        cures.extend(removable.first().map(|(_, name)| {
            let name = Shown(name);
            advice(&format!(
                "get the controller behind {name} to finish: it must be running, and may update the object"
            ))
        }));
        if waits_for_children(self.head) {
            let unseen = "a child that cannot be seen here, such as a Secret";
            let children = if self.children.is_empty() { unseen } else { "its children" };
            let summary = format!("let it go without waiting for {children}; the garbage collector still deletes them");
            let offer = Offer::new(summary, vec![removal(shell, self.head, &[FOREGROUND])]);
            cures.push(Freeing { offer, updates: vec![self.head] });
        }
        if !removable.is_empty() {
            let by_object = removable.chunk_by(|(one, _), (other, _)| one.uid == other.uid);
            let commands =
                by_object.map(|all| removal(shell, all[0].0, &Vec::from_iter(all.iter().map(|(_, name)| *name))));
            let summary = "if that controller is gone for good, remove the finalizer, which skips its clean-up";
            let updates = removable.iter().map(|(object, _)| *object).collect();
            cures.push(Freeing { offer: Offer::new(summary, commands.collect()), updates });
        }
        cures
    }
}

fn finalizers(object: &Object) -> String {
    list(object.finalizers.iter().map(|name| Shown(name)))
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
