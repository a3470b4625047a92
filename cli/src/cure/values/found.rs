//! The smallest change of values with which a chart passes. `check` and `fix` both show this one.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;
use clusterfit_policy::json::Path;
use serde_json::Value;

use super::criteria::Criteria;
use super::harm::losses;
use super::judged_rendering::{Container, JudgedRendering, Workload};
use super::renderings::{MAX_RENDERS, Renderings};
use super::search::{Progress, Search};
use super::switches;
use crate::model::{ChartValues, STAND_IN_UID, ValueChange, ValuesLoss};
use crate::read::charts::{Chart, ObjectKey};
use crate::text::tree::descendants;
use crate::trace::openshift_apis;

const SWITCHES_TRIED: usize = 12;

pub struct FoundValues {
    /// The text of the values file, which Helm has rendered.
    pub file: String,
    pub values: ChartValues,
    /// What the file holds, key by key.
    pub(crate) settings: Vec<(Path, Value)>,
    pub losses: Vec<ValuesLoss>,
    /// Whether a container loses its fixed UID, with neither the word of the chart's authors nor a look at its image.
    pub drops_uids_unseen: bool,
    pub(super) before: Rc<JudgedRendering>,
    pub(super) after: Rc<JudgedRendering>,
    /// The keys that the chart's schema does not let go.
    pub(super) required: BTreeSet<Path>,
}

impl FoundValues {
    pub fn search(chart: &Chart, criteria: &Criteria<'_>) -> Result<Self> {
        let (repairs, has_images) = (&criteria.options.repairs, criteria.options.images.has_sources());
        let renderings = Renderings::new(chart, criteria, Search::first_repairs(repairs))?;
        let before = renderings.baseline.clone();
        let mut switches = if before.passes() { Vec::new() } else { switches::candidates(chart, &before) };
        switches.truncate(SWITCHES_TRIED);
        let progress = Search::run(renderings, &switches, repairs, has_images);
        let (edits, losses) = (progress.changes(), all_losses(&before, &progress));
        let change = |(key, value): (Path, Value)| ValueChange {
            is_switch: switches.iter().any(|switch| *switch.change().key() == key),
            value: Some(value).filter(|value| !repeats_texts(value)),
            key,
        };
        let settings = chart.values().set_by(&edits);
        let changes = Vec::from_iter(settings.iter().cloned().map(change));
        let drops_uids = |(key, old): (_, &Workload)| {
            let now = |slot| progress.judged.workloads.get(key)?.containers.get(slot);
            old.containers.iter().any(|(slot, was)| was.uid.is_some() && now(slot).is_some_and(|now| now.uid.is_none()))
        };
        let needs_admin = losses.iter().any(|loss| matches!(loss, ValuesLoss::Grant { .. }));
        Ok(Self {
            file: chart.values().file_for(&edits),
            drops_uids_unseen: !has_images
                && changes.iter().any(|change| !change.is_switch)
                && before.workloads.iter().any(drops_uids),
            values: ChartValues {
                chart: chart.name.clone(),
                installer: chart.installer().map(|it| it.name.clone()),
                changes,
                needs_admin,
            },
            settings,
            losses,
            before,
            after: progress.judged,
            required: progress.required,
        })
    }

    /// The chart as it is with these values.
    pub fn applied_to(&self, chart: &Chart) -> Result<Chart> {
        chart.with_values(&self.file, self.after.rendering.clone())
    }

    /// The API of OpenShift that the chart asks for, if it fares worse where Helm does not know of that.
    pub fn needed_api<'c>(&self, chart: &'c Chart, criteria: &Criteria<'_>) -> Option<&'c str> {
        let api = openshift_apis(&chart.package).min_by_key(|api| !api.starts_with("security."))?;
        let without = JudgedRendering::judge(
            chart.render_without_apis(&self.file).ok()?.into(),
            criteria,
            &Search::first_repairs(&criteria.options.repairs),
        )
        .ok()?;
        (without.score() > self.after.score()).then_some(api)
    }
}

/// A list and a document are given whole, with all that the user has written in them.
fn repeats_texts(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(char::is_whitespace),
        _ => descendants(value).iter().any(|(_, member)| member.is_string()),
    }
}

fn all_losses(baseline: &JudgedRendering, progress: &Progress) -> Vec<ValuesLoss> {
    let mut losses = losses(baseline, &progress.judged);
    let where_any = |has_lost: fn(&Container, &Container) -> bool| {
        let is_meant = |(key, old): &(&ObjectKey, &Workload)| {
            let now = |slot| progress.judged.workloads.get(*key)?.containers.get(slot);
            old.containers.iter().any(|(slot, was)| now(slot).is_some_and(|now| has_lost(was, now)))
        };
        let names = Vec::from_iter(baseline.workloads.iter().filter(is_meant).map(|(_, it)| it.name.clone()));
        Some(names).filter(|names| !names.is_empty())
    };
    losses.extend(
        where_any(|was, now| was.has_new_claims && !was.written_ids.are_kept_by(&now.written_ids))
            .map(ValuesLoss::EarlierInstall),
    );
    losses.extend(where_any(|was, now| was.uid.is_none() && now.uid == Some(STAND_IN_UID)).map(ValuesLoss::ImageUser));
    for pin in progress.moves.iter().filter(|taken| taken.is_pinned) {
        losses.push(ValuesLoss::PinnedIds(pin.changes.iter().map(|change| change.key().clone()).collect()));
    }
    let (before, after) = (&baseline.rendering, &progress.judged.rendering);
    let mut changed = Vec::from_iter(&progress.side_effects);
    changed.retain(|field| before.value(&field.object, &field.path) != after.value(&field.object, &field.path));
    for key in BTreeSet::from_iter(changed.iter().map(|field| &field.object)) {
        let fields = changed.iter().filter(|field| field.object == *key).map(|field| field.path.clone()).collect();
        losses.extend(after.object(key).map(|it| ValuesLoss::SideEffect { object: it.identity.describe(), fields }));
    }
    losses.extend(progress.is_cut_short.then_some(ValuesLoss::CutShort(MAX_RENDERS)));
    losses
}
