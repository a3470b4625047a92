//! Renders and judges a chart with changed values, each set of values only once.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Error, Result};

use super::criteria::Criteria;
use super::judged_rendering::JudgedRendering;
use super::side_effects;
use crate::model::Repairs;
use crate::read::charts::{Chart, Field, NO_VALUES, Rendering, ValuesEdit};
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
    /// What the renderings are judged by for now.
    repairs: Repairs,
    /// With the user's values alone.
    pub baseline: Rc<JudgedRendering>,
    /// Both by the text of the values file.
    rendered: HashMap<String, Result<Arc<Rendering>, Unusable>>,
    judged: HashMap<String, Result<Rc<JudgedRendering>, Unusable>>,
    /// The fields that differ between any two renderings, such as a generated certificate.
    random: OnceCell<BTreeSet<Field>>,
}

impl<'l> Renderings<'l> {
    pub fn new(chart: &'l Chart, criteria: &'l Criteria<'l>, repairs: Repairs) -> Result<Self> {
        let baseline = Rc::new(JudgedRendering::judge(chart.rendering.clone(), criteria, &repairs)?);
        let rendered = HashMap::from([(NO_VALUES.into(), Ok(chart.rendering.clone()))]);
        let judged = HashMap::from([(NO_VALUES.into(), Ok(baseline.clone()))]);
        Ok(Self { chart, criteria, repairs, baseline, rendered, judged, random: OnceCell::new() })
    }

    pub fn judge_by(&mut self, repairs: &Repairs) {
        if *repairs != self.repairs {
            self.repairs = repairs.clone();
            self.judged.clear();
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.rendered.len() >= MAX_RENDERS
    }

    pub fn with(&mut self, changes: &[ValuesEdit]) -> Result<Rc<JudgedRendering>, Unusable> {
        let file = if changes.is_empty() { NO_VALUES.to_owned() } else { self.chart.values().file_for(changes) };
        if !self.rendered.contains_key(&file) && !self.is_exhausted() {
            self.rendered.insert(file.clone(), self.chart.render(&file).map(Arc::new).map_err(Unusable::from));
        }
        let rendering = self.rendered.get(&file).cloned().unwrap_or(Err(Unusable::Other))?;
        let judge =
            || JudgedRendering::judge(rendering, self.criteria, &self.repairs).map(Rc::new).map_err(Unusable::from);
        self.judged.entry(file).or_insert_with(judge).clone()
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
