//! Finds the smallest values file with which a chart passes. The cheaper a way is, the earlier it is tried.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;

use super::chart::Chart;
use super::harm::{Price, Suggester, costs, price};
use super::lab::Lab;
use super::probe::Probe;
use super::proposals::{Goal, Proposal, Proposer, Way, flips};
use super::rendering::Field;
use super::switches::{self, Switch};
use super::trial::{Setting, Trial};
use super::values::{Change, spelled};

use crate::judged::Verdict;

const SWITCHES_TRIED: usize = 12;
/// A removed value may uncover another, as a component's UID does the chart-wide one.
const MAX_FALLBACKS: usize = 4;

/// The best values that were found, and what Helm renders with exactly that text.
pub struct Cure {
    pub values: String,
    /// What the values cost, as sentences.
    pub warnings: Vec<String>,
    /// The chart's own switches among them, as `--set` takes them.
    pub switches: Vec<String>,
    /// The chart as it is with these values.
    pub chart: Chart,
}

pub fn cure(chart: &Chart, setting: Setting<'_>) -> Result<Cure> {
    let lab = Lab::new(chart, setting)?;
    let switches = if lab.baseline.passes() { Vec::new() } else { switches::candidates(chart, &lab.baseline) };
    let mut search = Search { trial: lab.baseline.clone(), lab, steps: Vec::new(), is_minimal: true };
    let switches = &switches[..switches.len().min(SWITCHES_TRIED)];

    search.try_switches(switches, Price::Nothing);
    search.repair(Price::Nothing);
    search.try_switches(switches, Price::InitContainer);
    search.drop_owner_setters();
    for limit in [Price::Hardening, Price::Grant] {
        search.try_switches(switches, limit);
        search.repair(Price::Hardening);
    }
    search.try_switches_together(switches);
    search.prune();

    let changes = search.changes();
    let mut warnings = Vec::from_iter(costs(&search.lab.baseline, &search.trial).into_iter().map(|(_, cost)| cost));
    for step in search.steps.iter().filter(|step| step.is_pinned) {
        if let [Change::Set(key, _) | Change::Line { key, .. }] = &step.changes[..] {
            warnings.push(format!("{} cannot be unset, so it holds an ID that fits only this namespace", spelled(key)));
        }
    }
    if search.lab.is_exhausted() {
        warnings.push(format!("the search stopped after {} renders, so better values may exist", chart.renders()));
    }
    let values = chart.values().file_for(&changes)?;
    Ok(Cure {
        switches: switches.iter().filter(|switch| changes.contains(&switch.change())).map(Switch::assignment).collect(),
        chart: chart.with_values(&values, search.trial.rendering.clone())?,
        values,
        warnings,
    })
}

/// Changes that are kept or dropped together.
#[derive(Clone)]
struct Step {
    changes: Vec<Change>,
    is_pinned: bool,
}

struct Search<'s> {
    lab: Lab<'s>,
    steps: Vec<Step>,
    /// The chart with all the steps.
    trial: Rc<Trial>,
    /// Whether each step is known to be needed, which saves the renders that would show it.
    is_minimal: bool,
}

impl Search<'_> {
    fn changes(&self) -> Vec<Change> {
        self.steps.iter().flat_map(|step| step.changes.clone()).collect()
    }

    /// The chart with further changes, unless they cost more than the limit when compared with `before`.
    fn attempt(&mut self, more: &[Change], before: &Trial, suggester: Suggester, limit: Price) -> Option<Rc<Trial>> {
        let trial = self.lab.run(&[&self.changes(), more].concat())?;
        price(before, &trial, suggester, self.lab.setting.options).is_some_and(|price| price <= limit).then_some(trial)
    }

    fn try_switches(&mut self, switches: &[Switch], limit: Price) {
        switches.iter().for_each(|switch| self.try_switch(&[switch.change()], limit));
    }

    /// Some switches work only together, such as `openshift.enabled` and `openshift.createSCC`.
    fn try_switches_together(&mut self, switches: &[Switch]) {
        let taken = self.changes();
        let rest = Vec::from_iter(switches.iter().map(Switch::change).filter(|change| !taken.contains(change)));
        if rest.len() > 1 {
            self.try_switch(&rest, Price::Grant);
        }
    }

    fn try_switch(&mut self, changes: &[Change], limit: Price) {
        let before = self.trial.clone();
        let trial = (!before.passes()).then(|| self.attempt(changes, &before, Suggester::Chart, limit)).flatten();
        if let Some(trial) = trial.filter(|trial| trial.score() < before.score()) {
            self.is_minimal &= self.steps.is_empty() && changes.len() == 1;
            self.steps.extend(changes.iter().map(|change| Step { changes: vec![change.clone()], is_pinned: false }));
            self.trial = trial;
        }
    }

    /// Brings about the repairs that the engine wants.
    fn repair(&mut self, limit: Price) {
        let (before, chart) = (self.trial.clone(), self.lab.chart);
        let (mut goals, mut origins) = (Goal::all(&before), BTreeMap::new());
        for _ in 0..MAX_FALLBACKS {
            if goals.is_empty() || self.lab.is_exhausted() {
                return;
            }
            let (changes, probed) = (self.changes(), self.trial.clone());
            let probe = Probe { chart, changes: &changes, rendering: &probed.rendering };
            let proposer = Proposer::new(probe, &goals, &mut origins);
            let mut removals = proposer.propose(Way::Null, &probed);
            removals.retain(|proposal| !proposal.changes.iter().all(|change| changes.contains(change)));
            self.adopt(&removals, Way::Null, &before, limit);
            let ways = [Way::NullInSubchart, Way::Block, Way::Namesake, Way::Empty, Way::Parent, Way::Condition];
            if self.changes() == changes {
                // An ID from the range ties the values to one namespace, so it comes last.
                for way in ways.into_iter().chain([Way::AllowedId]) {
                    self.adopt(&proposer.propose(way, &self.trial), way, &before, limit);
                }
                return;
            }
            let uncovered = |goal: &Goal| !goal.is_met(&self.trial);
            let left = Vec::from_iter(goals.iter().filter(|goal| uncovered(goal)).cloned());
            self.is_minimal &= removals.iter().all(|proposal| !proposal.goals.iter().all(uncovered));
            goals = left;
        }
    }

    /// Tries all the proposals in one rendering, and halves them if that fails.
    fn adopt(&mut self, proposals: &[Proposal], way: Way, before: &Trial, limit: Price) {
        if proposals.is_empty() {
            return;
        }
        let changes = Vec::from_iter(proposals.iter().flat_map(|proposal| proposal.changes.clone()));
        let Some(trial) = self.attempt(&changes, before, Suggester::Search, limit) else {
            if proposals.len() > 1 {
                let (first, second) = proposals.split_at(proposals.len() / 2);
                [first, second].into_iter().for_each(|half| self.adopt(half, way, before, limit));
            }
            return;
        };
        // A null that meets no goal may still have uncovered the next value, so it stays until the end.
        let is_useful = |proposal: &&Proposal| {
            way == Way::Null || proposal.goals.iter().any(|goal| goal.is_met(&trial) && !goal.is_met(&self.trial))
        };
        let useful = Vec::from_iter(proposals.iter().filter(is_useful).cloned());
        if useful.len() < proposals.len() {
            return self.adopt(&useful, way, before, limit);
        }
        self.is_minimal &= way == Way::Null && trial.score() < self.trial.score();
        let is_pinned = way == Way::AllowedId;
        self.steps.extend(useful.into_iter().map(|Proposal { changes, .. }| Step { changes, is_pinned }));
        self.trial = trial;
    }

    /// Switches off init containers that run `chown` as root, where that is all that keeps a pod from being
    /// repaired. No SCC that assigns IDs admits them, and the assigned fsGroup already does their work.
    fn drop_owner_setters(&mut self) {
        let (start, changes) = (self.trial.clone(), self.changes());
        let probe = Probe { chart: self.lab.chart, changes: &changes, rendering: &start.rendering };
        for (object, workload) in &start.workloads {
            for container in workload.containers.values().filter(|container| container.only_sets_owners) {
                let is_refused =
                    |trial: &Trial| trial.workloads.get(object).is_none_or(|now| now.verdict == Verdict::Refused);
                if !is_refused(&self.trial) {
                    break;
                }
                let field = |keys| Field { object: object.clone(), path: container.path.clone().keys(keys) };
                let (uid, name) = (field(&["securityContext", "runAsUser"]), field(&["name"]));
                let (origin, before) = (probe.origins(std::slice::from_ref(&uid)).remove(&uid), self.trial.clone());
                let found = flips(&probe, &name, origin.as_ref()).into_iter().find_map(|flip| {
                    let changes = vec![flip];
                    let trial = self.attempt(&changes, &before, Suggester::Search, Price::InitContainer)?;
                    (!is_refused(&trial)).then_some((Step { changes, is_pinned: false }, trial))
                });
                if let Some((step, trial)) = found {
                    self.steps.push(step);
                    self.trial = trial;
                }
            }
        }
        if !Rc::ptr_eq(&start, &self.trial) {
            self.repair(Price::Nothing);
        }
    }

    /// Drops each step without which the result is as good and costs no more.
    fn prune(&mut self) {
        if self.is_minimal {
            return;
        }
        let (baseline, options) = (self.lab.baseline.clone(), self.lab.setting.options);
        let price_of = |trial: &Trial| price(&baseline, trial, Suggester::Chart, options);
        for position in (0..self.steps.len()).rev() {
            let step = self.steps.remove(position);
            let is_as_good = |trial: &Rc<Trial>| {
                let is_as_cheap = price_of(trial).is_some_and(|new| price_of(&self.trial).is_none_or(|old| new <= old));
                trial.score() <= self.trial.score() && is_as_cheap
            };
            let changes = self.changes();
            match self.lab.run(&changes).filter(is_as_good) {
                Some(trial) => self.trial = trial,
                None => self.steps.insert(position, step),
            }
        }
    }
}
