//! Where a rendered value comes from, and what can be done about it there.

use std::ops::Range;
use std::sync::Arc;

use clusterfit_policy::json::Edit;

use super::place::Place;
use crate::text::Source;

#[derive(Clone)]
pub struct Trace {
    pub source: Arc<Source>,
    pub span: Range<usize>,
    /// The key in a chart's values that produced it, as `--set` takes it.
    pub values_key: Option<String>,
    /// Its line inside a chart that is not the user's. The trace itself then leads to the line that asks for the chart.
    pub in_dependency: Option<(Dependency, Place)>,
    pub advice: Option<Advice>,
}

#[derive(Clone, Copy)]
pub enum Dependency {
    Subchart,
    /// The chart of a release.
    Chart,
}

#[derive(Clone)]
pub enum Advice {
    /// `--set` gives the value, and overrides every values file.
    Assigned,
    /// It only brings a warning, so values are sought for this chart only under `--strict`.
    OnlyIfStrict(String),
    /// No repair takes it out of the template. `condition` is the key that decides whether it is rendered.
    Literal { condition: Option<String> },
    /// Only an edit of the template or a post-renderer makes the repair. `added` is what that sets.
    BeyondValues { cause: BeyondValues, added: Vec<Edit>, is_hook: bool },
    /// Patches for this overlay make the repair.
    Patch(String),
}

#[derive(Clone, Copy)]
pub enum BeyondValues {
    Literal,
    NoKey,
    NoKeyToAdd,
    /// `values.schema.json` does not let the key be unset.
    Schema,
    /// The template has a default for the key.
    Default,
    Harm,
}

impl Trace {
    pub fn at(Place { source, span }: Place, advice: Option<Advice>) -> Self {
        Self { source, span, values_key: None, in_dependency: None, advice }
    }
}
