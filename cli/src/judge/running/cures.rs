//! The cures for an image that does not suit its container's identity.

use clusterfit_policy::json::{Edit, Value};
use clusterfit_policy::text::is_invisible;

use super::fit::{Extent, Loss};
use super::review::Review;
use super::subject::Subject;
use crate::model::{self, Cure, InPod, Step, User};
use crate::tools::images::FileTable;

/// Past this, a Containerfile line is no help.
const PATHS_IN_A_LINE: usize = 24;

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
pub fn for_losses(subject: &Subject<'_>, losses: &[Loss], files: &FileTable) -> Vec<Cure> {
    let Some(fit) = &subject.fit else { return Vec::new() };
    let has_own_group = subject.written.run_as_group().is_some();
    if fit.lacks_only_group_0 && has_own_group && subject.storage.data().is_none() {
        return vec![subject.joining_group_0()];
    }
    let (empty, filled): (Vec<_>, Vec<_>) = losses.iter().partition(|loss| loss.is_empty_folder(files));
    let paths = Vec::from_iter(empty.iter().map(|loss| loss.path.clone()));
    let mounts =
        (!paths.is_empty()).then(|| Step::MountEmptyDirs { paths, others_hold_files: !filled.is_empty() }.into());
    let is_made_read_only = fit.after.is_root_read_only && fit.before.as_ref().is_some_and(|it| !it.is_root_read_only);
    let rebuild = run_line(losses).filter(|_| !is_made_read_only).map(Step::Rebuild).map(Cure::from);
    let rebuild =
        rebuild.map(|cure| if fit.after.groups.contains(&0) { cure } else { subject.joining_group_0().and(cure) });
    mounts.into_iter().chain(rebuild).collect()
}

pub(super) fn keeping_the_uid(review: &Review<'_>, subject: &Subject<'_>) -> Option<Cure> {
    let fit = subject.fit.as_ref().filter(|fit| fit.misses_its_uid() && subject.dropped_uid().is_none())?;
    let keeping = UidCure { subject, uid: fit.before.as_ref()?.uid };
    let without_grant = keeping.in_user_namespace().and_then(|cure| review.prover.proven(cure));
    without_grant.or_else(|| (keeping.uid != 0).then(|| keeping.by_grant()))
}

/// The two ways for a container to keep the UID that it has on plain Kubernetes.
pub struct UidCure<'c> {
    pub subject: &'c Subject<'c>,
    pub uid: u32,
}

impl UidCure<'_> {
    /// None where Kubernetes forbids it, the author has written `hostUsers: true`, or the SCC would fill in an
    /// `fsGroup` beside data. Admission has its say too.
    pub fn in_user_namespace(&self) -> Option<Cure> {
        let (subject, pod) = (self.subject, self.subject.written.pod);
        let shares_the_node = [pod.host_users, pod.host_network, pod.host_pid, pod.host_ipc].contains(&Some(true));
        let has_devices = InPod::all(pod).any(|it| it.container.volume_devices.iter().flatten().next().is_some());
        let regroups_data = subject.storage.data().is_some() && subject.written.of_pod(|pod| pod.fs_group).is_none();
        let has_claim = InPod::all(pod).flat_map(InPod::mounts).any(|mount| {
            let volume = subject.written.volumes().find(|volume| volume.name == mount.name);
            volume.is_none_or(|volume| volume.persistent_volume_claim.is_some() || volume.ephemeral.is_some())
        });
        let edits = vec![self.naming_the_uid(), Edit::set(subject.pod_path().key("hostUsers"), Value::Bool(false))];
        let step = Step::RunAs(User::OwnInUserNamespace { uid: self.uid, is_written: self.is_written() });
        let cure = Cure::editing(step, edits).losing(has_claim.then_some(model::Loss::UnmappableStorage));
        (!shares_the_node && !has_devices && !regroups_data).then_some(cure)
    }

    pub fn by_grant(&self) -> Cure {
        let (uid, is_written) = (self.uid, self.is_written());
        Cure::editing(Step::RunAs(User::OwnByGrant { uid, is_written }), (!is_written).then(|| self.naming_the_uid()))
    }

    fn is_written(&self) -> bool {
        self.subject.written.run_as_user().is_some()
    }

    fn naming_the_uid(&self) -> Edit {
        Edit::set(self.subject.path.clone().keys(&["securityContext", "runAsUser"]), Value::Int(self.uid.into()))
    }
}
