//! What a container has as it is written on plain Kubernetes, and lacks as it is admitted. Reading an image, trying it
//! and choosing a cure all go by this.

pub mod clues;
mod home;
mod launch;
mod losses;
mod root_image;
mod runtime;
mod script;
mod start;

use clusterfit_policy::settings::Platform;

pub use self::home::LostHome;
pub use self::launch::{Launch, Located};
pub use self::losses::{Extent, FEW_PLACES, Loss, is_shared_folder};
pub use self::root_image::RootStep;
pub use self::start::Obstacle;
use super::process;
use crate::model::{FIRST_UNPRIVILEGED_PORT, InPod};
use crate::tools::images::{Capabilities, FileId, Image, Process};

#[derive(Clone)]
pub struct Fit {
    /// As plain Kubernetes runs the container as it is written. None if the image's `USER` names nobody.
    pub before: Option<Process>,
    pub after: Process,
    pub obstacle: Option<Obstacle>,
    /// The obstacle is there as the container is written too.
    pub never_starts: bool,
    pub losses: Vec<Loss>,
    /// Group 0 alone would give back all that is lost.
    pub lacks_only_group_0: bool,
    /// The folders that it writes in, though its root is read-only.
    pub read_only_folders: Vec<Loss>,
    pub home: Option<LostHome>,
    pub root_step: Option<RootStep>,
    /// It is root as it is written, and a service, so it is likely to need more than its files show.
    pub is_root_service: bool,
    /// Whether it runs a setuid program, or one with capabilities, that no longer gives it anything.
    pub escalates: bool,
    /// Such a program, unless all that it gives is a low port, which a sysctl opens.
    pub lost_escalation: Option<FileId>,
    /// The programs that the command goes on to, and the capabilities for lack of which they cannot be executed.
    pub blocked_programs: Vec<(FileId, Capabilities)>,
    pub can_bind_low_ports: bool,
}

impl Fit {
    pub fn of(written: InPod<'_>, running: InPod<'_>, image: &Image, platform: Platform) -> Option<Self> {
        let launch = Launch::new(running, image);
        let before = process::of(written, image, Platform::Kubernetes);
        let after = process::of(running, image, platform)?;
        let obstacle = start::obstacle(&launch, &after);
        let root = before.as_ref().filter(|before| before.uid == 0);
        let losses_of = |after: &Process| match &before {
            Some(before) if before.uid == 0 => root_image::losses(before, after, &launch),
            Some(before) => losses::between(before, after, &launch),
            None => Vec::new(),
        };
        let mut losses = losses_of(&after);
        let mut in_group_0 = after.clone();
        let lacks_only_group_0 = !losses.is_empty() && in_group_0.groups.insert(0) && losses_of(&in_group_0).is_empty();

        let is_new = |has: fn(&Process) -> bool| has(&after) && before.as_ref().is_some_and(|before| !has(before));
        if is_new(|it| it.has_user_namespace) {
            losses.extend(runtime::unmapped_volumes(&launch));
        }
        let declared = written.container.ports.iter().flatten().map(|port| port.container_port);

        let has_low_port = declared.chain(image.ports()).any(|port| port < FIRST_UNPRIVILEGED_PORT);
        let harmless = if has_low_port { Capabilities::NET_BIND_SERVICE } else { Capabilities::NONE };
        let escalating = before.as_ref().filter(|before| before.uid != 0 && is_new(|it| !it.may_escalate));
        let changes_owners = |process: &Process| process.holds(Capabilities::named(["CHOWN", "SETUID", "SETGID"]));
        let programs = launch.programs(&after);
        let blocked = |id: &FileId| {
            let file = image.files.file(*id);
            let lacking = after.lacks_for(file) - before.as_ref()?.lacks_for(file);
            (!lacking.is_empty() && obstacle.is_none()).then_some((*id, lacking))
        };
        let carried = launch.carried_capabilities(&after);
        let usable = if after.uid == 0 { after.capabilities } else { after.capabilities & carried };
        Some(Self {
            never_starts: before.as_ref().is_some_and(|before| start::obstacle(&launch, before).is_some()),
            root_step: root
                .filter(|root| after.uid != 0 || (changes_owners(root) && !changes_owners(&after)))
                .and_then(|root| root_image::first_root_step(&launch, root)),
            is_root_service: root.is_some_and(|root| !root_image::state_folders(&launch, root).is_empty()),

            escalates: escalating
                .is_some_and(|it| runtime::escalating_program(&launch, it, Capabilities::NONE).is_some()),
            lost_escalation: escalating.and_then(|before| runtime::escalating_program(&launch, before, harmless)),
            home: before.as_ref().and_then(|before| home::lost((written, before), (running, &after), &launch)),
            read_only_folders: if after.is_root_read_only {
                runtime::read_only_folders(&launch, &after, platform == Platform::Kubernetes)
            } else {
                Vec::new()
            },
            blocked_programs: programs.iter().filter_map(blocked).collect(),
            can_bind_low_ports: usable.contains(Capabilities::NET_BIND_SERVICE),
            before,
            after,
            obstacle,
            losses,
            lacks_only_group_0,
        })
    }

    pub fn was_root(&self) -> bool {
        self.before.as_ref().is_some_and(|before| before.uid == 0)
    }

    /// Whether it works less well than under the UID that it is written with.
    pub fn misses_its_uid(&self) -> bool {
        self.before.as_ref().is_some_and(|before| before.uid != self.after.uid) && self.misses_files()
    }

    /// Whether it works less well than as it is written.
    pub fn is_harmed(&self) -> bool {
        self.misses_files() || self.lost_escalation.is_some()
    }

    fn misses_files(&self) -> bool {
        let is_denied = matches!(self.obstacle, Some(Obstacle::Denied(..))) && !self.never_starts;
        is_denied || !self.losses.is_empty() || self.root_step.is_some() || self.home.is_some()
    }
}
