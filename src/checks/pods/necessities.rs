//! What a pod has on plain Kubernetes and is likely to need. A profile that takes it away is no cure.

use super::selection::Selection;
use crate::model::image::ImageUser;
use crate::model::names::Names;
use crate::model::pod::Pod;
use crate::model::profile::{IdRule, Profile};
use crate::model::scc::{Scc, UserRule, UserStrategy};
use crate::model::spec::Container;
use crate::model::sysctl::FIRST_UNPRIVILEGED_PORT;

/// Root needs these to change a file's owner, and to become another user.
const ROOTS_CAPABILITIES: [&str; 4] = ["ALL", "CHOWN", "SETUID", "SETGID"];

/// With more than these, every container is taken to mount one, which bounds the work.
const FEW_HOST_PATHS: usize = 8;

/// Whose UID the containers that name none must get. Each allows more than those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum User {
    #[default]
    Assigned,
    OfImageIfNotRoot,
    OfImage,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Necessities {
    user: User,
    /// A container is root, or needs what only root can use.
    pub root: bool,
    /// Such a container keeps the runtime's default capabilities.
    default_capabilities: bool,
}

impl Necessities {
    pub fn of(selection: &Selection<'_>, pod: Pod<'_>) -> Self {
        let (mut needs, images) = (Self::default(), selection.images);
        let of_node = pod.spec.volumes.iter().filter(|volume| volume.kind == "hostPath");
        let of_node = Vec::from_iter(of_node.take(FEW_HOST_PATHS + 1).map(|volume| volume.name.as_ref()));
        let mounts_one = |container: &Container<'_>| {
            of_node.len() > FEW_HOST_PATHS
                || container.volume_mounts.text().split('"').any(|word| of_node.contains(&word))
        };
        for (_, container) in pod.containers().take(if selection.affords_pass() { usize::MAX } else { 0 }) {
            let is_root = pod.uid_of(container).map_or_else(
                || {
                    let user = images.known(&container.image);
                    let insists = pod.effective(container, |security| security.run_as_non_root) == Some(true);
                    let may_be_root = !insists && user.as_ref().is_none_or(ImageUser::is_root);
                    let does_roots_work = may_be_root && (mounts_one(container) || asks_for_root(pod, container));
                    if does_roots_work || images.needs_own_uid(&container.image) {
                        let is_verifiable = user.map_or(insists, |user| user.non_root_uid().is_some());
                        needs.user = needs.user.max(if is_verifiable { User::OfImageIfNotRoot } else { User::OfImage });
                        return may_be_root;
                    }
                    false
                },
                |uid| uid == 0,
            );
            needs.root |= is_root;
            needs.default_capabilities |=
                is_root && !container.security.capabilities.drop.iter().any(|name| name == "ALL");
        }
        needs
    }

    pub fn are_left_by(self, profile: &Profile<'_>) -> bool {
        let keeps_user = match profile.run_as_user {
            IdRule::MustRunAsNonRoot => self.user < User::OfImage,
            rule => self.user == User::Assigned || !rule.assigns(),
        };
        let drops = |scc: &Scc| ROOTS_CAPABILITIES.iter().any(|name| scc.required_drop_capabilities.has(name));
        keeps_user && !(self.default_capabilities && profile.scc.is_some_and(drops))
    }

    /// Whether no container is left that gets an assigned UID, and so needs an assigned group for its volumes.
    pub fn keep_every_uid(self, pod: Pod<'_>) -> bool {
        self.user != User::Assigned || (self.root && pod.uids().all(|uid| uid.is_some()))
    }

    pub fn allow_in(self, scc: &mut Scc) {
        let rule = match self.user {
            User::Assigned => None,
            User::OfImageIfNotRoot if !self.root => Some(UserRule::MustRunAsNonRoot),
            _ => Some(UserRule::RunAsAny),
        };
        if rule.is_some() {
            scc.run_as_user = UserStrategy { rule, ..UserStrategy::default() };
        }
        if self.default_capabilities {
            scc.required_drop_capabilities = Names::fixed(&["MKNOD"]);
        }
    }
}

/// An added capability gives another user nothing, and only root binds a low port that the node forwards or shares.
fn asks_for_root(pod: Pod<'_>, container: &Container<'_>) -> bool {
    let mut on_node = container.ports.iter().filter(|port| pod.spec.host_network || port.host_port > 0);
    container.security.privileged
        || container.security.capabilities.add.iter().any(|name| !name.ends_with("NET_BIND_SERVICE"))
        || on_node.any(|port| port.container_port < FIRST_UNPRIVILEGED_PORT)
}
