//! A denied path on a volume. No change to the image helps there, and the data keeps its IDs.

use clusterfit_policy::json::{Edit, Path, Value};
use clusterfit_policy::text::Shown;
use k8s_openapi::api::core::v1::{Volume, VolumeMount};

use super::cases::Denial;
use super::template::Template;
use crate::judge::running::{Subject, written_modes};
use crate::model::{Cure, STAND_IN_UID, Step};
use crate::text::denials;

const ALL_READ: i32 = 0o444;
const ALL_RUN: i32 = 0o555;
/// What a shell exits with when it may not execute a file.
const NOT_EXECUTABLE: i32 = 126;

pub struct OnVolume<'v> {
    path: &'v str,
    denial: &'v Denial<'v>,
    mount: &'v VolumeMount,
    /// None for that of a claim template.
    volume: Option<&'v Volume>,
    barrier: Barrier,
}

enum Barrier {
    /// These fields make it read-only.
    ReadOnly(Vec<Path>),
    /// The kubelet writes its files, and nobody else can.
    Projected,
    /// The modes at these fields lack these bits.
    Modes(Vec<(Path, i32)>, i32),
    /// The storage has turned read-only.
    Storage,
    OwnerOnNode,
    OwnerInPod,
    OwnerOfData,
}

impl<'v> OnVolume<'v> {
    /// None if the template has no mount at this index.
    pub fn of(subject: &Subject<'v>, index: usize, denial: &'v Denial<'v>, path: &'v str) -> Option<Self> {
        let mount = subject.written.mounts().nth(index)?;
        let found = subject.written.volumes().enumerate().find(|(_, volume)| volume.name == mount.name);
        let volume = found.map(|(_, volume)| volume);
        let field = subject.pod_path().key("volumes").index(found.map_or(0, |(index, _)| index));
        let is_read_only = denials::is_read_only(&denial.line);

        let of_mount = subject.path.clone().key("volumeMounts").index(index).key("readOnly");
        let of_claim = volume.and_then(|it| it.persistent_volume_claim.as_ref()?.read_only);
        let flags =
            [(mount.read_only, of_mount), (of_claim, field.clone().keys(&["persistentVolumeClaim", "readOnly"]))];
        let flags = Vec::from_iter(flags.into_iter().filter(|(flag, _)| *flag == Some(true)).map(|(_, path)| path));
        let barrier = match volume {
            Some(it) if is_projected(it) && is_read_only => Barrier::Projected,
            Some(it) if is_projected(it) => of_modes(it, &field, denial),
            _ if is_read_only && flags.is_empty() => Barrier::Storage,
            _ if is_read_only => Barrier::ReadOnly(flags),
            Some(it) if it.host_path.is_some() => Barrier::OwnerOnNode,
            Some(it) if it.empty_dir.is_some() => Barrier::OwnerInPod,
            _ => Barrier::OwnerOfData,
        };
        Some(Self { path, denial, mount, volume, barrier })
    }

    pub fn depends_on_the_user(&self) -> bool {
        matches!(self.barrier, Barrier::OwnerOnNode | Barrier::OwnerInPod | Barrier::OwnerOfData)
    }

    pub fn attempt(&self, template: &Template<'_>) -> Option<Cure> {
        match &self.barrier {
            // The line of a log is too little ground to open the node's files.
            Barrier::ReadOnly(flags) if self.volume.is_none_or(|it| it.host_path.is_none()) => {
                Some(Cure::editing(Step::Edit, flags.iter().map(|flag| Edit::set(flag.clone(), Value::Bool(false)))))
            }
            Barrier::Modes(modes, bits) => {
                let edits = modes.iter().map(|(path, mode)| Edit::set(path.clone(), Value::Int((mode | bits).into())));
                Some(Cure::editing(Step::SetMode { volume: self.mount.name.clone(), mode: modes[0].1 | bits }, edits))
            }
            Barrier::OwnerOfData if self.denial.pod.fs_group.is_none() && self.denial.uid != Some(0) => {
                Some(template.setting(&["fsGroup"], Value::Int(self.denial.uid.unwrap_or(STAND_IN_UID))))
            }
            _ => None,
        }
    }

    /// The cause, and the cure that no command makes.
    pub fn words(&self) -> (String, String) {
        let place = format!("{} is on {}", Shown(self.path), self.described());
        let user = self.denial.uid.map_or("its image's user".to_owned(), |uid| format!("UID {uid}"));
        let (cause, advice): (String, String) = match (&self.barrier, self.denial.pod.fs_group) {
            (Barrier::ReadOnly(_), _) => {
                ("which is mounted read-only".into(), "configure it to write on another volume".into())
            }
            (Barrier::Projected, _) => (
                "which no container can write".into(),
                "configure it to write elsewhere, or have an init container copy those files into an emptyDir".into(),
            ),
            (Barrier::Modes(modes, bits), _) => (
                format!("whose mode {:04o} does not let {user} {} it", modes[0].1, if *bits == ALL_RUN { "run" } else { "read" }),
                "mount it in an init container that may read it, and have that copy it into an emptyDir".into(),
            ),
            (Barrier::Storage, _) => (
                "whose storage is read-only".into(),
                "look at the volume's access mode, and at the node's log for a disk that has failed".into(),
            ),
            (Barrier::OwnerOnNode, _) => (
                format!("which is closed to {user} by its owner or its SELinux label, and gets no fsGroup"),
                format!(
                    "open that folder to {user} on each node, and under SELinux give it the type container_file_t; \
                     or use a claim"
                ),
            ),
            (Barrier::OwnerInPod, _) => (
                format!("where {user} may not use what another container has made"),
                "run the containers that share it as one user, or have the other leave its files open to the group".into(),
            ),
            (Barrier::OwnerOfData, group) => (
                match group {
                    Some(group) => format!("whose files are closed to {user} and to the fsGroup {group}"),
                    None => format!("whose files are closed to {user}, and the pod has no fsGroup"),
                },
                "if it holds data, leave that as it is, and run the pod as its owner: `ls -ln` there shows the IDs for \
                 runAsUser and supplementalGroups, and `clusterfit grant --live` prints what allows them"
                    .into(),
            ),
        };
        (format!("{place}, {cause}"), advice)
    }

    fn described(&self) -> String {
        let name = Shown(&self.mount.name);
        let whole = match self.volume {
            None => format!("its claim from the template {name}"),
            Some(Volume { persistent_volume_claim: Some(it), .. }) => format!("the claim {}", Shown(&it.claim_name)),
            Some(Volume { host_path: Some(it), .. }) => format!("the node's path {}", Shown(&it.path)),
            Some(Volume { secret: Some(_), .. }) => format!("the Secret volume {name}"),
            Some(Volume { config_map: Some(_), .. }) => format!("the ConfigMap volume {name}"),
            Some(Volume { empty_dir: Some(_), .. }) => format!("the emptyDir {name}"),
            Some(_) => format!("the volume {name}"),
        };
        match [&self.mount.sub_path, &self.mount.sub_path_expr].into_iter().flatten().find(|part| !part.is_empty()) {
            Some(part) => format!("{whole} (subPath {})", Shown(part)),
            None => whole,
        }
    }
}

fn is_projected(it: &Volume) -> bool {
    it.secret.is_some()
        || it.config_map.is_some()
        || it.projected.is_some()
        || it.downward_api.is_some()
        || it.image.is_some()
}

/// Its files belong to root, and an `fsGroup` may always read them. If the modes do not explain it, it was a write.
fn of_modes(volume: &Volume, field: &Path, denial: &Denial<'_>) -> Barrier {
    let exit = denial.pod.trouble.as_ref().and_then(|trouble| trouble.exit);
    let is_run = exit.is_some_and(|exit| exit.code == NOT_EXECUTABLE) || denials::is_about_executing(&denial.line);
    let bits = if is_run { ALL_RUN } else { ALL_READ };
    let is_closed = |mode: i32| match (is_run, denial.pod.fs_group) {
        (true, Some(_)) => mode & 0o010 == 0,
        (false, Some(_)) => false,
        (_, None) => mode & bits & 0o007 != bits & 0o007,
    };
    let closed = Vec::from_iter(written_modes(volume, field).into_iter().filter(|(_, mode)| is_closed(*mode)));
    if closed.is_empty() { Barrier::Projected } else { Barrier::Modes(closed, bits) }
}
