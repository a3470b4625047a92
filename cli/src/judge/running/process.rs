//! Who a container's process is, from its pod and its image together.

use std::collections::BTreeSet;

use clusterfit_policy::settings::Platform;

use crate::model::InPod;
use crate::tools::images::{Image, Process};

/// None if the image's `USER` decides and names nobody in its `/etc/passwd`.
pub fn of(container: InPod<'_>, image: &Image, platform: Platform) -> Option<Process> {
    let id = |id: i64| u32::try_from(id).ok();
    let accounts = image.accounts();
    let uid = container.run_as_user().map_or_else(|| accounts.uid(image.user()), id)?;
    let account = accounts.user(uid);
    let gid = container.run_as_group().and_then(id).or(account.as_ref().map(|user| user.gid)).unwrap_or(0);
    let mut groups = BTreeSet::from([gid]);
    groups.extend(container.supplemental_groups().filter_map(id));
    if container.of_pod(|pod| pod.supplemental_groups_policy.as_deref()) != Some("Strict") {
        groups.extend(account.iter().flat_map(|user| accounts.groups_of(user.name)));
    }
    let is_root_read_only = container.own(|own| own.read_only_root_filesystem) == Some(true);
    Some(Process {
        uid,
        gid,
        groups,
        capabilities: container.capabilities(platform),
        is_root_read_only,
        may_escalate: container.own(|own| own.allow_privilege_escalation) != Some(false),
        has_user_namespace: container.pod.host_users == Some(false),
        is_under_crio: platform == Platform::OpenShift,
    })
}
