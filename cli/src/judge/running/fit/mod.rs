//! How an image fares under the identity that its container is given.

mod launch;
mod losses;
mod root_image;
mod script;
mod start;

use clusterfit_policy::settings::Platform;

pub use self::launch::{Launch, Located};
pub use self::losses::{Extent, FEW_PLACES, Loss, is_shared_folder};
pub use self::root_image::RootStep;
pub use self::start::Obstacle;
use super::process;
use crate::model::InPod;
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
    pub root_step: Option<RootStep>,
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
        let losses = losses_of(&after);
        let mut in_group_0 = after.clone();
        let lacks_only_group_0 = !losses.is_empty() && in_group_0.groups.insert(0) && losses_of(&in_group_0).is_empty();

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
            root_step: root.filter(|_| after.uid != 0).and_then(|root| root_image::first_root_step(&launch, root)),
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
        let is_denied = matches!(self.obstacle, Some(Obstacle::Denied(..))) && !self.never_starts;
        let is_replaced = self.before.as_ref().is_some_and(|before| before.uid != self.after.uid);
        is_replaced && (is_denied || !self.losses.is_empty() || self.root_step.is_some())
    }
}
