//! Leads the findings in a chart's output back to its values and templates.

use std::collections::BTreeSet;

use clusterfit_policy::json::{Change, Edit, Path};
use clusterfit_policy::{Cure, Outcome, Rule};
use serde_json::json;

use super::probe::{Probe, ValueOrigin};
use super::templates::Author;
use crate::model::{Advice, BeyondValues, Dependency, Judged, Place, Stage, Trace, Verdict};
use crate::read::charts::{Chart, Field, Installer, ObjectKey, Package, spelled};
use crate::text::tree::names;

/// `objects` are the chart's own. The advice is what holds if the search finds no values for them.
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
                None => in_template(&author, &field.path, object),
            };
            object.traces.insert(field.path.clone(), trace);
        }
        let place = author.package.required_at.clone().unwrap_or_else(|| author.object_place());
        object.traces.insert(Path::default(), Trace::at(place, None));
        chart.installer().into_iter().for_each(|installer| lead_to(installer, chart, object));
    }
}

/// The object belongs to its release, and so does any line of a chart that is not the user's.
fn lead_to(installer: &Installer, chart: &Chart, object: &mut Judged<'_>) {
    let family = chart.package.family();
    let members = || family.iter().map(|(_, member)| member);
    let files = || members().flat_map(|it| it.templates.values().chain(&it.values).chain([&it.metadata]));
    for (path, trace) in &mut object.traces {
        let is_foreign = chart.prepared.own_folder.is_none() && files().any(|file| file.id == trace.source.id);
        if is_foreign {
            let own = Place { source: trace.source.clone(), span: trace.span.clone() };
            trace.in_dependency = Some((Dependency::Chart, trace.in_dependency.take().map_or(own, |(_, place)| place)));
        }
        if is_foreign || path.steps().is_empty() {
            (trace.source, trace.span) = (installer.place.source.clone(), installer.place.span.clone());
        }
    }
}

fn fields(key: &ObjectKey, object: &Judged<'_>) -> BTreeSet<Field> {
    let findings = object.reports.iter().flat_map(|report| &report.findings);
    findings.map(|finding| Field { object: key.clone(), path: finding.path.clone() }).collect()
}

fn beyond_values(cause: BeyondValues, object: &Judged<'_>) -> Advice {
    Advice::BeyondValues { cause, added: additions(object), is_hook: matches!(object.manifest.stage, Stage::Hook(_)) }
}

/// What its refusal cannot be repaired without, such as `hostUsers: false`.
fn additions(object: &Judged<'_>) -> Vec<Edit> {
    let refusals = || object.reports.iter().filter(|report| report.outcome == Outcome::Refused);
    let may_remove = refusals()
        .flat_map(|report| &report.cures)
        .any(|cure| matches!(cure.of_admission(), Some(Cure::Remove { .. })));
    let best =
        refusals().filter(|_| !may_remove).flat_map(|report| report.cures.first()).flat_map(|cure| cure.all_edits());
    best.filter(|edit| edit.change != Change::Remove && object.repairs.contains(edit)).collect()
}

/// A repair may cure a refusal by changing another field.
fn is_repaired(object: &Judged<'_>, path: &Path) -> bool {
    let refusals = object.reports.iter().filter(|report| report.outcome == Outcome::Refused);
    let is_refused = refusals.flat_map(|report| &report.findings).any(|finding| finding.path == *path);
    (is_refused && object.verdict == Verdict::Repairable) || object.repairs.iter().any(|edit| edit.path == *path)
}

fn in_values(chart: &Chart, author: &Author<'_>, origin: &ValueOrigin, path: &Path, object: &Judged<'_>) -> Trace {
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
    Trace { values_key: Some(spelled(&origin.key)), ..in_repository(place, required_at, advice) }
}

fn advice_on_key(chart: &Chart, key: &Path, path: &Path, object: &Judged<'_>) -> Option<Advice> {
    let mut findings = object.reports.iter().flat_map(|report| &report.findings);
    let is_only_warned = findings.any(|finding| finding.path == *path && finding.rule == Rule::RunAsGroup)
        && object.repairs.iter().all(|edit| edit.path != *path);
    Some(if chart.values().is_assigned(key) {
        Advice::Assigned
    } else if is_only_warned && object.verdict != Verdict::Refused {
        Advice::OnlyIfStrict(chart.name.clone())
    } else if !is_repaired(object, path) {
        return None;
    } else if !additions(object).is_empty() {
        beyond_values(BeyondValues::NoKeyToAdd, object)
    } else if chart.values().is_set(key) {
        beyond_values(BeyondValues::Harm, object)
    } else {
        beyond_values(BeyondValues::Default, object)
    })
}

fn in_template(author: &Author<'_>, path: &Path, object: &Judged<'_>) -> Trace {
    let is_literal = author.literal_place(object.manifest, path).is_some();
    let is_repaired = is_repaired(object, path);
    let is_value = object.manifest.node().at(path).is_some_and(|node| node.text().is_some());
    let place = author.nearest_place(object.manifest, path).unwrap_or_else(|| author.object_place());
    let advice = match (is_literal, is_repaired) {
        (true, true) => Some(beyond_values(BeyondValues::Literal, object)),
        (true, false) => {
            let condition = author.conditions(&place).first().map(spelled);
            (is_value || condition.is_some()).then_some(Advice::Literal { condition })
        }
        (false, true) => Some(beyond_values(BeyondValues::NoKey, object)),
        (false, false) => None,
    };
    // A helper may be in a library that is packed, though the chart that uses it is not.
    let holds_place = |package: &&Package| package.templates.values().any(|own| own.name == place.source.name);
    let holder = author.package.family().into_iter().map(|(_, member)| member).find(holds_place);
    in_repository(place, holder.unwrap_or(author.package).required_at.as_ref(), advice)
}

/// A line inside a packed subchart is not the user's, so the trace leads to the line that asks for the subchart.
fn in_repository(place: Place, required_at: Option<&Place>, advice: Option<Advice>) -> Trace {
    match required_at {
        Some(required_at) => {
            Trace { in_dependency: Some((Dependency::Subchart, place)), ..Trace::at(required_at.clone(), advice) }
        }
        None => Trace::at(place, advice),
    }
}
