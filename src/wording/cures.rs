//! The ways out of a pod's refusal, and the reasons against a repair, as sentences.

use super::scc::allowances;
use super::violations::shown;
use crate::decision::{NewScc, Remedy, Report};
use crate::model::hazard::{DataVolume, Hazard};
use crate::model::pod::{REPAIR_ANNOTATION, REQUIRED_SCC_ANNOTATION};
use crate::model::release::Release;
use crate::model::rule::Rule;
use crate::text::{Shown, list};
use crate::verdict::cures::{Cure, FirstStep, Obstacle, OfferedProfile, RemovedValue};

pub const DEFAULT_ACCOUNT_NOTE: &str = "A grant to the service account default reaches every pod in the namespace \
                                        that names no account. Give the workload an account of its own first.";
pub const ROOT_CAPABILITIES_NOTE: &str = "A new SCC would drop every capability that a container does not add, also for \
                                          root. If root runs chown or su, add CHOWN, or SETUID and SETGID, first.";
/// Reads on from a change of IDs.
pub const DATA_LOSS: &str = "only if the volumes hold no data yet: another UID may be locked out of old files, and \
                             another fsGroup changes their group and modes for good";
const REGROUPING: &str = "fills in an fsGroup, which changes the group and modes of existing files for good";

/// Adds the cures to the report, with what to know before taking them.
pub(super) fn add(report: &mut Report, cures: Vec<Cure>, release: Release) {
    report.remedies.extend(cures.into_iter().map(|cure| remedy(cure, release)));
    if report.remedies.iter().flat_map(Remedy::grants).any(|grant| grant.subject.is_default_account()) {
        report.notes.push(DEFAULT_ACCOUNT_NOTE.to_owned());
    }
    if report.remedies.iter().any(|remedy| matches!(remedy, Remedy::NewScc(_, new) if new.takes_capabilities_from_root))
    {
        report.notes.push(ROOT_CAPABILITIES_NOTE.to_owned());
    }
}

fn remedy(cure: Cure, release: Release) -> Remedy {
    Remedy::Change(match cure {
        Cure::Remove(values) => removal(&values.items).to_owned(),
        Cure::RemoveDespiteData(edits) => {
            return Remedy::RemoveDespiteData(format!("remove those IDs, but {DATA_LOSS}"), edits);
        }
        Cure::ComplyDespiteData => format!("change those fields to what is allowed, but change an ID {DATA_LOSS}"),
        Cure::DropInitContainer(name) => format!(
            "drop init container {}: it runs chown or chmod, and the assigned fsGroup already makes volumes writable",
            Shown(&name)
        ),
        Cure::RestoreRange => "give the namespace its old range back, or change the owner of the data first".to_owned(),
        Cure::ChangeOwnerOfData => "change the owner of the data, then remove those fields".to_owned(),
        Cure::Comply => "change those fields to what is allowed, if the pod can do without them".to_owned(),
        Cure::RecreatePod => "recreate the Pod; it lacks only defaults, which a new Pod gets with no grant".to_owned(),
        Cure::WriteDefaults => {
            "write those values into the Pod, or have the webhook that adds the container write them".to_owned()
        }
        Cure::UserNamespace { profile, has_claim, regroups_data } => {
            let loss = if regroups_data { format!("; that SCC {REGROUPING}") } else { String::new() };
            return Remedy::UserNamespace(format!(
                "set hostUsers: false, so that the pod keeps its IDs in a user namespace, under {} and with no grant{}{loss}",
                Shown(&profile),
                if has_claim { "; its storage must support ID-mapped mounts, which NFS does not" } else { "" }
            ));
        }
        Cure::Pin(name) => format!("set {REQUIRED_SCC_ANNOTATION} to {}", Shown(&name)),
        Cure::Unpin => format!("remove {REQUIRED_SCC_ANNOTATION} and check again, to learn what the pod needs"),
        Cure::WidenScc { line, value } => {
            let change = match value {
                Some(value) => format!("set {} to {}", line.key, shown(&value)),
                None => format!("remove {}", line.key),
            };
            return Remedy::WiderScc(format!("have a cluster admin {change} in the SCC {}", Shown(&line.scc)), line);
        }
        Cure::Grant { first, profile } => return granting(first, profile, release),
        Cure::NewScc(new) => return Remedy::NewScc(new_scc(&new, release), new),
    })
}

fn removal(values: &[RemovedValue]) -> &'static str {
    match values {
        [RemovedValue { rule: Rule::RunAsUser, .. }] => "remove that field, and the cluster assigns a UID",
        [RemovedValue { rule: Rule::SeLinux, .. }] => "remove seLinuxOptions, and the cluster assigns a level",
        [_] => "remove that ID, and the cluster assigns a group",
        _ => "remove those values, and the cluster assigns its own",
    }
}

fn granting(first: Option<FirstStep>, profile: OfferedProfile, release: Release) -> Remedy {
    let name = match &profile {
        OfferedProfile::Scc { scc, .. } => Shown(scc.name.as_ref()),
        OfferedProfile::Ids { name, .. } => Shown(name),
    }
    .to_string();
    let lead = match &first {
        Some(FirstStep::Remove(paths)) => format!("remove {}, and ", list(paths)),
        Some(FirstStep::Pin) => format!("set {REQUIRED_SCC_ANNOTATION} to {name}, and "),
        None => String::new(),
    };
    match profile {
        OfferedProfile::Ids { user, .. } => {
            Remedy::Change(format!("{lead}add {} to the users of profile {name}", Shown(&user)))
        }
        OfferedProfile::Scc { scc, grant, is_narrow } => {
            let excess = if is_narrow { "" } else { " more than the pod asks for:" };
            let priority =
                if scc.priority > 0 { ", and by its priority also takes the account's other pods" } else { "" };
            let text = format!(
                "{lead}have a cluster admin bind the SCC {name}, which allows{excess} {}{priority}",
                allowances(&scc, release)
            );
            if first.is_some() { Remedy::ChangeAndGrant(text, vec![grant]) } else { Remedy::Grant(text, vec![grant]) }
        }
    }
}

fn new_scc(new: &NewScc, release: Release) -> String {
    let place = if new.is_for_settings { " to pods.profiles" } else { "" };
    format!(
        "have a cluster admin add a new SCC{place}, which is restricted-v2 but allows {}",
        allowances(&new.scc, release)
    )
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
        DataVolume::HiddenClaims => "you may not list the namespace's claims, and the pod's".to_owned(),
        DataVolume::Direct { name, kind } => format!("the {} volume {}", Shown(kind), Shown(name)),
    };
    format!("{which} may hold data that belongs to the pod's IDs")
}
