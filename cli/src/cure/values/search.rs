//! Tries changes to a chart's values, and keeps those that help. The cheaper a way is, the earlier it is tried.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use clusterfit_policy::json::Path;

use super::candidate::Trial;
use super::experiments::{Failure, Lab};
use super::harm::{Price, Suggester, price};
use super::proposals::{Goal, Proposal, Proposer, Way, flips};
use super::switches::Switch;
use crate::model::Verdict;
use crate::read::charts::{Change, Field};
use crate::trace::Probe;

/// A removed value may uncover another, as a component's UID does the chart-wide one.
const MAX_FALLBACKS: usize = 4;

/// Changes that are kept or dropped together.
#[derive(Clone)]
pub struct Step {
    pub changes: Vec<Change>,
    /// Whether it sets an ID from the namespace's range.
    pub is_pinned: bool,
    /// Whether it is known to be needed, which saves the rendering that would show it.
    is_needed: bool,
}

impl Step {
    fn of(change: &Change, is_needed: bool) -> Self {
        Self { changes: vec![change.clone()], is_pinned: false, is_needed }
    }
}

/// What has been found so far.
pub struct Progress {
    pub steps: Vec<Step>,
    /// The chart with all the steps.
    pub trial: Rc<Trial>,
    /// What the steps have changed besides the fields that they are for.
    pub side_effects: BTreeSet<Field>,
    /// The keys that the chart's schema does not let go.
    pub required: BTreeSet<Path>,
    pub is_cut_short: bool,
}

impl Progress {
    pub fn changes(&self) -> Vec<Change> {
        self.steps.iter().flat_map(|step| step.changes.clone()).collect()
    }

    /// For a step that reaches far, such as a switch, and may do the work of the earlier ones too.
    fn doubt_all(&mut self) {
        self.steps.iter_mut().for_each(|step| step.is_needed = false);
    }

    fn take(&mut self, steps: impl IntoIterator<Item = Step>, trial: Rc<Trial>) {
        self.steps.extend(steps);
        self.trial = trial;
    }
}

pub struct Search<'s> {
    lab: Lab<'s>,
    found: Progress,
}

impl<'s> Search<'s> {
    /// Goes on from an earlier search, if there was one.
    pub fn new(mut lab: Lab<'s>, earlier: Option<Progress>) -> Self {
        let (steps, side_effects, required, is_cut_short) = Default::default();
        let start = Progress { trial: lab.baseline.clone(), steps, side_effects, required, is_cut_short };
        let mut found = earlier.unwrap_or(start);
        if let Ok(trial) = lab.run(&found.changes()) {
            found.trial = trial;
        }
        Self { lab, found }
    }

    pub fn run(mut self, switches: &[Switch]) -> Progress {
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
        self.prune();
        Progress { is_cut_short: self.lab.is_exhausted(), ..self.found }
    }

    fn run_with(&mut self, more: &[Change]) -> Result<Rc<Trial>, Failure> {
        self.lab.run(&[&self.found.changes(), more].concat())
    }

    /// The chart with further changes, unless they cost more than the limit when compared with `before`.
    fn attempt(&mut self, more: &[Change], before: &Trial, suggester: Suggester, limit: Price) -> Option<Rc<Trial>> {
        let trial = self.run_with(more).ok()?;
        price(before, &trial, suggester).is_some_and(|price| price <= limit).then_some(trial)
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

    fn try_switch(&mut self, changes: &[Change], limit: Price) {
        let before = self.found.trial.clone();
        let trial = (!before.passes()).then(|| self.attempt(changes, &before, Suggester::Chart, limit)).flatten();
        if let Some(trial) = trial.filter(|trial| trial.score() < before.score()) {
            self.found.doubt_all();
            self.found.take(changes.iter().map(|change| Step::of(change, changes.len() == 1)), trial);
        }
    }

    /// Brings about the repairs that the engine wants.
    fn repair(&mut self, limit: Price) {
        let (before, chart) = (self.found.trial.clone(), self.lab.chart);
        let (mut goals, mut origins) = (Goal::all(&before), BTreeMap::new());
        for _ in 0..MAX_FALLBACKS {
            if goals.is_empty() || self.lab.is_exhausted() {
                return;
            }
            let (changes, probed) = (self.found.changes(), self.found.trial.clone());
            let probe = Probe { chart, changes: &changes, rendering: &probed.rendering };
            let proposer = Proposer::new(probe, &goals, &mut origins);
            let mut removals = proposer.propose(Way::Null, &probed);
            removals.retain(|proposal| !proposal.changes.iter().all(|change| changes.contains(change)));
            self.adopt(&removals, Way::Null, &before, limit);
            if self.found.changes() == changes {
                for way in Way::after_null() {
                    self.adopt(&proposer.propose(way, &self.found.trial), way, &before, limit);
                }
                return;
            }
            goals.retain(|goal| !goal.is_met(&self.found.trial));
        }
    }

    /// Tries all the proposals in one rendering, and halves them if that fails.
    fn adopt(&mut self, proposals: &[Proposal], way: Way, before: &Trial, limit: Price) {
        if proposals.is_empty() {
            return;
        }
        let changes = Vec::from_iter(proposals.iter().flat_map(|proposal| proposal.changes.clone()));
        let tolerates_side_effects = limit >= Price::SideEffect && !matches!(way, Way::Condition(_));
        let attempt = self.attempt(&changes, before, Suggester::Search, limit).and_then(|trial| {
            let side_effects = self.lab.side_effects(&self.found.trial, &trial);
            (tolerates_side_effects || side_effects.is_empty()).then_some((trial, side_effects))
        });
        let Some((trial, side_effects)) = attempt else {
            if proposals.len() > 1 {
                let (first, second) = proposals.split_at(proposals.len() / 2);
                [first, second].into_iter().for_each(|half| self.adopt(half, way, before, limit));
            } else if way == Way::Null && matches!(self.run_with(&changes), Err(Failure::Schema)) {
                self.found.required.extend(changes.iter().map(|change| change.key().clone()));
            }
            return;
        };
        let meets_goal =
            |it: &Proposal| it.goals.iter().any(|goal| goal.is_met(&trial) && !goal.is_met(&self.found.trial));
        // A null that meets no goal may still have uncovered the next value, so it stays until the end.
        let useful = Vec::from_iter(proposals.iter().filter(|it| way == Way::Null || meets_goal(it)).cloned());
        if useful.len() < proposals.len() {
            return self.adopt(&useful, way, before, limit);
        }
        let is_sure = trial.score() < self.found.trial.score() && (way == Way::Null || useful.len() == 1);
        let steps = Vec::from_iter(useful.iter().map(|proposal| Step {
            changes: proposal.changes.clone(),
            is_pinned: way == Way::AllowedId,
            is_needed: is_sure && meets_goal(proposal),
        }));
        if matches!(way, Way::Block | Way::Namesake | Way::Condition(_)) {
            self.found.doubt_all();
        }
        self.found.side_effects.extend(side_effects);
        self.found.take(steps, trial);
    }

    /// Switches off the init containers whose work OpenShift does itself, where they are all that keeps a pod from
    /// being repaired.
    fn drop_chores(&mut self) {
        let (start, changes) = (self.found.trial.clone(), self.found.changes());
        let probe = Probe { chart: self.lab.chart, changes: &changes, rendering: &start.rendering };
        for (object, workload) in &start.workloads {
            let is_refused =
                |trial: &Trial| trial.workloads.get(object).is_none_or(|now| now.verdict == Verdict::Refused);
            let (before, mut steps) = (self.found.trial.clone(), Vec::<Step>::new());
            for (slot, container) in workload.containers.iter().filter(|(_, container)| container.chore.is_some()) {
                if !is_refused(&self.found.trial) {
                    break;
                }
                let field = |keys| Field { object: object.clone(), path: container.path.clone().keys(keys) };
                let uid = field(&["securityContext", "runAsUser"]);
                let origin = probe.origins(std::slice::from_ref(&uid)).remove(&uid);
                let found = flips(&probe, &field(&["name"]), origin.as_ref()).into_iter().find_map(|flip| {
                    let more = Vec::from_iter(steps.iter().flat_map(|step| step.changes.clone()).chain([flip.clone()]));
                    let trial = self.attempt(&more, &before, Suggester::Search, Price::InitContainer)?;
                    let is_gone = !trial.workloads.get(object)?.containers.contains_key(slot);
                    is_gone.then_some((Step::of(&flip, false), trial))
                });
                let Some((step, trial)) = found else { continue };
                steps.push(step);
                if !is_refused(&trial) {
                    self.found.doubt_all();
                    self.found.take(std::mem::take(&mut steps), trial);
                }
            }
        }
        if !Rc::ptr_eq(&start, &self.found.trial) {
            self.repair(Price::Nothing);
        }
    }

    /// Drops each step without which the result is as good and costs no more.
    fn prune(&mut self) {
        let baseline = self.lab.baseline.clone();
        let price_of = |trial: &Trial| price(&baseline, trial, Suggester::Chart);
        for position in (0..self.found.steps.len()).rev() {
            if self.found.steps[position].is_needed {
                continue;
            }
            let (step, best) = (self.found.steps.remove(position), self.found.trial.clone());
            let is_as_good = |trial: &Rc<Trial>| {
                let is_as_cheap = price_of(trial).is_some_and(|new| price_of(&best).is_none_or(|old| new <= old));
                trial.score() <= best.score() && is_as_cheap
            };
            match self.run_with(&[]).ok().filter(is_as_good) {
                Some(trial) => self.found.trial = trial,
                None => self.found.steps.insert(position, step),
            }
        }
    }
}
