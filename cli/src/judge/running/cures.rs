//! The cures for an image that does not suit its container's identity, as sentences.

use clusterfit_policy::json::{Edit, Value};
use clusterfit_policy::text::{Shown, is_invisible, list};

use super::fit::{Extent, Loss};
use super::review::Review;
use super::subject::Subject;
use crate::model::InPod;
use crate::tools::images::FileTable;

/// Past this, a Containerfile line is no help.
const PATHS_IN_A_LINE: usize = 24;

pub fn empty_dirs<'p>(paths: impl IntoIterator<Item = &'p str>) -> String {
    format!("mount an emptyDir, or a claim if the data must last, on {}", list(paths.into_iter().map(Shown)))
}

pub fn containerfile(losses: &[Loss]) -> Option<String> {
    Some(format!("add this to the image's Containerfile, where it runs as root: RUN {}", run_line(losses)?))
}

/// The commands that give all these places to group 0. None if they cannot be written in one line.
pub fn run_line(losses: &[Loss]) -> Option<String> {
    if losses.is_empty() || losses.len() > PATHS_IN_A_LINE || losses.iter().any(|loss| loss.path.contains(is_invisible))
    {
        return None;
    }
    let paths = |is_meant: fn(&Loss) -> bool| {
        let paths = losses.iter().filter(|loss| is_meant(loss)).map(|loss| loss.path.as_str());
        shlex::try_join(paths).ok().filter(|paths| !paths.is_empty())
    };
    let commands = [
        paths(|loss| loss.file.is_none()).map(|paths| format!("mkdir -p {paths}")),
        paths(|loss| loss.extent == Extent::Itself).map(|paths| format!("chgrp 0 {paths} && chmod g=u {paths}")),
        paths(|loss| loss.extent != Extent::Itself).map(|paths| format!("chgrp -R 0 {paths} && chmod -R g=u {paths}")),
    ];
    Some(commands.into_iter().flatten().collect::<Vec<_>>().join(" && "))
}

/// The cures that change the manifest or the image, for losses of access.
pub fn for_losses(subject: &Subject<'_>, losses: &[Loss], files: &FileTable) -> Vec<String> {
    let Some(fit) = &subject.fit else { return Vec::new() };
    let has_own_group = subject.written.run_as_group().is_some();
    if fit.lacks_only_group_0 && has_own_group && subject.storage.data().is_none() {
        return vec!["remove runAsGroup, which takes the process out of group 0".to_owned()];
    }
    let (empty, filled): (Vec<Loss>, Vec<Loss>) = losses.iter().cloned().partition(|loss| loss.is_empty_folder(files));
    let mounts = (!empty.is_empty()).then(|| empty_dirs(empty.iter().map(|loss| loss.path.as_str())));
    let mounts = mounts.map(|cure| {
        if filled.is_empty() { cure } else { format!("{cure}; the other places hold files that it would hide") }
    });
    let is_made_read_only = fit.after.is_root_read_only && fit.before.as_ref().is_some_and(|it| !it.is_root_read_only);
    let rebuild = containerfile(losses).filter(|_| !is_made_read_only);
    let rebuild = rebuild.map(|cure| match (fit.after.groups.contains(&0), has_own_group) {
        (true, _) => cure,
        (false, true) => format!("{}, and {cure}", subject.changing_the_group("remove runAsGroup")),
        (false, false) => format!("{}, and {cure}", subject.changing_the_group("set runAsGroup: 0")),
    });
    mounts.into_iter().chain(rebuild).collect()
}

pub(super) fn keeping_the_uid(review: &Review<'_>, subject: &Subject<'_>) -> Option<String> {
    let fit = subject.fit.as_ref().filter(|fit| fit.misses_its_uid() && subject.dropped_uid().is_none())?;
    let cure = UidCure { subject, uid: fit.before.as_ref()?.uid };
    if cure.in_user_namespace().is_some_and(|edits| (review.admits)(&edits)) {
        return Some(cure.by_user_namespace());
    }
    (cure.uid != 0).then(|| cure.by_grant())
}

/// The two ways for a container to keep the UID that it has on plain Kubernetes.
pub struct UidCure<'c> {
    pub subject: &'c Subject<'c>,
    pub uid: u32,
}

impl UidCure<'_> {
    /// None where Kubernetes forbids it, the author has written `hostUsers: true`, or the SCC would fill in an
    /// `fsGroup` beside data. Admission has its say too.
    pub fn in_user_namespace(&self) -> Option<[Edit; 2]> {
        let (subject, pod) = (self.subject, self.subject.written.pod);
        let shares_the_node = [pod.host_users, pod.host_network, pod.host_pid, pod.host_ipc].contains(&Some(true));
        let has_devices = InPod::all(pod).any(|it| it.container.volume_devices.iter().flatten().next().is_some());
        let regroups_data = subject.storage.data().is_some() && subject.written.of_pod(|pod| pod.fs_group).is_none();
        let edits = [
            Edit::set(subject.path.clone().keys(&["securityContext", "runAsUser"]), Value::Int(self.uid.into())),
            Edit::set(subject.pod_path().key("hostUsers"), Value::Bool(false)),
        ];
        (!shares_the_node && !has_devices && !regroups_data).then_some(edits)
    }

    pub fn by_user_namespace(&self) -> String {
        let written = self.subject.written;
        let has_claim = InPod::all(written.pod).flat_map(InPod::mounts).any(|mount| {
            let volume = written.volumes().find(|volume| volume.name == mount.name);
            volume.is_none_or(|volume| volume.persistent_volume_claim.is_some() || volume.ephemeral.is_some())
        });
        let caveat =
            if has_claim { ", if its claims' storage supports ID-mapped mounts, which NFS does not" } else { "" };
        let set_uid =
            if written.run_as_user().is_some() { String::new() } else { format!("runAsUser: {} and ", self.uid) };
        format!("keep UID {} in a user namespace: set {set_uid}hostUsers: false on the pod{caveat}", self.uid)
    }

    pub fn by_grant(&self) -> String {
        let (uid, is_written) = (self.uid, self.subject.written.run_as_user().is_some());
        let set_uid = if is_written { String::new() } else { format!("set runAsUser: {uid}, and ") };
        format!("keep UID {uid}: {set_uid}apply what `clusterfit grant` prints")
    }
}
