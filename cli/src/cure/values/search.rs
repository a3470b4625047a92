//! Tries changes to a chart's values, and keeps those that help. The cheaper a way is, the earlier it is tried.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use clusterfit_policy::Rule;
use clusterfit_policy::json::Path;

use super::harm::{Price, Suggester, price};
use super::judged_rendering::JudgedRendering;
use super::proposals::{Goal, Proposal, Proposer, Way, flips};
use super::renderings::{Renderings, Unusable};
use super::switches::Switch;
use crate::model::{Repairs, Verdict};
use crate::read::charts::{Field, ValuesEdit};
use crate::trace::Probe;

/// A removed value may uncover another, as a component's UID does the chart-wide one.
const MAX_FALLBACKS: usize = 4;

/// Changes that are kept or dropped together.
#[derive(Clone)]
pub struct Move {
    pub changes: Vec<ValuesEdit>,
    /// Whether it sets an ID from the namespace's range.
    pub is_pinned: bool,
    /// Whether it is known to be needed, which saves the rendering that would show it.
    is_needed: bool,
}

impl Move {
    fn of(change: &ValuesEdit, is_needed: bool) -> Self {
        Self { changes: vec![change.clone()], is_pinned: false, is_needed }
    }
}

/// What has been found so far.
pub struct Progress {
    pub moves: Vec<Move>,
    /// The chart with all the moves.
    pub judged: Rc<JudgedRendering>,
    /// What the moves have changed besides the fields that they are for.
    pub side_effects: BTreeSet<Field>,
    /// The keys that the chart's schema does not let go.
    pub required: BTreeSet<Path>,
    pub is_cut_short: bool,
}

impl Progress {
    pub fn changes(&self) -> Vec<ValuesEdit> {
        self.moves.iter().flat_map(|taken| taken.changes.clone()).collect()
    }

    /// For a move that reaches far, such as a switch, and may do the work of the earlier ones too.
    fn doubt_all(&mut self) {
        self.moves.iter_mut().for_each(|taken| taken.is_needed = false);
    }

    fn take(&mut self, moves: impl IntoIterator<Item = Move>, judged: Rc<JudgedRendering>) {
        self.moves.extend(moves);
        self.judged = judged;
    }
}

pub struct Search<'s> {
    renderings: Renderings<'s>,
    found: Progress,
}

impl<'s> Search<'s> {
    /// `renderings` are judged by [`Self::first_repairs`].
    pub fn run(renderings: Renderings<'s>, switches: &[Switch], repairs: &Repairs, has_images: bool) -> Progress {
        let (moves, side_effects, required, is_cut_short) = Default::default();
        let found = Progress { judged: renderings.baseline.clone(), moves, side_effects, required, is_cut_short };
        let (mut search, first) = (Self { renderings, found }, Self::first_repairs(repairs));
        // Nothing is known of the images, so short of the word of the chart's authors the IDs stay if they can.
        if repairs.follows_evidence && !has_images && search.found.judged.has_repairs() {
            search.try_switches(switches, Price::Nothing);
            search.judge_by(&first.reversed());
            search.repair(Price::Nothing);
            search.judge_by(&first);
        }
        search.try_everything(switches);
        // The engine picks the first repair that it can make, but the chart may have keys only for a later one.
        if first.kinds.len() > 1 && (has_images || !repairs.follows_evidence) && search.found.judged.has_repairs() {
            search.judge_by(&first.reversed());
            search.try_everything(switches);
        }
        search.prune();
        // What keeps the pods running is worth having, but at no price.
        if repairs.follows_evidence && search.found.judged.passes() {
            let mut before = search.renderings.baseline.workloads.values();
            let follows_hardening =
                before.any(|it| it.verdict == Verdict::Repairable && it.rules.contains(&Rule::PodSecurity));
            search.judge_by(&Repairs { follows_hardening, ..repairs.clone() });
            search.repair(Price::Nothing);
            search.prune();
        }
        Progress { is_cut_short: search.renderings.is_exhausted(), ..search.found }
    }

    /// Those that get a pod admitted. Few charts have a key for a user namespace, so by default the removal is the goal.
    pub fn first_repairs(repairs: &Repairs) -> Repairs {
        Repairs {
            follows_evidence: false,
            ..if repairs.follows_evidence { repairs.reversed() } else { repairs.clone() }
        }
    }

    fn judge_by(&mut self, repairs: &Repairs) {
        self.renderings.judge_by(repairs);
        if let Ok(judged) = self.render_with(&[]) {
            self.found.judged = judged;
        }
    }

    fn try_everything(&mut self, switches: &[Switch]) {
        self.try_switches(switches, Price::Nothing);
        self.repair(Price::Nothing);
        self.try_switches(switches, Price::InitContainer);
        self.drop_chores();
        self.try_switches(switches, Price::Hardening);
        self.repair(Price::Hardening);
        self.repair(Price::SideEffect);
        self.try_switches(switches, Price::Grant);
        self.try_switches_together(switches);
        self.repair(Price::SideEffect);
    }

    fn render_with(&mut self, more: &[ValuesEdit]) -> Result<Rc<JudgedRendering>, Unusable> {
        self.renderings.with(&[&self.found.changes(), more].concat())
    }

    /// The chart with further changes, unless they cost more than the limit when compared with `before`.
    fn attempt(
        &mut self,
        more: &[ValuesEdit],
        before: &JudgedRendering,
        suggester: Suggester,
        limit: Price,
    ) -> Option<Rc<JudgedRendering>> {
        let judged = self.render_with(more).ok()?;
        price(before, &judged, suggester).is_some_and(|price| price <= limit).then_some(judged)
    }

    fn try_switches(&mut self, switches: &[Switch], limit: Price) {
        switches.iter().for_each(|switch| self.try_switch(&[switch.change()], limit));
    }

    /// Some switches work only together, such as `openshift.enabled` and `openshift.createSCC`.
    fn try_switches_together(&mut self, switches: &[Switch]) {
        let taken = self.found.changes();
        let rest = Vec::from_iter(switches.iter().map(Switch::change).filter(|change| !taken.contains(change)));
        if rest.len() > 1 {
            self.try_switch(&rest, Price::Grant);
        }
    }

    fn try_switch(&mut self, changes: &[ValuesEdit], limit: Price) {
        let before = self.found.judged.clone();
        let judged = (!before.passes()).then(|| self.attempt(changes, &before, Suggester::Chart, limit)).flatten();
        if let Some(judged) = judged.filter(|judged| judged.score() < before.score()) {
            self.found.doubt_all();
            self.found.take(changes.iter().map(|change| Move::of(change, changes.len() == 1)), judged);
        }
    }

    /// Brings about the repairs that the engine wants.
    fn repair(&mut self, limit: Price) {
        let (before, chart) = (self.found.judged.clone(), self.renderings.chart);
        let (mut goals, mut origins) = (Goal::all(&before), BTreeMap::new());
        for _ in 0..MAX_FALLBACKS {
            if goals.is_empty() || self.renderings.is_exhausted() {
                return;
            }
            let (changes, probed) = (self.found.changes(), self.found.judged.clone());
            let probe = Probe { chart, changes: &changes, rendering: &probed.rendering };
            let proposer = Proposer::new(probe, &goals, &mut origins);
            let mut removals = proposer.propose(Way::Null, &probed);
            removals.retain(|proposal| !proposal.changes.iter().all(|change| changes.contains(change)));
            self.adopt(&removals, Way::Null, &before, limit);
            if self.found.changes() == changes {
                for way in Way::after_null() {
                    self.adopt(&proposer.propose(way, &self.found.judged), way, &before, limit);
                }
                return;
            }
            goals.retain(|goal| !goal.is_met(&self.found.judged));
        }
    }

    /// Tries all the proposals in one rendering, and halves them if that fails.
    fn adopt(&mut self, proposals: &[Proposal], way: Way, before: &JudgedRendering, limit: Price) {
        if proposals.is_empty() {
            return;
        }
        let changes = Vec::from_iter(proposals.iter().flat_map(|proposal| proposal.changes.clone()));
        let tolerates_side_effects = limit >= Price::SideEffect && !matches!(way, Way::Condition(_));
        let attempt = self.attempt(&changes, before, Suggester::Search, limit).and_then(|judged| {
            let side_effects = self.renderings.side_effects(&self.found.judged, &judged);
            (tolerates_side_effects || side_effects.is_empty()).then_some((judged, side_effects))
        });
        let Some((judged, side_effects)) = attempt else {
            if proposals.len() > 1 {
                let (first, second) = proposals.split_at(proposals.len() / 2);
                [first, second].into_iter().for_each(|half| self.adopt(half, way, before, limit));
            } else if way == Way::Null && matches!(self.render_with(&changes), Err(Unusable::Schema)) {
                self.found.required.extend(changes.iter().map(|change| change.key().clone()));
            }
            return;
        };
        let meets_goal =
            |it: &Proposal| it.goals.iter().any(|goal| goal.is_met(&judged) && !goal.is_met(&self.found.judged));
        // A null that meets no goal may still have uncovered the next value, so it stays until the end.
        let useful = Vec::from_iter(proposals.iter().filter(|it| way == Way::Null || meets_goal(it)).cloned());
        if useful.len() < proposals.len() {
            return self.adopt(&useful, way, before, limit);
        }
        let is_sure = judged.score() < self.found.judged.score() && (way == Way::Null || useful.len() == 1);
        let moves = Vec::from_iter(useful.iter().map(|proposal| Move {
            changes: proposal.changes.clone(),
            is_pinned: way == Way::AllowedId,
            is_needed: is_sure && meets_goal(proposal),
        }));
        if matches!(way, Way::Block | Way::Namesake | Way::Condition(_)) {
            self.found.doubt_all();
        }
        self.found.side_effects.extend(side_effects);
        self.found.take(moves, judged);
    }

    /// Switches off the init containers whose work OpenShift does itself, where they are all that keeps a pod from
    /// being repaired.
    fn drop_chores(&mut self) {
        let (start, changes) = (self.found.judged.clone(), self.found.changes());
        let probe = Probe { chart: self.renderings.chart, changes: &changes, rendering: &start.rendering };
        for (object, workload) in &start.workloads {
            let is_refused = |judged: &JudgedRendering| {
                judged.workloads.get(object).is_none_or(|now| now.verdict == Verdict::Refused)
            };
            let (before, mut moves) = (self.found.judged.clone(), Vec::<Move>::new());
            for (slot, container) in workload.containers.iter().filter(|(_, container)| container.chore.is_some()) {
                if !is_refused(&self.found.judged) {
                    break;
                }
                let field = |keys| Field { object: object.clone(), path: container.path.clone().keys(keys) };
                let uid = field(&["securityContext", "runAsUser"]);
                let origin = probe.origins(std::slice::from_ref(&uid)).remove(&uid);
                let found = flips(&probe, &field(&["name"]), origin.as_ref()).into_iter().find_map(|flip| {
                    let more =
                        Vec::from_iter(moves.iter().flat_map(|taken| taken.changes.clone()).chain([flip.clone()]));
                    let judged = self.attempt(&more, &before, Suggester::Search, Price::InitContainer)?;
                    let is_gone = !judged.workloads.get(object)?.containers.contains_key(slot);
                    is_gone.then_some((Move::of(&flip, false), judged))
                });
                let Some((taken, judged)) = found else { continue };
                moves.push(taken);
                if !is_refused(&judged) {
                    self.found.doubt_all();
                    self.found.take(std::mem::take(&mut moves), judged);
                }
            }
        }
        if !Rc::ptr_eq(&start, &self.found.judged) {
            self.repair(Price::Nothing);
        }
    }

    /// Drops each move without which the result is as good and costs no more.
    fn prune(&mut self) {
        let baseline = self.renderings.baseline.clone();
        let price_of = |judged: &JudgedRendering| price(&baseline, judged, Suggester::Chart);
        for position in (0..self.found.moves.len()).rev() {
            if self.found.moves[position].is_needed {
                continue;
            }
            let (taken, best) = (self.found.moves.remove(position), self.found.judged.clone());
            let is_as_good = |judged: &Rc<JudgedRendering>| {
                let is_as_cheap = price_of(judged).is_some_and(|new| price_of(&best).is_none_or(|old| new <= old));
                judged.score() <= best.score() && is_as_cheap
            };
            match self.render_with(&[]).ok().filter(is_as_good) {
                Some(judged) => self.found.judged = judged,
                None => self.found.moves.insert(position, taken),
            }
        }
    }
}
