//! The cures, their losses, and the reasons against a repair, as sentences.

use super::scc::allowances;
use super::violations::shown;
use crate::cure::{Cure, FirstStep, Loss, NewScc, OfferedProfile, Purpose, SccKey};
use crate::model::claim::RANGE_MARK;
use crate::model::hazard::{DataVolume, Hazard};
use crate::model::pod::{REPAIR_ANNOTATION, REQUIRED_SCC_ANNOTATION};
use crate::model::rule::Rule;
use crate::text::{Shown, list};
use crate::verdict::repairs::Obstacle;

pub const DEFAULT_ACCOUNT_NOTE: &str = "A grant to the service account default reaches every pod in the namespace \
                                        that names no account. Give the workload an account of its own first.";
/// Reads on from a change of IDs.
pub const DATA_LOSS: &str = "only if the volumes hold no data yet: another UID may be locked out of old files, and \
                             another fsGroup changes their group and modes for good";
const REGROUPING: &str = "fills in an fsGroup, which changes the group and modes of existing files for good";

pub(super) const COST_OF_UNBLOCKING: &str = "foreground deletion of the owner no longer waits for this object";

/// A whole sentence, for a loss that the cure's own sentence does not name.
pub fn loss(loss: Loss) -> Option<&'static str> {
    match loss {
        Loss::SharedAccount => Some(DEFAULT_ACCOUNT_NOTE),

        Loss::ExistingData | Loss::UnmappableStorage | Loss::ForegroundDeletion => None,
    }
}

/// What to do, in lower case, so that it can follow "To fix it," or "or".
pub fn clause(cure: &Cure) -> String {
    worded(cure, "have a cluster admin ")
}

/// The same, for someone who may be the cluster admin.
pub fn as_admin(cure: &Cure) -> String {
    worded(cure, "")
}

fn worded(cure: &Cure, by: &str) -> String {
    match cure {
        Cure::Remove { only: Some(Rule::RunAsUser), .. } => "remove that field, and the cluster assigns a UID",
        Cure::Remove { only: Some(Rule::SeLinux), .. } => "remove seLinuxOptions, and the cluster assigns a level",
        Cure::Remove { only: Some(_), .. } => "remove that ID, and the cluster assigns a group",
        Cure::Remove { only: None, .. } => "remove those values, and the cluster assigns its own",
        Cure::RestoreRange => "give the namespace its old range back, or change the owner of the data first",
        Cure::ChangeOwnerOfData => "change the owner of the data, then remove those fields",
        Cure::Comply => "change those fields to what is allowed, if the pod can do without them",
        Cure::RecreatePod => "recreate the Pod; it lacks only defaults, which a new Pod gets with no grant",
        Cure::WriteDefaults => "write those values into the Pod, or have the webhook that adds the container write them",
        Cure::Advice(text) => text,
        Cure::RemoveDespiteData(_) => return format!("remove those IDs, but {DATA_LOSS}"),
        Cure::ComplyDespiteData => {
            return format!("change those fields to what is allowed, but change an ID {DATA_LOSS}");
        }
        Cure::DropInitContainers { names, risks_data } => {
            let limit = if *risks_data { format!("; do so {DATA_LOSS}") } else { String::new() };
            return format!(
                "drop init container {}: the assigned fsGroup makes volumes writable with no chown or chmod{limit}",
                list(names.iter().map(|name| Shown(name)))
            );
        }
        Cure::UserNamespace { profile, has_claim, regroups_data, .. } => {
            let loss = if *regroups_data { format!("; that SCC {REGROUPING}") } else { String::new() };
            return format!(
                "set hostUsers: false, so that the pod keeps its IDs in a user namespace, under {} and with no grant{}{loss}",
                Shown(profile),
                if *has_claim { "; its storage must support ID-mapped mounts, which NFS does not" } else { "" }
            );
        }
        Cure::Pin(name, _) => return format!("annotate the pod with {REQUIRED_SCC_ANNOTATION}: {}", Shown(name)),
        Cure::Unpin(_) => return format!("remove {REQUIRED_SCC_ANNOTATION} and check again, to learn what the pod needs"),
        Cure::Unblock(_) => return format!("set blockOwnerDeletion to false, so that {COST_OF_UNBLOCKING}"),
        Cure::WidenScc { line: SccKey { scc, key }, value } => {
            let change = value.as_ref().map_or(format!("remove {key}"), |value| format!("set {key} to {}", shown(value)));
            return format!("{by}{change} in the SCC {}", Shown(scc));
        }
        Cure::Permit(purpose, _) => return format!("{by}{}", permitting(*purpose)),
        Cure::Grant { first, profile } => return granting(first.as_ref(), profile, by),
        Cure::NewScc(new) => return format!("{by}{}", new_scc(new)),
    }
    .to_owned()
}

fn permitting(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Sending => "add the permission",
        Purpose::RemovingFinalizer => "allow removing it by hand",
        Purpose::ChoosingRange => "let this user choose any range, UID 0 included",
    }
}

fn granting(first: Option<&FirstStep>, profile: &OfferedProfile, by: &str) -> String {
    let name = match profile {
        OfferedProfile::Scc { scc, .. } => Shown(scc.name.as_ref()),
        OfferedProfile::Ids { name, .. } => Shown(name),
    };
    let lead = match first {
        Some(FirstStep::Remove(edits)) => format!("remove {}, and ", list(edits.iter().map(|edit| &edit.path))),
        Some(FirstStep::Pin(_)) => format!("set {REQUIRED_SCC_ANNOTATION} to {name}, and "),
        None => String::new(),
    };
    match profile {
        OfferedProfile::Ids { user, .. } => format!("{lead}add {} to the users of profile {name}", Shown(user)),
        OfferedProfile::Scc { scc, release, is_narrow, .. } => {
            let excess = if *is_narrow { "" } else { " more than the pod asks for:" };
            let priority =
                if scc.priority > 0 { ", and by its priority also takes the account's other pods" } else { "" };
            format!("{lead}{by}bind the SCC {name}, which allows{excess} {}{priority}", allowances(scc, *release))
        }
    }
}

fn new_scc(new: &NewScc) -> String {
    let place = if new.is_for_settings { " to pods.profiles" } else { "" };
    format!("add a new SCC{place}, which is restricted-v2 but allows {}", allowances(&new.scc, new.release))
}

pub(super) fn no_repair(obstacles: &[Obstacle]) -> Option<String> {
    let mut reasons = Vec::from_iter(obstacles.iter().map(reason));
    reasons.dedup();
    (!reasons.is_empty()).then(|| format!("No repair is made, because {}.", reasons.join(", and ")))
}

fn reason(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::NothingHelps => "a repair deals with only IDs and SELinux levels, and that is not enough here",
        Obstacle::NotSwitchedOn => "pods.repairs does not list the one that would help",
        Obstacle::Root => "a container that asks for UID 0 (root) rarely works as another user",
        Obstacle::PodWithClaim => "the Pod has a volume claim, whose data may belong to the present IDs",
        Obstacle::StoredWithClaim => "the data on the volume claim belongs to the IDs of the stored template",
        Obstacle::Immutable => "these fields cannot change once the object exists",
        Obstacle::UnmappedIds => "the pod has a user namespace, which would not map the IDs that the cluster assigns",
        Obstacle::Hazard(Hazard::UnreadImage) => "an image of the pod could not be read, and may need its IDs",
        Obstacle::Hazard(Hazard::Data(volume)) => return data_at_stake(volume),
        Obstacle::RegroupsData => return format!("the SCC for a user namespace {REGROUPING}"),
        Obstacle::OptedOut => return format!("the pod has the annotation {REPAIR_ANNOTATION}: \"false\""),
        Obstacle::DifferentUids(uids) => {
            return format!("the containers have different fixed UIDs ({}), and may rely on that", list(uids));
        }
        Obstacle::MeshProxy(name) => return format!("{} is a mesh proxy, whose traffic is told apart by its UID", Shown(name)),
        Obstacle::ImageNeedsUid(image) => return format!("the image {} needs its own UID", Shown(image)),
        Obstacle::ForeignId(id) => {
            return format!("{} is from another namespace's block, and the data on the volume claim belongs to it", shown(id));
        }
        Obstacle::UnknownFileSystem => {
            return format!("a pod with a volume claim gets a user namespace only with the annotation {REPAIR_ANNOTATION}: user-namespace");
        }
    }
    .to_owned()
}

/// Reads on from "because".
pub fn data_at_stake(volume: &DataVolume) -> String {
    let which = match volume {
        DataVolume::ExistingClaim(name) => format!("the claim {} exists, and", Shown(name)),
        DataVolume::ClaimsOfInstalled => "the workload is installed, and its claims".to_owned(),
        DataVolume::OutsideClaim(name) => format!("the claim {} is not made by this input, and", Shown(name)),
        DataVolume::FilledClaim(name) => format!("the claim {} takes a source or an existing volume, and", Shown(name)),
        DataVolume::UnmarkedClaim(name) => {
            format!("the claim {} lacks the annotation {RANGE_MARK} for this range, and", Shown(name))
        }
        DataVolume::HiddenClaims => "you may not list the namespace's claims, and the pod's".to_owned(),
        DataVolume::Direct { name, kind } => format!("the {} volume {}", Shown(kind), Shown(name)),
    };
    format!("{which} may hold data that belongs to the pod's IDs")
}
