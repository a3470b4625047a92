//! The smallest values file with which a chart passes, and what its user should know about it.

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::text::list;

use super::candidate::{Setting, Terms, Trial, Workload};
use super::experiments::Lab;
use super::harm::costs;
use super::search::{Progress, Search};
use super::switches::{self, Switch};
use crate::model::Options;
use crate::read::charts::{Chart, ObjectKey, spelled};
use crate::trace::openshift_apis;

const SWITCHES_TRIED: usize = 12;

/// The best values that were found, and what Helm renders with exactly that text.
pub struct Cure {
    pub values: String,
    /// What the values cost, as sentences.
    pub warnings: Vec<String>,
    /// The chart's own switches among them, as `--set` takes them.
    pub switches: Vec<String>,
    /// Whether a container loses its fixed UID without the word of the chart's authors.
    pub drops_uids: bool,
    /// The API of OpenShift that the chart asks for, if it fares worse where Helm does not know of that.
    pub needed_api: Option<String>,
    /// The chart as it is with these values.
    pub chart: Chart,
}

/// Leaves `options` as they were.
pub fn cure(chart: &Chart, terms: &Terms, options: &mut Options) -> Result<Cure> {
    let lab = Lab::new(chart, Setting { terms, options })?;
    let baseline = lab.baseline.clone();
    let mut switches = if baseline.passes() { Vec::new() } else { switches::candidates(chart, &baseline) };
    switches.truncate(SWITCHES_TRIED);
    let mut progress = Search::new(lab, None).run(&switches);

    // The engine picks the first repair that it can make, but the chart may have keys only for a later one.
    let preferred = options.settings.pods.repairs.clone();
    if let Some(repairs) = preferred.clone().filter(|repairs| repairs.len() > 1 && progress.trial.has_repairs()) {
        options.settings.pods.repairs = Some(repairs.into_iter().rev().collect());
        let lab = Lab::new(chart, Setting { terms, options });
        let further = lab.map(|lab| Search::new(lab, Some(progress)).run(&switches));
        options.settings.pods.repairs = preferred;
        progress = further?;
    }

    let changes = progress.changes();
    let values = chart.values().file_for(&changes);
    switches.retain(|switch| changes.contains(&switch.change()));
    Ok(Cure {
        warnings: warnings(chart, &baseline, &progress),
        drops_uids: changes.len() > switches.len() && progress.trial.fixed_uids() < baseline.fixed_uids(),
        needed_api: needed_api(chart, &values, &progress.trial, Setting { terms, options }),
        switches: switches.iter().map(Switch::assignment).collect(),
        chart: chart.with_values(&values, progress.trial.rendering.clone(), progress.required)?,
        values,
    })
}

fn needed_api(chart: &Chart, values: &str, cured: &Trial, setting: Setting<'_>) -> Option<String> {
    let api = openshift_apis(&chart.package).min_by_key(|api| !api.starts_with("security."))?;
    let without = Trial::judge(chart.render_without_apis(values).ok()?.into(), setting).ok()?;
    (without.score() > cured.score()).then(|| api.to_owned())
}

fn warnings(chart: &Chart, baseline: &Trial, progress: &Progress) -> Vec<String> {
    let mut warnings = Vec::from_iter(costs(baseline, &progress.trial).into_iter().map(|(_, cost)| cost));
    let loses_ids = |(key, old): &(&ObjectKey, &Workload)| {
        let now = |slot| progress.trial.workloads.get(*key)?.containers.get(slot);
        let mut with_claims = old.containers.iter().filter(|(_, was)| was.has_new_claims);
        with_claims.any(|(slot, was)| now(slot).is_some_and(|now| !was.written_ids.are_kept_by(&now.written_ids)))
    };
    if let names @ [_, ..] = &Vec::from_iter(baseline.workloads.iter().filter(loses_ids).map(|(_, it)| &it.name))[..] {
        warnings.push(format!(
            "these values change the IDs of {}; that holds for a first install only, and \
             --live or --cluster shows which claims exist",
            list(names)
        ));
    }
    for step in progress.steps.iter().filter(|step| step.is_pinned) {
        let keys = list(step.changes.iter().map(|change| spelled(change.key())));
        warnings.push(format!("{keys} cannot be unset, so it holds an ID that fits only this namespace"));
    }
    let (before, after) = (&baseline.rendering, &progress.trial.rendering);
    let mut changed = Vec::from_iter(&progress.side_effects);
    changed.retain(|field| before.value(&field.object, &field.path) != after.value(&field.object, &field.path));
    for object in BTreeSet::from_iter(changed.iter().map(|field| &field.object)) {
        let paths = list(changed.iter().filter(|field| field.object == *object).map(|field| &field.path));
        warnings.extend(after.object(object).map(|manifest| {
            format!("these values also change {paths} of {}; check that it still works", manifest.identity.describe())
        }));
    }
    if progress.is_cut_short {
        warnings.push(format!("the search stopped after {} renders, so better values may exist", chart.renders()));
    }
    warnings
}
