//! Tries profiles in order. Whether one fits is tested before who may use it, which costs host calls.

use super::checks;
use super::eligibility::{Eligibility, Via};
use super::pod::Pod;
use super::profile::Profile;
use super::ranges::NamespaceIds;
use super::trial::{Detail, Fit, Trial, Writable};
use crate::cluster::Lookup;
use crate::text::Shown;

#[derive(Clone, Copy)]
pub(crate) struct Winner<'w> {
    pub profile: &'w Profile<'w>,
    pub via: Via,
}

#[derive(Clone, Copy)]
pub(crate) struct Selection<'s> {
    /// All profiles, or the one that the pod requires.
    pub candidates: &'s [Profile<'s>],
    pub is_pinned: bool,
    pub namespace: &'s NamespaceIds,
    pub writable: Writable<'s>,
    pub eligibility: &'s Eligibility<'s>,
}

impl<'s> Selection<'s> {
    pub fn trial(self, pod: Pod<'_>, profile: &Profile<'_>, detail: Detail) -> Fit {
        checks::run(Trial {
            pod,
            profile,
            namespace: self.namespace,
            writable: self.writable,
            detail,
            fit: Fit::default(),
        })
    }

    pub fn fits(self, pod: Pod<'_>, profile: &Profile<'_>) -> bool {
        self.trial(pod, profile, Detail::Verdict).violations == 0
    }

    /// The first usable profile that fits.
    pub fn winner(self, pod: Pod<'_>) -> Lookup<Option<Winner<'s>>> {
        for profile in self.candidates.iter().filter(|profile| self.fits(pod, profile)) {
            if let Some(via) = self.eligibility.may_use(profile)? {
                return Ok(Some(Winner { profile, via }));
            }
        }
        Ok(None)
    }

    /// Any usable profile that fits, by the fewest host calls.
    pub fn any_winner(self, pod: Pod<'_>) -> Lookup<Option<Winner<'s>>> {
        let free = |profile| Some(Winner { profile, via: self.eligibility.without_asking(profile)? });
        match self.candidates.iter().filter_map(free).find(|winner| self.fits(pod, winner.profile)) {
            Some(winner) => Ok(Some(winner)),
            None => self.winner(pod),
        }
    }

    /// Why this profile won, and through whom it may be used.
    pub fn reason(self, winner: Winner<'_>) -> String {
        let why = match winner.profile {
            _ if self.is_pinned => "openshift.io/required-scc names it".to_owned(),
            Profile { priority: priority @ 1.., .. } => {
                format!("it fits, and its priority of {priority} puts it before the other usable profiles")
            }
            Profile { scc: None, .. } => "it is the first usable profile that fits".to_owned(),
            _ => "it is the most restrictive usable profile that fits".to_owned(),
        };
        let through = match (winner.via, self.eligibility.account.as_ref().and_then(|user| user.as_service_account())) {
            (Via::ServiceAccount, Some((_, name))) => format!("service account {} may use it", Shown(name)),
            (Via::Everyone, _) => "everyone may use it".to_owned(),
            (Via::Record, _) => "the pod was admitted under it".to_owned(),
            _ => "the requester may use it".to_owned(),
        };
        format!("{why}; {through}")
    }
}
