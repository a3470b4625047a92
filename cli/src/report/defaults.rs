//! What the SCCs fill in, for `--show-defaults`.

use clusterfit_policy::json::{Change, Path, Step, Value};
use clusterfit_policy::text::{Shown, list};

use super::uid::is_example;
use crate::model::{Confinement, Judged, Pod};
use crate::text::grouping::{distinct, grouped};

pub(super) struct Filled<'c> {
    /// From the pod's spec, or from `metadata` for an annotation.
    pub path: Path,
    pub value: &'c Value,
    /// The value stands for one from the namespace's range, which is not known.
    pub is_example: bool,
}

pub(super) fn filled<'c>(pod: &Pod, choice: &'c Confinement) -> Vec<Filled<'c>> {
    let relative = |path: &Path| match path.steps().strip_prefix(pod.metadata.steps()) {
        Some(rest) => Path::of(&["metadata"]).join(&rest.iter().cloned().collect()),
        None => path.steps().strip_prefix(pod.spec.steps()).unwrap_or(path.steps()).iter().cloned().collect(),
    };
    let set = choice.defaults.iter().filter_map(|edit| match &edit.change {
        Change::Set(value) => Some((relative(&edit.path), value)),
        Change::Remove => None,
    });
    let filled = |(path, value): (Path, &'c Value)| {
        let is_label = path.steps().contains(&Step::Key("seLinuxOptions".into()));
        Filled { is_example: has_example(value, choice) || (is_label && !choice.is_range_known), path, value }
    };
    set.map(filled).collect()
}

fn has_example(value: &Value, choice: &Confinement) -> bool {
    match value {
        Value::Int(id) => is_example(*id, choice),
        Value::List(items) => items.iter().any(|item| has_example(item, choice)),
        _ => false,
    }
}

/// Workloads that get the same values share a paragraph.
pub(super) fn render(objects: &[Judged<'_>]) -> String {
    let line = |Filled { path, value, is_example }: Filled<'_>| {
        format!("  {path}: {value}{}\n", if is_example { "  # an example: each namespace has its own" } else { "" })
    };
    let pods = objects.iter().flat_map(|object| object.pods.iter().map(move |pod| (object, pod)));
    let fillings = pods.filter_map(|(object, pod)| {
        let choice = pod.choice()?;
        Some(((&choice.profile, String::from_iter(filled(pod, choice).into_iter().map(line))), object))
    });
    let paragraph = |((profile, lines), objects): ((&String, String), Vec<&Judged<'_>>)| {
        let names = distinct(objects.iter().map(|object| object.manifest.identity.describe()));
        let lines = if lines.is_empty() { "  nothing\n" } else { &lines };
        format!("{} fills in, for {}:\n{lines}\n", Shown(profile), list(names))
    };
    grouped(fillings).into_iter().map(paragraph).collect()
}
