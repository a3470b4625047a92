//! What the checks look at: each container of a pod as it is written, repaired and admitted.

use anyhow::Result;
use clusterfit_policy::json::Path;
use k8s_openapi::api::core::v1::PodSpec;

use super::container::InPod;
use crate::pod::Pod;

pub struct Stages {
    /// Where the spec is in its object.
    pub path: Path,
    pub written: PodSpec,
    pub repaired: PodSpec,
    /// None if the pod is refused.
    pub admitted: Option<PodSpec>,
}

#[derive(Clone)]
pub struct Subject<'p> {
    pub path: Path,
    pub written: InPod<'p>,
    pub repaired: InPod<'p>,
    pub admitted: Option<InPod<'p>>,
}

impl Stages {
    pub fn of(pod: &Pod) -> Result<Self> {
        let written = pod.written()?.spec.unwrap_or_default();
        let repaired = if pod.repairs.is_empty() { written.clone() } else { pod.repaired()?.spec.unwrap_or_default() };
        let admitted = pod.admitted()?.and_then(|template| template.spec);
        Ok(Self { path: pod.spec.clone(), written, repaired, admitted })
    }

    /// A Windows pod has none, since nothing that is checked here holds for it.
    pub fn subjects(&self) -> Vec<Subject<'_>> {
        if self.written.os.as_ref().is_some_and(|os| os.name == "windows") {
            return Vec::new();
        }
        let init_containers = self.written.init_containers.as_ref().map_or(0, Vec::len);
        let mut admitted = self.admitted.iter().flat_map(InPod::all);
        let subject = |(index, (written, repaired)): (usize, _)| {
            let path = match index.checked_sub(init_containers) {
                Some(index) => self.path.clone().key("containers").index(index),
                None => self.path.clone().key("initContainers").index(index),
            };
            Subject { path, written, repaired, admitted: admitted.next() }
        };
        InPod::all(&self.written).zip(InPod::all(&self.repaired)).enumerate().map(subject).collect()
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

    /// The path of the pod's spec.
    pub fn pod_path(&self) -> Path {
        self.path.ancestor(2)
    }

    pub fn run_as_group_path(&self) -> Path {
        let is_own = self.written.own(|own| own.run_as_group).is_some();
        (if is_own { self.path.clone() } else { self.pod_path() }).keys(&["securityContext", "runAsGroup"])
    }
}
