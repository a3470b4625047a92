//! `clusterfit fix --format values`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clusterfit_policy::text::list;
use clusterfit_policy::{Outcome, Rule};

use super::exit::Exit;
use super::flags::{Common, Loaded};
use crate::cure::only_chart;
use crate::cure::values::{Criteria, FoundValues};
use crate::judge::Applied;
use crate::model::{Judged, Report, Severity, Verdict};
use crate::read::charts::NO_VALUES;
use crate::report::{UIDS_UNSEEN, advice, in_full, set_flag, values_warning};
use crate::text::{print, say};
use crate::trace::{by_chart, judged_in_place, trace};

const OR_GRANT: &str = "\n  Or keep it as it is: `clusterfit grant` prints what a cluster admin must apply.";

pub fn run(common: &Common, Loaded { installation, options }: &Loaded) -> Result<Exit> {
    installation.ensure_complete()?;
    let sources = &installation.sources;
    let (gate, chart) = (&common.gate, only_chart(sources)?);
    let mut as_written = judged_in_place(installation, options)?;
    gate.accept_in_own_files(sources, &mut as_written);
    let own = by_chart(sources, &mut as_written).pop().map(|(_, own)| own).unwrap_or_default();
    let criteria = Criteria::of(chart, &own, installation, options, gate.failing());
    let found = FoundValues::search(chart, &criteria)?;
    let cured = installation.with(Applied::Chart(found.applied_to(chart)?.into()));
    let mut objects = cured.judge(options)?;
    let is_failing = |report: &Report| Severity::of(report) >= gate.failing();
    let fails = |objects: &[Judged<'_>]| objects.iter().flat_map(|object| &object.reports).any(is_failing);
    if fails(&objects) {
        trace(&cured.sources, &mut objects);
        objects.iter_mut().for_each(|object| found.correct_advice(object, &criteria));
    }

    let warnings = Vec::from_iter(found.losses.iter().map(values_warning));
    let switches = Vec::from_iter(found.values.changes.iter().filter(|change| change.is_switch).filter_map(set_flag));
    print(String::from_iter(warnings.iter().map(|warning| format!("# warning: {warning}\n"))) + &found.file)?;
    if !switches.is_empty() {
        say(format_args!("these values use the chart's own OpenShift switch: {}", switches.join(" ")));
    }
    warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    if found.drops_uids_unseen {
        say(format_args!("note: {UIDS_UNSEEN}"));
    }
    if let Some(api) = found.needed_api(chart, &criteria) {
        say(format_args!(
            "note: the chart adapts itself when it sees OpenShift. `helm install` shows it the cluster, \
             and `helm template` needs --api-versions {api}"
        ));
    }
    let exit = gate.report_leftovers(&mut objects, "not cured by values");
    for (cure, workloads) in cures(&objects) {
        say(format_args!("to cure {}: {cure}", list(workloads)));
    }
    let (name, is_changed) = (&chart.name, found.file != NO_VALUES);
    let remark = warned_of(&objects, gate.failing());
    match (fails(&objects), is_changed) {
        (false, true) => say(format_args!("{name} was rendered again with these values, and passes{remark}")),
        (false, false) => say(format_args!("{name} passes as it is{remark}")),
        (true, true) => say(format_args!("{name} was rendered again with these values, and still fails in part")),
        (true, false) => say(format_args!("no values were found that help {name}")),
    }
    Ok(exit)
}

/// The end of a sentence that names the warnings which do not fail the command.
fn warned_of(objects: &[Judged<'_>], failing: Severity) -> String {
    let reports = objects.iter().flat_map(|object| &object.reports);
    let warnings = reports.filter(|report| (Severity::Warning..failing).contains(&Severity::of(report)));
    let rules = BTreeSet::from_iter(warnings.flat_map(|report| &report.findings).map(|found| Rule::id(found.rule)));
    if rules.is_empty() { String::new() } else { format!(", with warnings that `check` shows: {}", list(rules)) }
}

/// The ways out of what is left, with the objects that they are for.
fn cures(objects: &[Judged<'_>]) -> BTreeMap<String, Vec<String>> {
    let mut cures = BTreeMap::<_, Vec<_>>::new();
    for object in objects {
        let mut ways_out = BTreeSet::new();
        for report in object.reports.iter().filter(|report| report.outcome == Outcome::Refused) {
            let findings = report.findings.iter().filter(|_| object.verdict == Verdict::Repairable);
            let advice = BTreeSet::from_iter(findings.filter_map(|found| advice(object.trace_of(found)?)));
            if advice.is_empty() {
                ways_out.insert(Vec::from_iter(report.cures.iter().map(in_full)).join("\n  or "));
            }
            let has_grant = report.cures.iter().any(|cure| cure.needs_no_edit());
            ways_out.extend(advice.into_iter().map(|advice| if has_grant { advice + OR_GRANT } else { advice }));
        }
        for way_out in ways_out.into_iter().filter(|way_out| !way_out.is_empty()) {
            cures.entry(way_out).or_default().push(object.manifest.identity.describe());
        }
    }
    cures
}
