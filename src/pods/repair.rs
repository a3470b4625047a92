//! Finds the fewest values whose removal lets a profile admit a pod and assign them itself.

use std::collections::BTreeSet;

use super::guards::Obstacle;
use super::pod::{Place, Pod};
use super::profile::Profile;
use super::selection::{Selection, Winner};
use super::spec::PodSpec;
use super::trial::{Detail, Removal};
use crate::cluster::Lookup;
use crate::json::{Edit, Path};
use crate::rule::Rule;
use crate::text::Shown;

#[derive(Clone, Default)]
pub(crate) struct Repair(BTreeSet<Removal>);

pub(crate) struct Plan<'p> {
    pub repair: Repair,
    pub winner: Winner<'p>,
    pub obstacle: Option<Obstacle>,
}

impl Removal {
    fn is_assigned_by(self, profile: &Profile<'_>) -> bool {
        match self {
            Self::RunAsUser(..) => profile.run_as_user.assigns(),
            Self::FsGroup(_) => profile.fs_group.assigns(),
            Self::SupplementalGroup(_) => profile.supplemental_groups.assigns(),
            Self::SeLinuxLevel(_) => profile.selinux().is_some(),
        }
    }

    pub fn rule(self) -> Rule {
        match self {
            Self::RunAsUser(..) => Rule::RunAsUser,
            Self::FsGroup(_) => Rule::FsGroup,
            Self::SupplementalGroup(_) => Rule::SupplementalGroups,
            Self::SeLinuxLevel(_) => Rule::SeLinux,
        }
    }

    pub fn path(self, pod: Pod<'_>) -> Path {
        match self {
            Self::RunAsUser(place, _) => pod.security_path(place, &["runAsUser"]),
            Self::FsGroup(_) => pod.security_path(Place::Pod, &["fsGroup"]),
            Self::SupplementalGroup(_) => pod.security_path(Place::Pod, &["supplementalGroups"]),
            Self::SeLinuxLevel(place) => pod.security_path(place, &["seLinuxOptions"]),
        }
    }

    /// The value that goes, for a message.
    pub fn value(self, pod: Pod<'_>) -> String {
        match self {
            Self::RunAsUser(_, id) | Self::FsGroup(id) | Self::SupplementalGroup(id) => id.to_string(),
            Self::SeLinuxLevel(place) => Shown(pod.selinux_level(place)).to_string(),
        }
    }
}

impl Repair {
    /// What has to go for this profile to admit the pod, if removal is enough.
    pub fn for_profile(selection: Selection<'_>, pod: Pod<'_>, profile: &Profile<'_>) -> Option<Self> {
        let mut repair = Self::default();
        let mut fit = selection.trial(pod, profile, Detail::Findings(0));
        // A second round is for the pod-level UID that a container's own has hidden.
        for _ in 0..2 {
            let is_removable =
                fit.hard_violations == 0 && fit.removals.iter().all(|removal| removal.is_assigned_by(profile));
            if fit.violations == 0 || !is_removable {
                return None;
            }
            repair.0.extend(fit.removals);
            fit = selection.trial(Pod { spec: &repair.apply(pod.spec), ..pod }, profile, Detail::Findings(0));
            if fit.violations == 0 {
                return Some(repair);
            }
        }
        None
    }

    /// The smallest safe repair after which the profile that wins assigns everything that was removed.
    /// If none is safe, the smallest with what stands against it.
    pub fn plan<'s>(
        selection: Selection<'s>,
        pod: Pod<'_>,
        obstacle_to: impl Fn(&Self) -> Option<Obstacle>,
    ) -> Lookup<Option<Plan<'s>>> {
        let cost = |repair: &Self, obstacle: &Option<Obstacle>| (obstacle.is_some(), repair.0.len());
        let mut best: Option<Plan<'s>> = None;
        for profile in selection.candidates {
            let Some(repair) = Self::for_profile(selection, pod, profile) else { continue };
            let obstacle = obstacle_to(&repair);
            let is_better =
                best.as_ref().is_none_or(|best| cost(&repair, &obstacle) < cost(&best.repair, &best.obstacle));
            if is_better && selection.eligibility.may_use(profile)?.is_some() {
                let winner = selection.winner(Pod { spec: &repair.apply(pod.spec), ..pod })?;
                let assigns =
                    |winner: &Winner<'_>| repair.removals().all(|removal| removal.is_assigned_by(winner.profile));
                best = winner.filter(assigns).map(|winner| Plan { repair, winner, obstacle }).or(best);
            }
        }
        Ok(best)
    }

    pub fn removals(&self) -> impl Iterator<Item = Removal> {
        self.0.iter().copied()
    }

    fn removes_group(&self, id: i64) -> bool {
        self.0.contains(&Removal::SupplementalGroup(id))
    }

    pub fn apply<'a>(&self, spec: &PodSpec<'a>) -> PodSpec<'a> {
        let mut spec = spec.clone();
        spec.security.supplemental_groups.retain(|id| !self.removes_group(*id));
        for removal in self.removals() {
            match removal {
                Removal::RunAsUser(place, _) => {
                    spec.inheritable_mut(place).into_iter().for_each(|own| own.run_as_user = None)
                }
                Removal::SeLinuxLevel(place) => {
                    spec.inheritable_mut(place).into_iter().for_each(|own| own.selinux = None)
                }
                Removal::FsGroup(_) => spec.security.fs_group = None,
                Removal::SupplementalGroup(_) => {}
            }
        }
        spec
    }

    pub fn edits(&self, pod: Pod<'_>) -> Vec<Edit> {
        let whole_fields = self.removals().filter(|removal| !matches!(removal, Removal::SupplementalGroup(_)));
        let mut edits: Vec<Edit> = whole_fields.map(|removal| Edit::remove(removal.path(pod))).collect();
        let groups = &pod.spec.security.supplemental_groups;
        let list = pod.security_path(Place::Pod, &["supplementalGroups"]);
        if !groups.is_empty() && groups.iter().all(|id| self.removes_group(*id)) {
            edits.push(Edit::remove(list));
        } else {
            let entries = groups.iter().enumerate().filter(|(_, id)| self.removes_group(**id));
            edits.extend(entries.map(|(index, _)| Edit::remove(list.clone().index(index))));
        }
        edits
    }
}
