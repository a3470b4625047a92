//! Whether a profile that admits a pod also suits its images.

use super::runs_as::RunsAs;
use super::selection::{Selection, Winner};
use crate::lookup::Lookup;
use crate::model::image::ImageUser;
use crate::model::pod::{Pod, Scope};
use crate::model::profile::Profile;
use crate::model::spec::Container;
use crate::verdict::listed::Listed;
use crate::verdict::pods::{ImageFault, ImageFinding};

/// Why a profile does not suit the images.
pub(super) enum Mismatch<'m> {
    WontStart(Listed<ImageFinding>),
    UidReplaced { containers: Listed<ImageFinding>, kept_by: &'m Profile<'m> },
}

#[derive(Clone, Copy)]
pub(super) struct ImageMatch<'i> {
    pub pod: Pod<'i>,
    pub selection: &'i Selection<'i>,
}

/// A container, and whom it runs as under some profile.
type Running<'i> = (Scope, &'i Container<'i>, RunsAs);

impl<'i> ImageMatch<'i> {
    /// The containers that are about to start, or that run now if the pod is a stored one.
    fn containers(self, profile: &Profile<'_>) -> impl Iterator<Item = Running<'i>> {
        let Self { pod, selection } = self;
        let (is_stored, is_affordable) = (selection.context.options.is_object_stored, selection.affords_pass());
        pod.containers()
            .take_while(move |_| is_affordable)
            .filter(move |(scope, _)| is_stored || selection.writable.covers(pod, *scope))
            .map(move |(scope, container)| (scope, container, selection.runs_as(pod, container, profile)))
    }

    fn listed(self, faults: &mut dyn Iterator<Item = (Scope, &'i Container<'i>, ImageFault)>) -> Listed<ImageFinding> {
        Listed::of(faults, |(scope, container, fault)| ImageFinding {
            path: self.pod.path(scope).key("image"),
            image: container.image.to_string(),
            fault,
        })
    }

    /// The containers that the kubelet would refuse to start.
    fn wont_start(self, profile: &Profile<'_>, user_of: &dyn Fn(&str) -> Option<ImageUser>) -> Listed<ImageFinding> {
        let Selection { context, images, .. } = self.selection;
        let refused = |(scope, container, runs_as): Running<'i>| {
            let insists = || self.pod.effective(container, |security| security.run_as_non_root) == Some(true);
            let fault = match runs_as {
                RunsAs::ImageUser { must_be_non_root: true } => match user_of(&container.image)? {
                    ImageUser::Uid(0) => ImageFault::Root,
                    ImageUser::Name(name) => ImageFault::NamedUser(name),
                    ImageUser::Uid(_) => return None,
                },
                // Where the kubelet's refusals count, this is one of them, whatever the image.
                RunsAs::Written(0) if insists() && !context.options.follows_pods_to_the_node => {
                    images.known(&container.image).map(|_| ImageFault::WrittenRoot)?
                }
                _ => return None,
            };
            Some((scope, container, fault))
        };
        self.listed(&mut self.containers(profile).filter_map(refused))
    }

    fn starts(self, profile: &Profile<'_>) -> bool {
        self.wont_start(profile, &|image| self.selection.images.user(image)).is_empty()
    }

    pub fn is_known_not_to_start(self, profile: &Profile<'_>) -> bool {
        let images = self.selection.images;
        images.has_sources() && !self.wont_start(profile, &|image| images.known(image)).is_empty()
    }

    /// The containers that start only if their unknown image has a numeric, non-root user.
    pub fn unverified(self, profile: &Profile<'_>) -> Listed<ImageFinding> {
        let at_risk = self.containers(profile).filter(|(_, container, runs_as)| {
            *runs_as == RunsAs::ImageUser { must_be_non_root: true }
                && self.selection.images.known(&container.image).is_none()
        });
        self.listed(&mut at_risk.map(|(scope, container, _)| (scope, container, ImageFault::UnknownUser)))
    }

    fn uid_replaced(self, profile: &Profile<'_>) -> Lookup<Option<Mismatch<'i>>> {
        let Self { pod, selection } = self;
        let replaced_uid =
            |user: Option<ImageUser>, assigned| user?.non_root_uid().filter(|uid| Some(*uid) != assigned);
        // Judged on what is known, so that neither RBAC nor a registry is asked in vain.
        let exposed: Vec<(Scope, &Container<'_>, Option<i64>, Option<i64>)> = self
            .containers(profile)
            .filter_map(|(scope, container, runs_as)| {
                let RunsAs::Assigned(assigned) = runs_as else { return None };
                let known = replaced_uid(selection.images.known(&container.image), assigned);
                (known.is_some() || selection.images.would_look_up(&container.image))
                    .then_some((scope, container, assigned, known))
            })
            .collect();
        for rival in selection.candidates.iter().take_while(|_| !exposed.is_empty() && selection.affords_pass()) {
            let keeps = |container, uid| match selection.runs_as(pod, container, rival) {
                RunsAs::Assigned(theirs) => theirs == Some(uid),
                _ => true,
            };
            let mut at_stake = exposed.iter().copied().filter(|&(_, container, assigned, known)| match known {
                Some(uid) => keeps(container, uid),
                None => selection.runs_as(pod, container, rival) != RunsAs::Assigned(assigned),
            });
            if at_stake.clone().next().is_none() || self.usable(rival)?.is_none() {
                continue;
            }
            let containers = self.listed(&mut at_stake.by_ref().filter_map(|(scope, container, assigned, _)| {
                let uid = replaced_uid(selection.images.user(&container.image), assigned)
                    .filter(|uid| keeps(container, *uid))?;
                Some((scope, container, ImageFault::UidReplaced { uid, assigned }))
            }));
            if !containers.is_empty() && self.starts(rival) {
                return Ok(Some(Mismatch::UidReplaced { containers, kept_by: rival }));
            }
        }
        Ok(None)
    }

    fn usable(self, profile: &'i Profile<'i>) -> Lookup<Option<Winner<'i>>> {
        if !self.selection.fits(self.pod, profile) {
            return Ok(None);
        }
        Ok(self.selection.eligibility.may_use(profile)?.map(|via| Winner { profile, via }))
    }

    pub fn mismatch(self, profile: &Profile<'_>) -> Lookup<Option<Mismatch<'i>>> {
        if !self.selection.images.has_sources() {
            return Ok(None);
        }
        match self.wont_start(profile, &|image| self.selection.images.user(image)) {
            containers if containers.is_empty() => self.uid_replaced(profile),
            containers => Ok(Some(Mismatch::WontStart(containers))),
        }
    }

    /// The first usable profile that suits the images, or failing that the first under which the pod starts.
    pub fn best(self) -> Lookup<Option<Winner<'i>>> {
        let mut starting = None;
        for profile in self.selection.candidates.iter().filter(|profile| !self.is_known_not_to_start(profile)) {
            let Some(winner) = self.usable(profile)? else { continue };
            match self.mismatch(profile)? {
                None => return Ok(Some(winner)),
                Some(Mismatch::UidReplaced { .. }) => starting = starting.or(Some(winner)),
                Some(Mismatch::WontStart(_)) => {}
            }
        }
        Ok(starting)
    }

    /// The first usable profile that assigns a UID.
    pub fn first_assigning(self) -> Lookup<Option<Winner<'i>>> {
        let assigning = self.selection.candidates.iter().filter(|profile| profile.run_as_user.assigns());
        assigning.map(|profile| self.usable(profile)).find_map(Result::transpose).transpose()
    }
}
