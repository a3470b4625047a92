//! Renders and judges a chart with changed values, each set of values only once.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Error, Result};

use super::candidate::{Setting, Trial};
use super::side_effects;
use crate::read::charts::{Change, Chart, Field, NO_VALUES, SCHEMA_REFUSAL};

/// Past this, the best values so far are the answer.
const MAX_RENDERS: usize = 150;

#[derive(Clone, Copy)]
pub enum Failure {
    /// `values.schema.json` refuses the values.
    Schema,
    /// A template refuses them, what it renders is not valid, or no renders are left.
    Other,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if error.to_string().contains(SCHEMA_REFUSAL) { Self::Schema } else { Self::Other }
    }
}

pub struct Lab<'l> {
    pub chart: &'l Chart,
    setting: Setting<'l>,
    /// With the user's values alone.
    pub baseline: Rc<Trial>,
    /// By the text of the values file.
    trials: HashMap<String, Result<Rc<Trial>, Failure>>,
    /// The fields that differ between any two renderings, such as a generated certificate.
    random: OnceCell<BTreeSet<Field>>,
}

impl<'l> Lab<'l> {
    pub fn new(chart: &'l Chart, setting: Setting<'l>) -> Result<Self> {
        let baseline = Rc::new(Trial::judge(chart.rendering.clone(), setting)?);
        let trials = HashMap::from([(NO_VALUES.into(), Ok(baseline.clone()))]);
        Ok(Self { chart, setting, baseline, trials, random: OnceCell::new() })
    }

    pub fn is_exhausted(&self) -> bool {
        self.chart.renders() >= MAX_RENDERS
    }

    pub fn run(&mut self, changes: &[Change]) -> Result<Rc<Trial>, Failure> {
        if changes.is_empty() {
            return Ok(self.baseline.clone());
        }
        let file = self.chart.values().file_for(changes);
        if !self.trials.contains_key(&file) && !self.is_exhausted() {
            let judge = |rendering| Trial::judge(Arc::new(rendering), self.setting);
            let trial = self.chart.render(&file).and_then(judge).map(Rc::new).map_err(Failure::from);
            self.trials.insert(file.clone(), trial);
        }
        self.trials.get(&file).cloned().unwrap_or(Err(Failure::Other))
    }

    /// What differs besides the repairs that `before` called for.
    pub fn side_effects(&self, before: &Trial, after: &Trial) -> BTreeSet<Field> {
        let is_repair = |Field { object, path }: &Field| {
            let mut repairs = before.workloads.get(object).into_iter().flat_map(|workload| &workload.repairs);
            repairs.any(|edit| edit.path.steps().iter().zip(path.steps()).all(|(edited, changed)| edited == changed))
        };
        let random = || {
            let again = self.chart.render(NO_VALUES);
            again.map(|again| side_effects::between(&self.baseline.rendering, &again)).unwrap_or_default()
        };
        let mut fields = side_effects::between(&before.rendering, &after.rendering);
        fields.retain(|field| !is_repair(field) && !self.random.get_or_init(random).contains(field));
        fields
    }
}
