//! Renders and judges a chart with changed values, each set of values only once.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;

use super::chart::Chart;
use super::trial::{Setting, Trial};
use super::values::Change;

/// Past this, the best values so far are the answer.
const MAX_RENDERS: usize = 150;

pub struct Lab<'l> {
    pub chart: &'l Chart,
    pub setting: Setting<'l>,
    /// With the user's values alone.
    pub baseline: Rc<Trial>,
    /// By the text of the values file.
    trials: HashMap<String, Option<Rc<Trial>>>,
}

impl<'l> Lab<'l> {
    pub fn new(chart: &'l Chart, setting: Setting<'l>) -> Result<Self> {
        let baseline = Rc::new(Trial::judge(chart.rendering.clone(), setting)?);
        Ok(Self { chart, setting, baseline, trials: HashMap::new() })
    }

    pub fn is_exhausted(&self) -> bool {
        self.chart.renders() >= MAX_RENDERS
    }

    /// None if Helm refuses the values, or if what it renders is not valid.
    pub fn run(&mut self, changes: &[Change]) -> Option<Rc<Trial>> {
        if changes.is_empty() {
            return Some(self.baseline.clone());
        }
        let file = self.chart.values().file_for(changes).ok()?;
        if !self.trials.contains_key(&file) && !self.is_exhausted() {
            let judge = |rendering| Trial::judge(Arc::new(rendering), self.setting);
            let trial = self.chart.render(&file).and_then(judge).ok().map(Rc::new);
            self.trials.insert(file.clone(), trial);
        }
        self.trials.get(&file)?.clone()
    }
}
