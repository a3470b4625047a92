//! The repairs after which a usable profile admits a refused pod, each with what stands against it.

use super::case::Case;
use super::drop_ids::Removals;
use super::guards::against_removal;
use super::selection::{Selection, Winner};
use super::trial::Writable;
use super::{admitted, lasting, user_namespace};
use crate::decision::Outcome;
use crate::json::{Edit, Path, Value};
use crate::lookup::Lookup;
use crate::model::pod::{Pod, Scope};
use crate::model::spec::PodSpec;
use crate::settings::RepairKind;
use crate::verdict::pods::{MadeRepair, PodMatter};
use crate::verdict::repairs::Obstacle;
use crate::verdict::{Matter, Verdict};

pub(super) enum Repair {
    DropIds(Removals),
    UserNamespace,
}

pub(super) struct Plan<'p> {
    pub repair: Repair,
    pub winner: Winner<'p>,
    pub obstacle: Option<Obstacle>,
    pub is_switched_on: bool,
}

impl<'p> Plan<'p> {
    /// The kinds to try: those of the settings in their order, then the others, which can still be offered.
    pub fn kinds(switched_on: &[RepairKind]) -> [RepairKind; 2] {
        match switched_on.iter().find(|kind| **kind != RepairKind::LowPorts) {
            Some(RepairKind::UserNamespace) => [RepairKind::UserNamespace, RepairKind::DropIds],
            _ => [RepairKind::DropIds, RepairKind::UserNamespace],
        }
    }

    pub fn find(kind: RepairKind, selection: &Selection<'p>, case: Case<'_>) -> Lookup<Option<Self>> {
        let is_switched_on = selection.context.settings.pods.repairs().contains(&kind);
        let found = match kind {
            RepairKind::DropIds => smallest_removal(selection, case)?
                .map(|(removals, winner, obstacle)| (Repair::DropIds(removals), winner, obstacle)),
            RepairKind::UserNamespace if matches!(case.writable, Writable::Everywhere) => {
                user_namespace::winner(selection, case.pod)?.map(|winner| {
                    (Repair::UserNamespace, winner, user_namespace::obstacle(selection, case, winner.profile))
                })
            }
            RepairKind::UserNamespace | RepairKind::LowPorts => None,
        };
        Ok(found.map(|(repair, winner, obstacle)| Self { repair, winner, obstacle, is_switched_on }))
    }

    pub fn may_be_made(&self) -> bool {
        self.is_switched_on && self.obstacle.is_none()
    }

    /// Makes the repair, and judges what follows from it.
    pub fn carry_out(&self, selection: &Selection<'_>, case: Case<'_>) -> Lookup<Verdict> {
        let (profile, spec) = (self.winner.profile, self.repair.apply(case.pod.spec));
        let mut edits = self.repair.edits(case.pod);
        let (repair, fixed_spec) = match &self.repair {
            Repair::UserNamespace => (MadeRepair::UserNamespace(host_users(case.pod)), None),
            Repair::DropIds(removals) => {
                let fixed = lasting::fixed(selection, case.with_spec(&spec), profile, &removals.id_fields());
                edits.extend(fixed.edits());
                let (values, pin) = (removals.described(case.pod), fixed.pin.map(|(path, _)| path));
                (MadeRepair::Removed { values, assigned: fixed.changes, pin }, Some(fixed.spec))
            }
        };
        let matter = PodMatter::Repaired { profile: profile.name.to_owned(), repair };
        let mut verdict = Verdict::of(Outcome::Repaired(edits), Matter::Pod(matter));
        verdict.extend(admitted::finish(selection, case.with_spec(fixed_spec.as_ref().unwrap_or(&spec)), self.winner)?);
        Ok(verdict)
    }
}

impl Repair {
    pub fn apply<'a>(&self, spec: &PodSpec<'a>) -> PodSpec<'a> {
        match self {
            Self::DropIds(removals) => removals.apply(spec),
            Self::UserNamespace => user_namespace::apply(spec),
        }
    }

    pub fn edits(&self, pod: Pod<'_>) -> Vec<Edit> {
        match self {
            Self::DropIds(removals) => removals.edits(pod),
            Self::UserNamespace => vec![Edit::set(host_users(pod), Value::Bool(false))],
        }
    }
}

fn host_users(pod: Pod<'_>) -> Path {
    pod.path(Scope::Pod).key("hostUsers")
}

type FoundRemoval<'s> = (Removals, Winner<'s>, Option<Obstacle>);

/// The smallest safe removal after which the profile that wins assigns everything that was removed.
/// If none is safe, the smallest with what stands against it.
fn smallest_removal<'s>(selection: &Selection<'s>, case: Case<'_>) -> Lookup<Option<FoundRemoval<'s>>> {
    let cost = |removals: &Removals, obstacle: &Option<Obstacle>| (obstacle.is_some(), removals.count());
    let mut best: Option<FoundRemoval<'s>> = None;
    for profile in selection.candidates {
        if best.as_ref().is_some_and(|(removals, _, obstacle)| cost(removals, obstacle) == (false, 1)) {
            break;
        }
        let Some(removals) = Removals::for_profile(selection, case.pod, profile) else { continue };
        let obstacle = against_removal(selection, case, &removals);
        let is_better =
            best.as_ref().is_none_or(|(known, _, against)| cost(&removals, &obstacle) < cost(known, against));
        let is_known = best.as_ref().is_some_and(|(known, ..)| *known == removals);
        if !is_better || is_known || selection.eligibility.may_use(profile)?.is_none() {
            continue;
        }
        let spec = removals.apply(case.pod.spec);
        let repaired = Pod { spec: &spec, ..case.pod };
        if let Some(winner) = selection.winner(repaired)?.filter(|winner| removals.are_assigned_by(winner.profile)) {
            let is_unmapped = user_namespace::has_unmapped_ids(selection, repaired, winner.profile);
            best = Some((removals, winner, obstacle.or(is_unmapped.then_some(Obstacle::UnmappedIds))));
        }
    }
    Ok(best)
}
