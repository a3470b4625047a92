//! The IDs that a workload's containers run with.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PodSpec;
use serde::Serialize;

use crate::diagnose::survey::Family;
use crate::model::InPod;
use crate::tools::images::Images;

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodIds {
    /// By the container's name. None stands for the user of an image that nothing tells of.
    pub users: BTreeMap<String, Option<i64>>,
    pub fs_group: Option<i64>,
    /// Whether the namespace has no range yet, so that an assigned ID here is only an example.
    pub are_examples: bool,
}

impl PodIds {
    /// A pod that exists shows what admission and the image have made of the template.
    pub(super) fn today(family: &Family, written: &PodSpec, images: &Images) -> Self {
        let pod = family.pods.first();
        let user = |it: InPod<'_>| {
            let running = pod.and_then(|pod| pod.users.iter().find(|(name, _)| *name == it.container.name));
            let of_image = || images.image(it.image())?.user_for_kubelet().non_root_uid();
            (it.container.name.clone(), running.map(|(_, user)| user.uid).or(it.run_as_user()).or_else(of_image))
        };
        let fs_group = pod.map_or_else(|| fs_group(written), |pod| pod.fs_group);
        Self { users: InPod::all(written).map(user).collect(), fs_group, are_examples: false }
    }

    /// A container that gets no UID keeps its image's user.
    pub(super) fn once_admitted(&self, admitted: &PodSpec, is_range_known: bool) -> Self {
        let user = |it: InPod<'_>| (it.container.name.clone(), it.run_as_user().or(self.user(it)));
        let after =
            Self { users: InPod::all(admitted).map(user).collect(), fs_group: fs_group(admitted), are_examples: false };
        Self { are_examples: !is_range_known && after != *self, ..after }
    }

    pub(super) fn user(&self, container: InPod<'_>) -> Option<i64> {
        self.users.get(&container.container.name).copied().flatten()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = i64> {
        self.users.values().flatten().copied().chain(self.fs_group)
    }
}

fn fs_group(spec: &PodSpec) -> Option<i64> {
    spec.security_context.as_ref()?.fs_group
}
