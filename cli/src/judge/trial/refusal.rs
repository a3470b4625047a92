//! Why a node would not even create a container that podman or Docker would start.

use clusterfit_policy::ImageUser;

use super::imitation::Imitation;
use crate::tools::MAPPED_IDS;

/// Reads on from "since".
pub fn of(imitation: &Imitation<'_>) -> Option<&'static str> {
    let Imitation { container, process, launch, .. } = *imitation;
    let is_root_or_a_name = match container.run_as_user() {
        Some(uid) => uid == 0,
        None => !matches!(launch.image.user_for_kubelet(), ImageUser::Uid(1..)),
    };
    let has_high_id = process.groups.iter().chain([&process.uid]).any(|id| *id >= MAPPED_IDS);
    let sets_first_port = container.unprivileged_port_start().is_some();
    let refusals = [
        (container.must_not_be_root() && is_root_or_a_name, "runAsNonRoot needs a user that is a number other than 0"),
        (imitation.has_user_namespace && has_high_id, "a user namespace (hostUsers: false) has no ID above 65535"),
        (container.pod.host_network == Some(true) && sets_first_port, "hostNetwork allows no sysctl of the network"),
    ];
    refusals.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
}
