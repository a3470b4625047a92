//! `clusterfit fix --format values`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clusterfit::charts::{self, Cure, Setting};
use clusterfit::judged::{Judged, Verdict};
use clusterfit::report::Severity;
use clusterfit::terminal::{print, say};
use clusterfit_policy::decision::Outcome;
use clusterfit_policy::message;
use clusterfit_policy::text::list;

use super::exit::Exit;
use super::flags::{Common, Loaded};

pub fn run(common: &Common, Loaded { sources, options }: &Loaded) -> Result<Exit> {
    let setting =
        Setting { context: &sources.beside_charts(), options, is_strict: common.gate.failing() < Severity::Error };
    let Cure { values, warnings, switches, chart } = charts::cure(sources.only_chart()?, setting)?;
    let (name, is_changed) = (chart.name.clone(), values.trim() != "{}");
    let cured = sources.with_chart(chart);
    let mut objects = cured.check(options)?;
    cured.trace(&mut objects, options)?;

    let comments = String::from_iter(warnings.iter().map(|warning| format!("# warning: {warning}\n")));
    print(comments + &values)?;
    if !switches.is_empty() {
        say(format_args!("these values use the chart's own OpenShift switch: {}", list(switches)));
    }
    warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    let exit = common.gate.report_leftovers(&mut objects, "not cured by values");
    for (cure, workloads) in cures(&objects) {
        say(format_args!("to cure {}: {cure}", list(workloads)));
    }
    match (objects.iter().all(|object| object.verdict == Verdict::Admitted), is_changed) {
        (true, true) => say(format_args!("{name} was rendered again with these values, and passes")),
        (true, false) => say(format_args!("{name} passes as it is")),
        (false, true) => say(format_args!("{name} was rendered again with these values, and still fails in part")),
        (false, false) => say(format_args!("no values were found that help {name}")),
    }
    Ok(exit)
}

/// The best way out of what is left, with the objects that it is for.
fn cures(objects: &[Judged<'_>]) -> BTreeMap<String, Vec<String>> {
    let mut cures = BTreeMap::<_, Vec<_>>::new();
    for object in objects {
        let refusals = object.reports.iter().filter(|report| report.outcome == Outcome::Refused);
        let ways_out = if object.verdict == Verdict::Repairable {
            let findings = refusals.flat_map(|report| &report.findings);
            findings.filter_map(|finding| object.traces.get(&finding.path)?.advice.clone()).collect()
        } else {
            BTreeSet::from_iter(
                refusals.map(|report| Vec::from_iter(report.remedies.iter().map(message::remedy)).join("\n  or ")),
            )
        };
        for way_out in ways_out.into_iter().filter(|way_out| !way_out.is_empty()) {
            cures.entry(way_out).or_default().push(object.manifest.identity.describe());
        }
    }
    cures
}
