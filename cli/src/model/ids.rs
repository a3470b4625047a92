//! The IDs under which a container uses its volumes. Data is at risk where a cure changes them.

use std::collections::BTreeSet;

use clusterfit_policy::model::pod::REQUIRED_SCC_ANNOTATION;
use k8s_openapi::api::core::v1::PodSpec;

use super::container::InPod;
use super::pod::Pod;

/// None stands for what the image says, and for no `fsGroup`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ids {
    user: Option<i64>,
    group: Option<i64>,
    fs_group: Option<i64>,
    supplemental_groups: BTreeSet<i64>,
}

impl Ids {
    pub fn of(it: InPod<'_>) -> Self {
        Self {
            user: it.run_as_user(),
            group: it.run_as_group(),
            fs_group: it.of_pod(|pod| pod.fs_group),
            supplemental_groups: it.of_pod(|pod| pod.supplemental_groups.clone()).into_iter().flatten().collect(),
        }
    }

    /// Whether each container of a pod keeps its IDs in another version of it.
    pub fn are_all_kept(before: &PodSpec, after: &PodSpec) -> bool {
        InPod::all(before).zip(InPod::all(after)).all(|(old, new)| Self::of(old).are_kept_by(&Self::of(new)))
    }

    /// Whether the pod names no ID that an SCC would assign, and asks for no SCC that would assign none.
    pub fn are_left_open(pod: &Pod) -> bool {
        let Ok(template) = pod.written() else { return false };
        let annotations = template.metadata.and_then(|metadata| metadata.annotations).unwrap_or_default();
        let is_open = |ids: Self| Self { group: None, ..ids } == Self::default();
        annotations.get(REQUIRED_SCC_ANNOTATION).is_none_or(|scc| scc.starts_with("restricted"))
            && template.spec.iter().flat_map(InPod::all).map(Self::of).all(is_open)
    }

    /// A further supplemental group takes no access away, and changes no file.
    pub fn are_kept_by(&self, other: &Self) -> bool {
        (self.user, self.group, self.fs_group) == (other.user, other.group, other.fs_group)
            && self.supplemental_groups.is_subset(&other.supplemental_groups)
    }
}
