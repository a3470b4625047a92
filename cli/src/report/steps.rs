//! The words for a cure and for what it costs.

use clusterfit_policy::model::pod::REQUIRED_SCC_ANNOTATION;
use clusterfit_policy::model::sysctl::LOW_PORT_SYSCTL;
use clusterfit_policy::text::{Shown, list};
use clusterfit_policy::{self as engine, Change, Edit, OfferedProfile, Path, message};

use super::{new_rules, values};
use crate::model::{Cure, Loss, Proof, Step, User};
use crate::text::grouping::distinct;

/// Who reads the cure.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reader {
    Anyone,
    /// Someone who is told apart whether they may do it, and gets the commands.
    LoggedIn,
}

/// What to do, in lower case, so that it can follow "or".
pub fn clause(cure: &Cure) -> String {
    clause_for(Reader::Anyone, cure)
}

pub(super) fn clause_for(reader: Reader, cure: &Cure) -> String {
    let steps = distinct(cure.steps.iter().map(|it| step(reader, it, &cure.edits))).join(", and ");
    let steps = if cure.is_for_operator { format!("in the operator or its resource, {steps}") } else { steps };
    cure.place.as_ref().map_or(steps.clone(), |place| format!("{steps} ({place})"))
}

/// With the command or the YAML of its grants.
pub fn in_full(cure: &Cure) -> String {
    cure.of_admission().filter(|cure| !cure.grants().is_empty()).map_or_else(|| clause(cure), message::cure)
}

fn step(reader: Reader, step: &Step, edits: &[Edit]) -> String {
    match step {
        Step::Admission(cure) if reader == Reader::LoggedIn => message::as_admin(cure),
        Step::Admission(cure) => message::clause(cure),
        Step::Edit => field_by_field(edits),
        Step::PinToFillIn(scc) => {
            format!("annotate the pod with {REQUIRED_SCC_ANNOTATION}: {}, which fills in those fields", Shown(scc))
        }
        Step::Harden => hardening(edits),
        Step::LowerLevel { .. } if reader == Reader::LoggedIn => "lower the namespace's level".into(),
        Step::LowerLevel { namespace, label, level } => format!(
            "have a cluster admin lower the namespace's level: kubectl label --overwrite namespace {} {label}={level}",
            namespace.as_deref().unwrap_or("NAMESPACE")
        ),
        Step::RemoveGroup => "remove runAsGroup, which takes the process out of group 0".into(),
        Step::SetGroup0 => "set runAsGroup: 0".into(),
        Step::AddGroup0 => {
            "add 0 to supplementalGroups, which keeps the group that the data on its volumes may belong to".into()
        }
        Step::OpenPorts(first) => {
            format!("set the safe sysctl {LOW_PORT_SYSCTL} to \"{first}\" in the pod's securityContext.sysctls")
        }
        Step::SetHome(folder) => format!("set the variable HOME to {}", Shown(folder)),
        Step::AllowEscalation if reader == Reader::LoggedIn => "set allowPrivilegeEscalation: true".into(),
        Step::AllowEscalation => "set allowPrivilegeEscalation: true, and apply what `clusterfit grant` prints".into(),
        Step::AddCapabilities { added, needs_grant } => format!(
            "add {} to the container's securityContext.capabilities.add{}",
            list(added.names()),
            if *needs_grant { ", and apply what `clusterfit grant` prints" } else { "" }
        ),
        Step::RunAs(user) => running_as(user),
        Step::MountEmptyDirs { paths, others_hold_files } => format!(
            "mount an emptyDir, or a claim if the data must last, on {}{}",
            shown(paths),
            if *others_hold_files { "; the other places hold files that it would hide" } else { "" }
        ),
        Step::SetMode { volume, mode } => format!("give the files of the volume {} the mode {mode:04o}", Shown(volume)),
        Step::MountWithLabel => {
            "remove seLinuxChangePolicy: Recursive, so that a volume is mounted with its label where the node can"
                .into()
        }
        Step::AddRules(rules) => new_rules::clause(rules),
        Step::Values(found) => values::clause(found),
        Step::Rebuild(commands) => {
            format!("add this to the image's Containerfile, where it runs as root: RUN {commands}")
        }
    }
}

fn hardening(edits: &[Edit]) -> String {
    let setting = |edit: &Edit| {
        let below =
            edit.path.steps().rsplit(|step| *step == engine::json::Step::Key("securityContext".into())).next()?;
        let Change::Set(value) = &edit.change else { return None };
        Some(format!("{}: {value}", Path::from_iter(below.iter().cloned())))
    };
    format!("set what Pod Security asks for: {}", distinct(edits.iter().filter_map(setting)).join(", "))
}

fn running_as(user: &User) -> String {
    match user {
        User::OwnInUserNamespace { uid, is_written } => {
            let set_uid = if *is_written { String::new() } else { format!("runAsUser: {uid} and ") };
            format!("keep UID {uid} in a user namespace: set {set_uid}hostUsers: false on the pod")
        }
        User::OwnByGrant { uid, is_written } => {
            let set_uid = if *is_written { String::new() } else { format!("set runAsUser: {uid}, and ") };
            let who = if *uid == 0 { "root".to_owned() } else { format!("UID {uid}") };
            format!("keep {who}: {set_uid}apply what `clusterfit grant` prints")
        }
        User::Usual { name, uid } => format!("set runAsUser to {uid}, the usual UID of {name}"),
        User::Assigned => {
            "ask for restricted-v2, which runs it under an assigned UID and gives its volumes a group".into()
        }
        User::AssignedInUserNamespace => format!(
            "annotate the pod with {REQUIRED_SCC_ANNOTATION}: restricted-v3, which assigns a UID that is mapped"
        ),
        User::OfImageButRoot => "run it as the image's USER, if that is a number other than 0".into(),
        User::OfImage => "let it run as the image's USER, even if that is root".into(),
    }
}

fn field_by_field(edits: &[Edit]) -> String {
    let is_pin = |path: &Path| path.steps().ends_with(Path::of(&[REQUIRED_SCC_ANNOTATION]).steps());
    let is_value = |edit: &&Edit| edit.change == Change::Remove && !is_pin(&edit.path);
    let removed = Vec::from_iter(edits.iter().filter(is_value).map(|edit| &edit.path));
    let removal =
        (!removed.is_empty()).then(|| format!("remove {}, so that the cluster assigns its own", list(removed)));
    let others = edits.iter().filter_map(|edit| match &edit.change {
        Change::Set(engine::Value::Text(scc)) if is_pin(&edit.path) => Some(format!("ask for {}", Shown(scc))),
        Change::Set(value) => Some(format!("set {} to {value}", edit.path)),
        Change::Remove => is_pin(&edit.path).then(|| format!("remove the annotation {REQUIRED_SCC_ANNOTATION}")),
    });
    Vec::from_iter(removal.into_iter().chain(others)).join(", and ")
}

/// A few words that tell a cure from the others. None for advice, which has no shorter form.
pub(super) fn label(cure: &Cure) -> Option<String> {
    let of_admission = |cure: &engine::Cure| {
        Some(match cure {
            engine::Cure::Remove { .. } | engine::Cure::RemoveDespiteData(_) => "remove the IDs".into(),
            engine::Cure::Comply | engine::Cure::ComplyDespiteData => "change the fields".into(),
            engine::Cure::DropInitContainers { names, .. } => format!("let an fsGroup do the work of {}", shown(names)),
            engine::Cure::UserNamespace { .. } => "set hostUsers: false".into(),
            engine::Cure::Grant { profile: OfferedProfile::Scc { scc, .. }, .. } => {
                format!("bind {}", Shown(scc.name.as_ref()))
            }
            engine::Cure::NewScc(_) => "add a narrow SCC".into(),
            engine::Cure::WidenScc { line, .. } => format!("widen {}", Shown(&line.scc)),
            engine::Cure::Permit(..) => "add the permission".into(),
            _ => return None,
        })
    };
    match cure.steps.last()? {
        Step::Admission(cure) => of_admission(cure),
        Step::RunAs(User::OwnInUserNamespace { .. }) => Some("set hostUsers: false".into()),
        Step::RunAs(User::OwnByGrant { .. }) => Some("keep the UID with a grant".into()),
        Step::LowerLevel { .. } => Some("lower the namespace's level".into()),
        Step::SetHome(_) => Some("set HOME".into()),
        Step::OpenPorts(_) => Some(format!("set {LOW_PORT_SYSCTL}")),
        Step::MountEmptyDirs { .. } => Some("mount an emptyDir".into()),
        Step::Rebuild(_) => Some("rebuild the image".into()),
        Step::RemoveGroup => Some("remove runAsGroup".into()),
        _ => None,
    }
}

/// A whole sentence. None if the cure's own words name the loss.
pub fn cost(loss: &Loss) -> Option<String> {
    const LEAVES: &str = "The repair leaves runAsNonRoot with no UID, so plain Kubernetes will";
    Some(match loss {
        Loss::Admission(loss) => message::loss(*loss)?.into(),
        Loss::Values(loss) => values::cost(loss),
        Loss::UnreadImageFiles => {
            "Removing the UID was not checked against the image's files; --pull or --image reads them.".into()
        }
        Loss::NeedOfImage => "The pod would then lack something that its image is seen to need.".into(),
        Loss::UnreadImageUser => {
            "The image may run as root, and may not work as another user; --pull or --image reads it.".into()
        }
        Loss::FilesOfGroup => "Files that the image gives to that group may then be out of reach.".into(),
        Loss::UnseenNeedsOfRoot(images) => format!(
            "The files of {} show no need of root, but cannot show every need; `clusterfit try` starts it.",
            shown(images)
        ),
        Loss::DataOfEarlierInstall => {
            "Changing the IDs is safe only for a first install, whose claims start empty. For an upgrade, pass --live or \
             --cluster, so that existing data keeps its IDs."
                .into()
        }
        Loss::DataOfAssignedUid => {
            "This suits data from plain Kubernetes. If the pod has run under an assigned UID, its data \
                                    belongs to that; --live or --cluster shows whether it is installed."
                .into()
        }
        Loss::DataOfPresentIds => "Data that its volumes hold under the present IDs may then be out of reach.".into(),
        Loss::PlainKubernetes(images) if images.is_empty() => {
            format!("{LEAVES} start the same manifest only if the image's USER is a number other than 0.")
        }
        Loss::PlainKubernetes(images) => {
            format!("{LEAVES} not start the same manifest: the USER of {} is root or a name.", shown(images))
        }
        Loss::HiddenFiles => "That hides any files that the image has there; --pull or --image reads them.".into(),
        Loss::SeLinux => "The node then labels nothing, and SELinux no longer confines the pod.".into(),
        Loss::UnmappableStorage => "Its claims' storage must support ID-mapped mounts, which NFS does not.".into(),
    })
}

/// Whether a loss comes with nearly every such cure, and there is no sign that this pod minds.
pub(super) fn is_standing(loss: &Loss) -> bool {
    matches!(loss, Loss::PlainKubernetes(images) if images.is_empty())
}

/// What is told of a cure that is not offered.
pub(super) fn setback(cure: &Cure) -> Option<String> {
    match &cure.proof {
        Proof::Refuted => Some(format!("It was not enough to {}", clause(cure))),
        Proof::Untried(reason) => Some(format!("One cure could not be tried ({reason}): {}", clause(cure))),
        _ => None,
    }
}

fn shown(names: &[String]) -> String {
    list(names.iter().map(|name| Shown(name)))
}
