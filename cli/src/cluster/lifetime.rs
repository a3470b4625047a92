//! How long one version of an object lasts, where several objects have one name.

use std::collections::HashMap;
use std::hash::Hash;

use crate::model::{Moment, Stage};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Lifetime {
    stage: Stage,
    replaced_by: Vec<Stage>,
}

impl Lifetime {
    pub fn includes(&self, moment: Moment) -> bool {
        self.stage.is_there_at(moment) && !self.replaced_by.iter().any(|later| later.is_there_at(moment))
    }
}

/// One version of an object. Without a name, it replaces nothing and is never replaced.
pub(super) struct Version<N, T> {
    pub name: Option<N>,
    pub stage: Stage,
    pub value: T,
}

/// A later version replaces an earlier one for as long as it is there. Those that are never in force are left out.
pub(super) fn with_lifetimes<N: Eq + Hash, T>(versions: Vec<Version<N, T>>) -> Vec<(T, Lifetime)> {
    let mut later: HashMap<N, Vec<Stage>> = HashMap::new();
    let mut kept = Vec::new();
    for Version { name, stage, value } in versions.into_iter().rev() {
        let mut of_unnamed = Vec::new();
        let stages = name.map_or(&mut of_unnamed, |name| later.entry(name).or_default());
        if !stages.contains(&stage) {
            kept.push((value, Lifetime { stage, replaced_by: stages.clone() }));
            stages.push(stage);
        }
    }
    kept.reverse();
    kept
}
