//! Names a chart's own switch among the cures of `check`.

use std::collections::BTreeSet;

use clusterfit_policy::Outcome;
use clusterfit_policy::text::is_shell_word;

use super::candidate::{Setting, Terms, Trial};
use super::experiments::Lab;
use super::harm::{Price, Suggester, price};
use super::switches;
use crate::model::{Cure, File, Judged, Options};
use crate::read::charts::Chart;
use crate::trace::POST_RENDERER;

/// Each takes a rendering, and `check` has to stay quick.
const SWITCHES_TRIED: usize = 3;

/// `objects` are the chart's own, and `context` holds the manifests that are installed with it.
pub fn offer(chart: &Chart, objects: &mut [&mut Judged<'_>], context: &[File], options: &Options) {
    let terms = Terms::new(context.to_vec(), false);
    if !chart.is_searched()
        && objects.iter().flat_map(|object| &object.reports).any(|report| report.outcome == Outcome::Refused)
        && let Ok(lab) = Lab::new(chart, Setting { terms: &terms, options })
    {
        name_switch(lab, objects);
    }
}

/// Offers the chart's own switch as the first way out, for each object that passes with it.
fn name_switch(mut lab: Lab<'_>, objects: &mut [&mut Judged<'_>]) {
    let (chart, baseline) = (lab.chart, lab.baseline.clone());
    let mut failing = BTreeSet::from_iter(baseline.failing());
    for switch in switches::candidates(chart, &baseline).iter().take(SWITCHES_TRIED) {
        let Some(trial) = (!failing.is_empty()).then(|| lab.run(&[switch.change()]).ok()).flatten() else { continue };
        let Some(price) = price(&baseline, &trial, Suggester::Chart) else { continue };
        let assignment = switch.assignment();
        let is_plain = is_shell_word(&assignment.replace('=', ""));
        let quoted =
            if is_plain { assignment.as_str().into() } else { shlex::try_quote(&assignment).unwrap_or_default() };
        let flag = format!("--set {quoted}");
        let remedy = Cure::advice(match price {
            Price::Grant => format!("use the chart's own OpenShift switch, which brings its own SCC grant: {flag}"),
            _ => format!("use the chart's own OpenShift switch: {flag}"),
        });
        for object in objects.iter_mut() {
            let Some(key) = chart.rendering.key_of(object.manifest).filter(|key| failing.contains(key)) else {
                continue;
            };
            let mut is_cured = false;
            let errors = |trial: &Trial| trial.workloads.get(key).map_or(0, |workload| workload.errors);
            for report in object.reports.iter_mut().filter(|report| report.outcome == Outcome::Refused) {
                if errors(&trial) == 0 {
                    let position = if price == Price::Grant { report.cures.len().min(1) } else { 0 };
                    report.cures.insert(position, remedy.clone());
                    is_cured = price < Price::Grant;
                    failing.remove(key);
                } else if errors(&trial) < errors(&baseline) {
                    report.notes.push(format!("The chart's own OpenShift switch cures part of this: {flag}"));
                }
            }
            if is_cured {
                // With the switch, nobody needs to edit a template.
                let in_templates = object.traces.values_mut().filter(|trace| trace.values_key.is_none());
                in_templates.for_each(|trace| drop(trace.advice.take_if(|advice| advice.contains(POST_RENDERER))));
            }
        }
    }
}
