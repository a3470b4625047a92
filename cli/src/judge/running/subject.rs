//! What the checks look at: each container of a pod as it is written, repaired and admitted.

use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::json::Path;
use clusterfit_policy::settings::Platform;

use k8s_openapi::api::core::v1::{PodSpec, Volume};

use super::fit::Fit;
use crate::model::{InPod, Options, Pod, Storage};
use crate::tools::images::Image;

/// Any that no image knows will do.
const ASSIGNED_UID: i64 = 1_000_650_000;

pub struct Stages {
    /// Where the spec is in its object.
    pub path: Path,
    pub written: PodSpec,
    pub repaired: PodSpec,
    /// None if the pod is refused.
    pub admitted: Option<PodSpec>,
    storage: Storage,
}

#[derive(Clone)]
pub struct Subject<'p> {
    pub path: Path,
    pub written: InPod<'p>,
    pub repaired: InPod<'p>,
    pub admitted: Option<InPod<'p>>,
    pub storage: &'p Storage,
    pub image: Option<Arc<Image>>,
    /// Why the image is unknown, if it was to be read.
    pub why_unread: Option<String>,
    pub fit: Option<Fit>,
}

impl Stages {
    pub fn of(pod: &Pod) -> Result<Self> {
        let written = pod.written()?.spec.unwrap_or_default();
        let repaired = if pod.repairs.is_empty() { written.clone() } else { pod.repaired()?.spec.unwrap_or_default() };
        let admitted = pod.admitted()?.and_then(|template| template.spec);
        Ok(Self { path: pod.spec.clone(), written, repaired, admitted, storage: pod.storage.clone() })
    }

    /// A Windows pod has none, since nothing that is checked here holds for it.
    pub fn subjects<'s>(&'s self, options: &Options) -> Vec<Subject<'s>> {
        if self.written.os.as_ref().is_some_and(|os| os.name == "windows") {
            return Vec::new();
        }

        let mut admitted = self.admitted.iter().flat_map(InPod::all);
        let subject = |(written, repaired): (InPod<'s>, InPod<'s>)| {
            let admitted = admitted.next();
            let reading = options.images.reading(written.image());
            let (image, why_unread) = (reading.clone().and_then(Result::ok), reading.and_then(Result::err));
            let fit =
                image.as_ref().and_then(|image| Fit::of(written, admitted.unwrap_or(written), image, options.platform));
            Subject {
                path: written.path(&self.path),
                written,
                repaired,
                admitted,
                storage: &self.storage,
                image,
                why_unread,
                fit,
            }
        };
        InPod::all(&self.written).zip(InPod::all(&self.repaired)).map(subject).collect()
    }
}

impl<'p> Subject<'p> {
    /// As it is admitted; a pod that is refused for now would run as it is written, once it has a grant.
    pub fn running(&self) -> InPod<'p> {
        self.admitted.unwrap_or(self.written)
    }

    /// The UID that a repair removes.
    pub fn dropped_uid(&self) -> Option<i64> {
        self.written.run_as_user().filter(|_| self.repaired.run_as_user().is_none())
    }

    pub fn is_uid_assigned(&self) -> bool {
        self.repaired.run_as_user().is_none() && self.admitted.and_then(InPod::run_as_user).is_some()
    }

    /// Each with its index among the pod's.
    pub fn mounted_volumes(&self) -> impl Iterator<Item = (usize, &Volume)> {
        self.written.volumes().enumerate().filter(|(_, volume)| self.written.mounts().any(|it| it.name == volume.name))
    }

    pub fn gets_fs_group(&self) -> bool {
        self.repaired.of_pod(|pod| pod.fs_group).is_none() && self.running().of_pod(|pod| pod.fs_group).is_some()
    }

    /// Whether a container of its pod mounts one. A mount with no volume is that of a claim template.
    pub fn has_claim(&self) -> bool {
        InPod::all(self.written.pod).flat_map(InPod::mounts).any(|mount| {
            let volume = self.written.volumes().find(|volume| volume.name == mount.name);
            volume.is_none_or(|volume| volume.persistent_volume_claim.is_some() || volume.ephemeral.is_some())
        })
    }

    pub fn misses_its_uid(&self) -> bool {
        self.fit.as_ref().is_some_and(Fit::misses_its_uid)
    }

    /// How it would fare under a profile that assigns a UID where it names none, and allows no escalation.
    pub fn restricted_fit(&self, platform: Platform) -> Option<Fit> {
        let mut container = self.written.container.clone();
        let context = container.security_context.get_or_insert_default();
        context.run_as_user = self.written.run_as_user().or(Some(ASSIGNED_UID));
        context.allow_privilege_escalation.get_or_insert(false);
        Fit::of(self.written, InPod { container: &container, ..self.written }, self.image.as_ref()?, platform)
    }

    /// Whether it is root as it is written. None if that depends on an image that was not read.
    pub fn was_root(&self) -> Option<bool> {
        let by_manifest =
            self.written.run_as_user().map(|uid| uid == 0).or(self.written.must_not_be_root().then_some(false));
        by_manifest.or(self.fit.as_ref().map(Fit::was_root))
    }

    /// The path of the pod's spec.
    pub fn pod_path(&self) -> Path {
        self.path.ancestor(2)
    }

    pub fn run_as_group_path(&self) -> Path {
        let is_own = self.repaired.own(|own| own.run_as_group).is_some();
        (if is_own { self.path.clone() } else { self.pod_path() }).keys(&["securityContext", "runAsGroup"])
    }
}
