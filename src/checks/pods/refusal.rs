//! Finds out why no usable profile admits a pod.

use super::case::Case;
use super::cures;
use super::plan::{Plan, Repair};
use super::selection::Selection;
use super::trial::{Detail, Writable};
use crate::cure::Cure;
use crate::decision::MAX_FINDINGS;
use crate::lookup::Lookup;
use crate::model::pod::{Pod, REQUIRED_SCC_ANNOTATION, Scope};
use crate::model::profile::Profile;
use crate::settings::Action;
use crate::verdict::pods::{Closest, Refusal};
use crate::verdict::repairs::Obstacle;

/// RBAC is asked about this many profiles just to explain a refusal, the closest first.
const EXPLAINED_PROFILES: usize = 16;

pub(super) fn explain<'r>(selection: &'r Selection<'r>, case: Case<'r>, plans: Vec<Plan<'_>>) -> Lookup<Refusal> {
    let pod = case.pod;
    let usable = worth_explaining(selection, pod)?;
    let (closest, lacks_defaults) = match usable.first() {
        Some(profile) => {
            let fit = selection.trial(pod, profile, Detail::Violations(MAX_FINDINGS));
            let lacks_defaults = fit.missing_defaults > 0;
            (Closest::Profile(profile.name.to_owned(), fit.listed()), lacks_defaults)
        }
        None => (nothing_usable(selection, pod), false),
    };
    let first_violation = |profile: &&Profile<'_>| {
        (profile.name.to_owned(), selection.trial(pod, profile, Detail::Violations(1)).listed())
    };
    let others = usable.iter().skip(1).map(first_violation).collect();

    // Whatever else is wrong, only a new Pod gets its defaults. So the cures are judged on one.
    let writable = if lacks_defaults { Writable::Everywhere } else { selection.writable };
    let for_cures = Selection { writable, ..*selection };
    let context = selection.context;
    let exists = context.request.old_object.is_some() || context.options.is_object_stored;
    if lacks_defaults && for_cures.winner(pod)?.is_some() {
        let cures = vec![if exists { Cure::RecreatePod } else { Cure::WriteDefaults }];
        return Ok(Refusal { closest, others, obstacles: Vec::new(), cures, needs_new_pod: false });
    }
    let violations = match &closest {
        Closest::Profile(_, violations) | Closest::UnusablePin { violations, .. } => violations.items.as_slice(),
        Closest::NoneUsable { .. } => &[],
    };
    let own: Vec<_> = usable.into_iter().filter(|profile| !profile.is_stock()).collect();
    let cures = cures::ranked(&for_cures, case, &plans, &own, violations)?;
    Ok(Refusal {
        closest,
        others,
        obstacles: obstacles(selection.action, plans),
        cures,
        needs_new_pod: lacks_defaults && exists,
    })
}

/// The closest usable profile, and after it the usable ones that someone has written.
///
/// A profile that would do after a removal is closer than one with fewer but lasting violations. A further stock SCC
/// would explain nothing, so nobody is asked about it.
fn worth_explaining<'s>(selection: &Selection<'s>, pod: Pod<'_>) -> Lookup<Vec<&'s Profile<'s>>> {
    let eligibility = selection.eligibility;
    if let [only] = selection.candidates {
        // It has not won, so it does not fit if it is usable.
        return Ok(Vec::from_iter(eligibility.may_use(only)?.map(|_| only)));
    }
    let distance = |profile| {
        let fit = selection.trial(pod, profile, Detail::Violations(0));
        let takes_a_question = eligibility.without_asking(profile).is_none();
        (fit.violations > 0).then_some(((fit.hard_violations, fit.violations, takes_a_question), profile))
    };
    let mut failing: Vec<_> = selection.candidates.iter().filter_map(distance).collect();
    failing.sort_by_key(|(distance, _)| *distance);
    let mut usable = Vec::new();
    for (rank, ((.., takes_a_question), profile)) in failing.into_iter().enumerate() {
        let is_of_interest = usable.is_empty() || (!profile.is_stock() && usable.len() < EXPLAINED_PROFILES);
        if is_of_interest
            && (!takes_a_question || (rank < EXPLAINED_PROFILES && eligibility.may_use(profile)?.is_some()))
        {
            usable.push(profile);
        }
    }
    Ok(usable)
}

fn nothing_usable(selection: &Selection<'_>, pod: Pod<'_>) -> Closest {
    let subjects = selection.eligibility.subjects();
    match selection.candidates {
        [required] if selection.is_pinned => Closest::UnusablePin {
            path: pod.annotation_path(REQUIRED_SCC_ANNOTATION),
            name: required.name.to_owned(),
            subjects,
            violations: selection.trial(pod, required, Detail::Violations(MAX_FINDINGS)).listed(),
        },
        _ => Closest::NoneUsable { path: pod.path(Scope::Pod), subjects },
    }
}

/// Why there is no repair. What stands against removing the IDs is worth knowing under any action.
fn obstacles(action: Action, plans: Vec<Plan<'_>>) -> Vec<Obstacle> {
    if plans.iter().any(Plan::may_be_made) {
        return Vec::new();
    }
    let fallback = if plans.is_empty() { Obstacle::NothingHelps } else { Obstacle::NotSwitchedOn };
    let of_interest = plans.into_iter().filter(|plan| plan.is_switched_on || matches!(plan.repair, Repair::DropIds(_)));
    match Vec::from_iter(of_interest.filter_map(|plan| plan.obstacle)) {
        none if none.is_empty() && action == Action::Repair => vec![fallback],
        obstacles => obstacles,
    }
}
