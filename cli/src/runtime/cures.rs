//! The cures for an image that does not suit its container's identity, as sentences.

use clusterfit_policy::json::{Edit, Value};
use clusterfit_policy::text::{Shown, is_invisible, list};

use super::fit::{Extent, Loss};
use super::review::Review;
use super::subject::Subject;
use crate::images::FileTable;

/// Past this, a Containerfile line is no help.
const PATHS_IN_A_LINE: usize = 24;

pub fn empty_dirs<'p>(paths: impl IntoIterator<Item = &'p str>) -> String {
    format!("mount an emptyDir, or a claim if the data must last, on {}", list(paths.into_iter().map(Shown)))
}

/// One `RUN` line that gives all these places to group 0. None if they cannot be written in one.
pub fn containerfile(losses: &[Loss]) -> Option<String> {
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
    let line = commands.into_iter().flatten().collect::<Vec<_>>().join(" && ");
    Some(format!("add this to the image's Containerfile, where it runs as root: RUN {line}"))
}

/// The cures that change the manifest or the image, for losses of access.
pub fn for_losses(subject: &Subject<'_>, losses: &[Loss], files: &FileTable) -> Vec<String> {
    let Some(fit) = &subject.fit else { return Vec::new() };
    let has_own_group = subject.written.run_as_group().is_some();
    if fit.lacks_only_group_0 && has_own_group {
        return vec!["remove runAsGroup, which takes the process out of group 0".to_owned()];
    }
    let (empty, filled): (Vec<Loss>, Vec<Loss>) = losses.iter().cloned().partition(|loss| loss.is_empty_folder(files));
    let mounts = (!empty.is_empty()).then(|| empty_dirs(empty.iter().map(|loss| loss.path.as_str())));
    let mounts = mounts.map(|cure| if filled.is_empty() { cure } else { format!("{cure}, which cures only those") });
    let is_made_read_only = fit.after.is_root_read_only && fit.before.as_ref().is_some_and(|it| !it.is_root_read_only);
    let rebuild = containerfile(losses).filter(|_| !is_made_read_only);
    let rebuild = rebuild.map(|cure| match (fit.after.groups.contains(&0), has_own_group) {
        (true, _) => cure,
        (false, true) => format!("remove runAsGroup, and {cure}"),
        (false, false) => format!("set runAsGroup: 0, and {cure}"),
    });
    mounts.into_iter().chain(rebuild).collect()
}

/// Offered only where the pod is then admitted, and its author has not written `hostUsers: true`.
pub(super) fn keeping_the_uid(review: &Review<'_>, subject: &Subject<'_>) -> Option<String> {
    let fit = subject.fit.as_ref().filter(|fit| fit.misses_its_uid() && subject.dropped_uid().is_none())?;
    let uid = fit.before.as_ref()?.uid;
    let pod = subject.written.pod;
    let edits = [
        Edit::set(subject.pod_path().keys(&["securityContext", "runAsUser"]), Value::Int(uid.into())),
        Edit::set(subject.pod_path().key("hostUsers"), Value::Bool(false)),
    ];
    let shares_the_node = [pod.host_users, pod.host_network, pod.host_pid, pod.host_ipc].contains(&Some(true));
    if shares_the_node || subject.written.container.volume_devices.is_some() || !(review.admits)(&edits) {
        return (uid != 0)
            .then(|| format!("keep the UID: set runAsUser: {uid}, and apply what `clusterfit grant` prints"));
    }
    let has_claim = subject.written.mounts().any(|mount| {
        let mut volumes = subject.written.volumes();
        volumes.find(|volume| volume.name == mount.name).is_none_or(|volume| volume.persistent_volume_claim.is_some())
    });
    let caveat = if has_claim { ", if the claim's storage supports ID-mapped mounts, which NFS does not" } else { "" };
    Some(format!("keep the UID in a user namespace: set runAsUser: {uid} and hostUsers: false on the pod{caveat}"))
}
