//! Tries profiles in order. Whether one fits is tested before who may use it, which costs host calls.

use super::effort::PodSize;
use super::eligibility::{Eligibility, Via};
use super::images::ImageFacts;
use super::ranges::NamespaceIds;
use super::rules;
use super::runs_as::RunsAs;
use super::trial::{Detail, Fit, Trial, Writable};
use crate::checks::context::Context;
use crate::lookup::{Freshness, Lookup};
use crate::model::pod::{Pod, SCC_ANNOTATION};
use crate::model::profile::Profile;
use crate::model::spec::Container;
use crate::model::stock;
use crate::settings::Action;
use crate::verdict::pods::{Rank, Reason};

#[derive(Clone, Copy)]
pub(super) struct Winner<'w> {
    pub profile: &'w Profile<'w>,
    pub via: Via,
}

/// What one pod is judged by.
#[derive(Clone, Copy)]
pub(super) struct Selection<'s> {
    pub context: &'s Context<'s>,
    pub action: Action,
    pub profiles: &'s [Profile<'s>],
    /// All profiles, or the one that the pod requires.
    pub candidates: &'s [Profile<'s>],
    pub is_pinned: bool,
    pub namespace: &'s NamespaceIds,
    pub writable: Writable<'s>,
    pub eligibility: &'s Eligibility<'s>,
    pub images: &'s ImageFacts<'s>,
    pub size: PodSize,
    /// Looked up only once no profile admits the pod as it is.
    pub unmarked_claim: Option<&'s str>,
}

impl<'s> Selection<'s> {
    pub fn trial(&self, pod: Pod<'_>, profile: &Profile<'_>, detail: Detail) -> Fit {
        let Self { context, namespace, writable, .. } = *self;
        if !self.size.affords_trial(&context.budget, profile.listed.saturating_add(namespace.group_blocks()), detail) {
            return Fit::untried();
        }
        rules::run(Trial { pod, profile, namespace, settings: context.settings, writable, detail, fit: Fit::default() })
    }

    pub fn fits(&self, pod: Pod<'_>, profile: &Profile<'_>) -> bool {
        self.trial(pod, profile, Detail::Verdict).violations == 0
    }

    /// Pays for going through the pod once more.
    pub fn affords_pass(&self) -> bool {
        self.size.affords_pass(&self.context.budget)
    }

    pub fn runs_as<'p>(&self, pod: Pod<'p>, container: &'p Container<'p>, profile: &Profile<'_>) -> RunsAs {
        RunsAs::of(pod, container, profile, self.namespace)
    }

    /// The first usable profile that fits.
    pub fn winner(&self, pod: Pod<'_>) -> Lookup<Option<Winner<'s>>> {
        self.first_usable(&mut self.candidates.iter().filter(|profile| self.fits(pod, profile)), Freshness::Cached)
    }

    pub fn first_usable(
        &self,
        fitting: &mut dyn Iterator<Item = &'s Profile<'s>>,
        freshness: Freshness,
    ) -> Lookup<Option<Winner<'s>>> {
        for profile in fitting {
            if let Some(via) = self.eligibility.may_use_by(profile, freshness)? {
                return Ok(Some(Winner { profile, via }));
            }
        }
        Ok(None)
    }

    /// Any profile that fits and is usable with no question asked.
    fn free_winner(&self, pod: Pod<'_>) -> Option<Winner<'s>> {
        let free = |profile| Some(Winner { profile, via: self.eligibility.without_asking(profile)? });
        self.candidates.iter().filter_map(free).find(|winner| self.fits(pod, winner.profile))
    }

    /// A profile that admits the pod though another may go before it: a free one, one that nearly everyone has, or
    /// the one that it names as its own.
    pub fn cheap_winner(&self, pod: Pod<'_>) -> Lookup<Option<Winner<'s>>> {
        if let Some(winner) = self.free_winner(pod) {
            return Ok(Some(winner));
        }
        let named = pod.annotations.filled(SCC_ANNOTATION);
        let common = self.candidates.iter().filter(|it| stock::FOR_ALL.contains(&it.name) || Some(it.name) == named);
        let untried = common.filter(|profile| self.eligibility.without_asking(profile).is_none());
        self.first_usable(&mut untried.filter(|profile| self.fits(pod, profile)), Freshness::Cached)
    }

    /// The winner, where "none" is fresh enough to refuse or repair on: a grant may be a second old.
    pub fn confirmed_winner(&self, pod: Pod<'_>) -> Lookup<Option<Winner<'s>>> {
        let freshness = self.context.freshness(self.action);
        if freshness == Freshness::Cached || self.free_winner(pod).is_some() {
            return self.winner(pod);
        }
        self.first_usable(&mut self.candidates.iter().filter(|profile| self.fits(pod, profile)), freshness)
    }

    /// Why this profile won, and through whom it may be used.
    pub fn reason(&self, winner: Winner<'_>) -> Reason {
        let rank = match winner.profile {
            _ if self.is_pinned => Rank::Pinned,
            Profile { priority: priority @ 1.., .. } => Rank::Priority(*priority),
            Profile { scc: None, .. } => Rank::FirstListed,
            _ => Rank::MostRestrictive,
        };
        Reason::Won(rank, self.eligibility.permit(winner.via))
    }

    /// On OpenShift only the cluster's own SCCs decide a pod's UID, and a pin to any other name admits no pod.
    pub fn takes_effect(&self, profile: &Profile<'_>) -> bool {
        !(self.context.cluster_enforces() && profile.is_only_in_settings)
    }
}
