//! Whether a profile that admits a pod also suits its images.

use super::checks::RunsAs;
use super::images::{ImageUser, ImageUsers};
use super::pod::{Place, Pod};
use super::profile::Profile;
use super::selection::{Selection, Winner};
use super::spec::Container;
use crate::cluster::Lookup;
use crate::decision::Finding;
use crate::rule::Rule;
use crate::text::Shown;

/// Why a profile is a poor fit.
pub(crate) enum Misfit<'m> {
    WontStart(Vec<Finding>),
    UidReplaced { findings: Vec<Finding>, kept_by: &'m Profile<'m> },
}

#[derive(Clone, Copy)]
pub(crate) struct ImageFit<'i> {
    pub pod: Pod<'i>,
    pub selection: Selection<'i>,
    pub users: &'i ImageUsers<'i>,
}

impl<'i> ImageFit<'i> {
    /// The containers that are about to start, or that run now if this is an audit.
    fn containers(self, profile: &Profile<'_>) -> impl Iterator<Item = (Place, &'i Container<'i>, RunsAs)> {
        let is_audit = self.selection.eligibility.context.is_audit();
        let judged = self
            .pod
            .containers()
            .filter(move |(place, _)| is_audit || self.selection.writable.covers(self.pod, *place));
        judged.map(move |(place, container)| (place, container, self.runs_as(container, profile)))
    }

    fn runs_as(self, container: &'i Container<'i>, profile: &Profile<'_>) -> RunsAs {
        RunsAs::of(self.pod, container, profile, self.selection.namespace)
    }

    fn finding(self, rule: Rule, place: Place, container: &Container<'_>, clause: String) -> Finding {
        Finding::new(rule, self.pod.path(place).key("image"), format!("is {}, {clause}", Shown(&container.image)))
    }

    /// The containers that the kubelet would refuse to start.
    fn wont_start(self, profile: &Profile<'_>, user_of: &dyn Fn(&str) -> Option<ImageUser>) -> Vec<Finding> {
        let refused = |(place, container, runs_as): (Place, &'i Container<'i>, RunsAs)| {
            let insists = self.pod.effective(container, |security| security.run_as_non_root) == Some(true);
            let why = match runs_as {
                RunsAs::ImageUser { must_be_non_root: true } => match user_of(&container.image)? {
                    ImageUser::Uid(0) => "which runs as root".to_owned(),
                    ImageUser::Name(name) => format!("whose user {} is a name that cannot be verified", Shown(&name)),
                    ImageUser::Uid(_) => return None,
                },
                RunsAs::Written(0) if insists => {
                    self.users.known(&container.image).map(|_| "with runAsUser 0".to_owned())?
                }
                _ => return None,
            };
            let clause = format!(
                "{why}; under profile {} runAsNonRoot is true, so the kubelet will not start it",
                Shown(profile.name)
            );
            Some(self.finding(Rule::WontStart, place, container, clause))
        };
        self.containers(profile).filter_map(refused).collect()
    }

    fn starts(self, profile: &Profile<'_>) -> bool {
        self.wont_start(profile, &|image| self.users.user(image)).is_empty()
    }

    pub fn is_known_not_to_start(self, profile: &Profile<'_>) -> bool {
        !self.wont_start(profile, &|image| self.users.known(image)).is_empty()
    }

    /// The containers that start only if their unknown image has a numeric, non-root user.
    pub fn unverified(self, profile: &Profile<'_>) -> Vec<Finding> {
        let is_at_risk = |(_, container, runs_as): &(Place, &Container<'_>, RunsAs)| {
            *runs_as == RunsAs::ImageUser { must_be_non_root: true } && self.users.known(&container.image).is_none()
        };
        let clause = || {
            let name = Shown(profile.name);
            format!("whose user is unknown; {name} assigns no UID, so it starts only if that is a number other than 0")
        };
        let at_risk = self.containers(profile).filter(is_at_risk);
        at_risk.map(|(place, container, _)| self.finding(Rule::WontStart, place, container, clause())).collect()
    }

    fn uid_replaced(self, profile: &Profile<'_>) -> Lookup<Option<Misfit<'i>>> {
        let replaced_uid =
            |user: Option<ImageUser>, assigned| user?.non_root_uid().filter(|uid| Some(*uid) != assigned);
        let exposed: Vec<(Place, &Container<'_>, Option<i64>)> = self
            .containers(profile)
            .filter_map(|(place, container, runs_as)| match runs_as {
                RunsAs::Assigned(assigned) => Some((place, container, assigned)),
                _ => None,
            })
            .collect();
        for rival in self.selection.candidates {
            let keeps = |container, uid| match self.runs_as(container, rival) {
                RunsAs::Assigned(theirs) => theirs == Some(uid),
                _ => true,
            };
            // Judged on what is known, so that neither RBAC nor a registry is asked in vain.
            let may_keep = |&&(_, container, assigned): &&(Place, &'i Container<'i>, Option<i64>)| {
                if self.users.would_look_up(&container.image) {
                    return self.runs_as(container, rival) != RunsAs::Assigned(assigned);
                }
                replaced_uid(self.users.known(&container.image), assigned).is_some_and(|uid| keeps(container, uid))
            };
            let at_stake: Vec<_> = exposed.iter().filter(may_keep).collect();
            if at_stake.is_empty() || self.usable(rival)?.is_none() {
                continue;
            }
            let finding = |&(place, container, assigned): &(Place, &'i Container<'i>, Option<i64>)| {
                let uid =
                    replaced_uid(self.users.user(&container.image), assigned).filter(|uid| keeps(container, *uid))?;
                let assigned = assigned.map_or("a UID from the namespace's range".to_owned(), |id| id.to_string());
                let clause = format!("whose UID is {uid}, but profile {} runs it as {assigned}", Shown(profile.name));
                Some(self.finding(Rule::ImageUidReplaced, place, container, clause))
            };
            let findings: Vec<Finding> = at_stake.into_iter().filter_map(finding).collect();
            if !findings.is_empty() && self.starts(rival) {
                return Ok(Some(Misfit::UidReplaced { findings, kept_by: rival }));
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

    pub fn misfit(self, profile: &Profile<'_>) -> Lookup<Option<Misfit<'i>>> {
        if !self.users.has_sources() {
            return Ok(None);
        }
        match self.wont_start(profile, &|image| self.users.user(image)) {
            findings if findings.is_empty() => self.uid_replaced(profile),
            findings => Ok(Some(Misfit::WontStart(findings))),
        }
    }

    /// The first usable profile that is no poor fit, or failing that the first under which the pod starts.
    pub fn best(self) -> Lookup<Option<Winner<'i>>> {
        let mut starting = None;
        for profile in self.selection.candidates.iter().filter(|profile| !self.is_known_not_to_start(profile)) {
            let Some(winner) = self.usable(profile)? else { continue };
            match self.misfit(profile)? {
                None => return Ok(Some(winner)),
                Some(Misfit::UidReplaced { .. }) => starting = starting.or(Some(winner)),
                Some(Misfit::WontStart(_)) => {}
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
