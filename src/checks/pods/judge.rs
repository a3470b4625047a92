//! SCC admission for one pod or template, from its candidates to its verdict.

use super::case::Case;
use super::effort::PodSize;
use super::eligibility::Eligibility;
use super::images::ImageFacts;
use super::plan::Plan;
use super::ranges::{NamespaceIds, Needs, RangeFault};
use super::selection::{Selection, Winner};
use super::{admitted, claims, kubelet, lasting, low_ports, refusal};
use crate::checks::context::Context;
use crate::decision::Outcome;
use crate::lookup::Lookup;
use crate::model::pod::{Pod, REQUIRED_SCC_ANNOTATION, Scope};
use crate::model::profile::Profile;
use crate::model::ranges::{RangeAnnotations, RangeKey};
use crate::settings::Action;
use crate::verdict::pods::PodMatter;
use crate::verdict::{Matter, Verdict};

/// What all the pods of one request are judged by.
pub(super) struct Judge<'j> {
    pub context: &'j Context<'j>,
    pub action: Action,
    pub profiles: &'j [Profile<'j>],
    /// None if no profile needs the namespace.
    pub ranges: Option<RangeAnnotations>,
    pub images: ImageFacts<'j>,
}

impl<'j> Judge<'j> {
    pub fn judge(&self, case: Case<'_>) -> Lookup<Verdict> {
        let (candidates, is_pinned) = match self.candidates(case.pod) {
            Ok(found) => found,
            Err(matter) => return Ok(self.violation(matter)),
        };
        let under = |namespace: &NamespaceIds| {
            let Self { context, action, profiles, ref images, .. } = *self;
            let (eligibility, size, writable) = (&Eligibility::of(context, case), PodSize::of(case.pod), case.writable);
            let selection = Selection {
                context,
                action,
                profiles,
                candidates,
                is_pinned,
                namespace,
                writable,
                eligibility,
                images,
                size,
                unmarked_claim: None,
            };
            select(&selection, case)
        };
        let options = self.context.options;
        match self.ranges.as_ref().map(|ranges| NamespaceIds::resolve(ranges, Needs::of(candidates))) {
            Some(Ok(namespace)) => under(&namespace),
            None => under(&NamespaceIds::Unknown),
            Some(Err(RangeFault::Missing(RangeKey::Uids)))
                if options.sees_part_of_cluster || self.context.awaits_ranges() =>
            {
                under(&NamespaceIds::Unknown)
            }
            // The range usually arrives a moment after the namespace, and the controller tries again.
            Some(Err(RangeFault::Missing(key)))
                if case.is_template() && !options.is_object_stored && !options.sees_part_of_cluster =>
            {
                let can_tell = key == RangeKey::Uids && self.is_outside_every_range(case.pod);
                let verdict = if can_tell { under(&NamespaceIds::Unknown)? } else { Verdict::default() };
                let waiting = || Verdict::of(Outcome::Warned, Matter::Pod(PodMatter::MissingRange(key)));
                Ok(if verdict.objections.is_empty() { waiting() } else { verdict })
            }
            Some(Err(RangeFault::Missing(key))) => Ok(self.violation(PodMatter::MissingRange(key))),
            Some(Err(RangeFault::Invalid(key, text))) => {
                Ok(self.violation(PodMatter::InvalidRange(key, text.to_owned())))
            }
        }
    }

    fn violation(&self, matter: PodMatter) -> Verdict {
        Verdict::of(self.action.on_violation(), Matter::Pod(matter))
    }

    /// The profiles to try, and whether the pod has pinned them.
    fn candidates(&self, pod: Pod<'_>) -> Result<(&'j [Profile<'j>], bool), PodMatter> {
        let required = pod.required_scc();
        let pinned = self.profiles.iter().find(|profile| Some(profile.name) == required);
        // Among ID profiles, a pin meant for OpenShift names nothing and restricts nothing.
        if let Some(name) =
            required.filter(|_| pinned.is_none() && self.profiles.iter().all(|profile| profile.scc.is_some()))
        {
            let (path, name) = (pod.annotation_path(REQUIRED_SCC_ANNOTATION), name.to_owned());
            let known = self.profiles.iter().map(|profile| profile.name.to_owned()).collect();
            return Err(PodMatter::UnknownPin { path, name, known });
        }
        let candidates = pinned.map_or(self.profiles, std::slice::from_ref);
        match candidates.iter().find_map(|profile| Some((profile.name, profile.scc?.missing_user_key()?))) {
            Some((name, (key, reason))) => {
                Err(PodMatter::IncompleteScc { path: pod.path(Scope::Pod), name: name.to_owned(), key, reason })
            }
            None => Ok((candidates, pinned.is_some())),
        }
    }

    /// Whether the verdict is the same for any range that the namespace may get from the pool.
    fn is_outside_every_range(&self, pod: Pod<'_>) -> bool {
        let Some(pool) = self.context.settings.allocating_pool() else { return false };
        let security = &pod.spec.security;
        let scopes = || pod.containers().map(|(_, container)| &container.security.own).chain([&security.shared]);
        let ids =
            scopes().flat_map(|scope| [scope.run_as_user, scope.run_as_group]).chain([security.fs_group]).flatten();
        !ids.chain(security.supplemental_groups.iter().copied()).any(|id| pool.span().contains(id))
            && scopes().all(|scope| scope.selinux.as_ref().is_none_or(|options| options.level.is_empty()))
    }
}

fn select<'s>(selection: &'s Selection<'s>, case: Case<'s>) -> Lookup<Verdict> {
    let winner = find_winner(selection, case)?;
    // Where nothing admits the update, the action decides: it is refused, or repaired as the stored one was.
    let is_let_through = winner.is_some() || !selection.action.enforces();
    let mut verdict = match is_let_through.then(|| lasting::kept(selection, case)).flatten() {
        None => conclude(selection, case, winner)?,
        Some(kept) => {
            let (mut verdict, case) = (kept.verdict(PodMatter::KeptIds), case.with_spec(&kept.spec));
            verdict.extend(conclude(selection, case, find_winner(selection, case)?)?);
            verdict
        }
    };
    verdict.defaults.extend(lasting::record_after_update(selection, case));
    if selection.context.options.follows_pods_to_the_node {
        verdict.extend(kubelet::refusals(selection, case.pod));
    }
    Ok(verdict)
}

fn find_winner<'s>(selection: &Selection<'s>, case: Case<'_>) -> Lookup<Option<Winner<'s>>> {
    let any = if admitted::depends_on_winner(selection, case) { None } else { selection.cheap_winner(case.pod)? };
    any.map_or_else(|| selection.confirmed_winner(case.pod), |winner| Ok(Some(winner)))
}

fn conclude<'s>(selection: &'s Selection<'s>, case: Case<'s>, winner: Option<Winner<'s>>) -> Lookup<Verdict> {
    match winner {
        Some(winner) => admit(selection, case, winner),
        None => {
            let claim = claims::first_unmarked(selection, case)?;
            repair_or_refuse(&Selection { unmarked_claim: claim.as_deref(), ..*selection }, case)
        }
    }
}

/// The same selection under the action `repair`, if the host wants to know what that would do.
fn for_proposal<'s>(selection: &Selection<'s>) -> Option<Selection<'s>> {
    let is_wanted = selection.context.options.proposes_repairs && selection.action == Action::Deny;
    is_wanted.then_some(Selection { action: Action::Repair, ..*selection })
}

fn admit<'s>(selection: &'s Selection<'s>, case: Case<'s>, winner: Winner<'s>) -> Lookup<Verdict> {
    let mut verdict = admitted::finish(selection, case, winner)?;
    let may_repair = |_: &Selection<'_>| !verdict.objections.is_empty() || low_ports::is_switched_on(selection);
    if let Some(repairing) = for_proposal(selection).filter(may_repair) {
        verdict.propose(admitted::finish(&repairing, case, winner)?);
    }
    Ok(verdict)
}

fn repair_or_refuse<'s>(selection: &'s Selection<'s>, case: Case<'s>) -> Lookup<Verdict> {
    let mut plans = Vec::new();
    for kind in Plan::kinds(selection.context.settings.pods.repairs()) {
        match Plan::find(kind, selection, case)? {
            Some(plan) if plan.may_be_made() && selection.action == Action::Repair => {
                return plan.carry_out(selection, case);
            }
            plan => plans.extend(plan),
        }
    }
    let proposal = match (for_proposal(selection), plans.iter().find(|plan| plan.may_be_made())) {
        (Some(repairing), Some(plan)) => Some(plan.carry_out(&repairing, case)?),
        _ => None,
    };
    let refusal = Box::new(refusal::explain(selection, case, plans)?);
    let mut verdict = Verdict::of(selection.action.on_violation(), Matter::Pod(PodMatter::Refused(refusal)));
    proposal.into_iter().for_each(|repaired| verdict.propose(repaired));
    Ok(verdict)
}
