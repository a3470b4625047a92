//! Leads the findings in a chart's output back to its values and templates.

use std::collections::BTreeSet;

use clusterfit_policy::json::{Change, Edit, Path};
use clusterfit_policy::text::list;
use clusterfit_policy::{Outcome, Rule};
use serde_json::json;

use super::probe::{Origin, Probe};
use super::templates::Author;
use crate::model::{Judged, Place, Stage, Trace, Verdict};
use crate::read::charts::{Chart, Field, ObjectKey, Package, last_name, names, spelled};

pub(crate) const POST_RENDERER: &str =
    "Edit the template, or install the chart with `clusterfit fix -` as Helm's post-renderer";

/// `objects` are the chart's own.
pub fn trace_chart(chart: &Chart, objects: &mut [&mut Judged<'_>]) {
    let key_of = |object: &Judged<'_>| chart.rendering.key_of(object.manifest);
    let fields =
        Vec::from_iter(objects.iter().flat_map(|object| key_of(object).map(|key| fields(key, object))).flatten());
    // A finding about a whole pod or container has no one value behind it.
    let is_narrow = |field: &&Field| {
        let value = chart.rendering.value(&field.object, &field.path).unwrap_or_default();
        !field.path.steps().is_empty() && ["containers", "image", "spec"].iter().all(|key| value.get(key).is_none())
    };
    let narrow = Vec::from_iter(fields.iter().filter(is_narrow).cloned());
    let probe = Probe { chart, changes: &[], rendering: &chart.rendering };
    let mut origins = if narrow.is_empty() { Default::default() } else { probe.origins(&narrow) };
    let is_empty = |field: &Field| {
        let value = chart.rendering.value(&field.object, &field.path);
        names(&field.path).any(|name| name == "securityContext") && value.is_none_or(|value| value == json!({}))
    };
    origins.extend(probe.origins_in_blocks(&Vec::from_iter(narrow.into_iter().filter(is_empty))));

    for object in objects.iter_mut() {
        let Some(key) = key_of(object) else { continue };
        let author = Author::of(&chart.package, key);
        for field in fields.iter().filter(|field| field.object == *key) {
            let trace = match origins.get(field) {
                Some(origin) => in_values(chart, &author, origin, &field.path, object),
                None => in_template(chart, &author, &field.path, object),
            };
            object.traces.insert(field.path.clone(), trace);
        }
        let place = author.package.required_at.clone().unwrap_or_else(|| author.object_place());
        object.traces.insert(Path::default(), place.into_trace(None, None));
    }
}

fn fields(key: &ObjectKey, object: &Judged<'_>) -> BTreeSet<Field> {
    let findings = object.reports.iter().flat_map(|report| &report.findings);
    findings.map(|finding| Field { object: key.clone(), path: finding.path.clone() }).collect()
}

fn values_command(chart: &Chart) -> String {
    format!("`clusterfit fix --format values {}`", shlex::try_quote(&chart.name).unwrap_or_default())
}

fn post_renderer(object: &Judged<'_>) -> String {
    let is_hook = matches!(object.manifest.stage, Stage::Hook(_));
    // Without them, it would drop the UID that this repair keeps.
    let flags = if added_fields(object).is_empty() { "" } else { ", with the same --repairs and image flags" };
    let limit = if is_hook { " Only Helm 4 shows it a hook such as this." } else { "" };
    format!("{POST_RENDERER}{flags}.{limit}")
}

/// What the repair sets rather than removes, such as `hostUsers: false`.
fn added_fields(object: &Judged<'_>) -> Vec<String> {
    let added = |edit: &Edit| match &edit.change {
        Change::Set(value) => Some(format!("{}: {value}", last_name(&edit.path))),
        Change::Remove => None,
    };
    object.repairs.iter().filter_map(added).collect()
}

/// A repair may cure a refusal by changing another field.
fn is_repaired(object: &Judged<'_>, path: &Path) -> bool {
    let refusals = object.reports.iter().filter(|report| report.outcome == Outcome::Refused);
    let is_refused = refusals.flat_map(|report| &report.findings).any(|finding| finding.path == *path);
    (is_refused && object.verdict == Verdict::Repairable) || object.repairs.iter().any(|edit| edit.path == *path)
}

fn in_values(chart: &Chart, author: &Author<'_>, origin: &Origin, path: &Path, object: &Judged<'_>) -> Trace {
    let values = chart.values();
    let (mut place, required_at) =
        values.place(&origin.key).filter(|_| values.is_set(&origin.key)).unwrap_or_else(|| {
            let place = author.nearest_place(object.manifest, path).unwrap_or_else(|| author.object_place());
            (place, author.package.required_at.as_ref())
        });
    if let Some(line) = &origin.line {
        let inside = Place::lines_in(&place.source, place.span.clone()).find(|(_, written)| written == line);
        place = inside.map_or(place.clone(), |line| Place::of_line(&place.source, line));
    }
    let advice = advice_on_key(chart, &origin.key, path, object);
    in_repository(place, required_at, Some(spelled(&origin.key)), advice)
}

fn advice_on_key(chart: &Chart, key: &Path, path: &Path, object: &Judged<'_>) -> Option<String> {
    let (values, command) = (chart.values(), values_command(chart));
    let mut findings = object.reports.iter().flat_map(|report| &report.findings);
    let is_only_warned = findings.any(|finding| finding.path == *path && finding.rule == Rule::RunAsGroup)
        && object.repairs.iter().all(|edit| edit.path != *path);
    let cannot_unset = |cause: &str| {
        let pin = "With --live or --cluster, the values can hold an ID from the namespace's range";
        format!("{cause}. {pin}. {}", post_renderer(object))
    };
    Some(if values.is_assigned(key) {
        "This value is given with --set, which overrides every values file, so change it there.".into()
    } else if is_only_warned && !chart.is_searched() && object.verdict != Verdict::Refused {
        format!("With --strict, {command} looks for values that remove this too.")
    } else if object.repairs.is_empty() {
        return None;
    } else if !chart.is_searched() {
        is_repaired(object, path)
            .then(|| format!("Run {command}, with the same flags, for the values that repair this."))?
    } else if let added @ [_, ..] = &added_fields(object)[..] {
        format!("No values were found that set {}. {}", list(added), post_renderer(object))
    } else if chart.required.contains(key) {
        cannot_unset("The chart's values.schema.json does not let this key be unset")
    } else if !values.is_set(key) {
        cannot_unset("Without this key, the template uses a default of its own")
    } else {
        format!("No change of this key repairs it without harm. {}", post_renderer(object))
    })
}

fn in_template(chart: &Chart, author: &Author<'_>, path: &Path, object: &Judged<'_>) -> Trace {
    let is_literal = author.literal_place(object.manifest, path).is_some();
    let is_repaired = is_repaired(object, path);
    let is_value = object.manifest.node().at(path).is_some_and(|node| node.text().is_some());
    let place = author.nearest_place(object.manifest, path).unwrap_or_else(|| author.object_place());
    let (command, way_out) = (values_command(chart), post_renderer(object));
    let advice = match (is_literal, is_repaired) {
        (true, true) => Some(format!("This value is written into the template. {way_out}")),
        (true, false) => match author.conditions(&place).first() {
            Some(key) => Some(format!("This is written into the template, under a condition on {}.", spelled(key))),
            None => is_value.then(|| "This value is written into the template.".into()),
        },
        (false, true) if chart.is_searched() => Some(format!("No values key sets this. {way_out}")),
        (false, true) => Some(format!("No values key was found behind this; try {command}. {way_out}")),
        (false, false) => None,
    };
    // A helper may be in a library that is packed, though the chart that uses it is not.
    let holds_place = |package: &&Package| package.templates.values().any(|own| own.name == place.source.name);
    let holder = author.package.family().into_iter().map(|(_, member)| member).find(holds_place);
    in_repository(place, holder.unwrap_or(author.package).required_at.as_ref(), None, advice)
}

/// A line inside a packed subchart is named in the advice, and the trace leads to the line that asks for the subchart.
fn in_repository(place: Place, required_at: Option<&Place>, key: Option<String>, advice: Option<String>) -> Trace {
    let Some(required_at) = required_at else { return place.into_trace(key, advice) };
    let advice = format!("It comes from this subchart, at {place}. {}", advice.unwrap_or_default());
    required_at.clone().into_trace(key, Some(advice.trim_end().into()))
}
