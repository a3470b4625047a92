//! Renders and judges a chart with changed values, each set of values only once.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Error, Result};

use super::criteria::Criteria;
use super::judged_rendering::JudgedRendering;
use super::side_effects;
use crate::read::charts::{Chart, Field, NO_VALUES, ValuesEdit};
use crate::tools::helm::is_schema_refusal;

/// Past this, the best values so far are the answer.
pub const MAX_RENDERS: usize = 100;

#[derive(Clone, Copy)]
pub enum Unusable {
    /// `values.schema.json` refuses the values.
    Schema,
    /// A template refuses them, what it renders is not valid, or no renders are left.
    Other,
}

impl From<Error> for Unusable {
    fn from(error: Error) -> Self {
        if is_schema_refusal(&error) { Self::Schema } else { Self::Other }
    }
}

pub struct Renderings<'l> {
    pub chart: &'l Chart,
    criteria: &'l Criteria<'l>,
    /// With the user's values alone.
    pub baseline: Rc<JudgedRendering>,
    /// By the text of the values file.
    known: HashMap<String, Result<Rc<JudgedRendering>, Unusable>>,
    /// The fields that differ between any two renderings, such as a generated certificate.
    random: OnceCell<BTreeSet<Field>>,
}

impl<'l> Renderings<'l> {
    pub fn new(chart: &'l Chart, criteria: &'l Criteria<'l>) -> Result<Self> {
        let baseline = Rc::new(JudgedRendering::judge(chart.rendering.clone(), criteria)?);
        let known = HashMap::from([(NO_VALUES.into(), Ok(baseline.clone()))]);
        Ok(Self { chart, criteria, baseline, known, random: OnceCell::new() })
    }

    pub fn is_exhausted(&self) -> bool {
        self.known.len() >= MAX_RENDERS
    }

    pub fn with(&mut self, changes: &[ValuesEdit]) -> Result<Rc<JudgedRendering>, Unusable> {
        if changes.is_empty() {
            return Ok(self.baseline.clone());
        }
        let file = self.chart.values().file_for(changes);
        if !self.known.contains_key(&file) && !self.is_exhausted() {
            let judge = |rendering| JudgedRendering::judge(Arc::new(rendering), self.criteria);
            let judged = self.chart.render(&file).and_then(judge).map(Rc::new).map_err(Unusable::from);
            self.known.insert(file.clone(), judged);
        }
        self.known.get(&file).cloned().unwrap_or(Err(Unusable::Other))
    }

    /// What differs besides the repairs that `before` called for.
    pub fn side_effects(&self, before: &JudgedRendering, after: &JudgedRendering) -> BTreeSet<Field> {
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
