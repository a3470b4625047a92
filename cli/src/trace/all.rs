//! Leads each finding in rendered output back to the user's own files.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use rayon::prelude::*;

use super::chart::trace_chart;
use super::overlay;
use crate::judge::Installation;
use crate::model::{Judged, Options};
use crate::read::Sources;
use crate::read::charts::{Chart, Purpose};

pub fn trace(sources: &Sources, objects: &mut [Judged<'_>]) {
    trace_overlays(sources, objects);
    trace_charts(sources, objects);
}

/// What is left to trace of objects that were [`judged_in_place`].
pub fn trace_charts(sources: &Sources, objects: &mut [Judged<'_>]) {
    by_chart(sources, objects).into_par_iter().for_each(|(chart, mut objects)| trace_chart(chart, &mut objects));
}

/// The objects, with the findings of overlays in the files that exceptions name. Charts would take too long.
pub fn judged_in_place<'i>(installation: &'i Installation, options: &'i Options) -> Result<Vec<Judged<'i>>> {
    let mut objects = installation.judge(options)?;
    trace_overlays(&installation.sources, &mut objects);
    Ok(objects)
}

/// Each chart that has objects among these.
pub fn by_chart<'s, 'o, 'm>(
    sources: &'s Sources,
    objects: &'o mut [Judged<'m>],
) -> Vec<(&'s Chart, Vec<&'o mut Judged<'m>>)> {
    let mut charts = Vec::from_iter(sources.charts.iter().map(|chart| (chart, Vec::new())));
    let positions =
        HashMap::<_, _>::from_iter(sources.charts.iter().enumerate().map(|(at, it)| (it.file().source.id, at)));
    for object in objects {
        if let Some(position) = positions.get(&object.manifest.source().id) {
            charts[*position].1.push(object);
        }
    }
    charts.retain(|(_, own)| !own.is_empty());
    charts
}

/// Takes out what a chart's test values give with the same findings as its defaults, or as earlier test values.
pub fn without_repeats(sources: &Sources, objects: &mut Vec<Judged<'_>>) {
    let charts = HashMap::<_, _>::from_iter(sources.charts.iter().map(|chart| (chart.file().source.id, chart)));
    let mut seen = BTreeSet::new();
    objects.retain(|object| {
        let Some(chart) = charts.get(&object.manifest.source().id) else { return true };
        let findings = object.reports.iter().flat_map(|report| &report.findings);
        let findings = Vec::from_iter(findings.map(|found| (found.rule.id(), found.path.clone())));
        seen.insert((&chart.name, chart.rendering.key_of(object.manifest), findings))
            || !matches!(chart.release.purpose, Purpose::Test(_))
    });
}

fn trace_overlays(sources: &Sources, objects: &mut [Judged<'_>]) {
    let mut own = HashMap::<_, _>::from_iter(sources.overlays.iter().map(|it| (it.file.source.id, (it, Vec::new()))));
    for object in objects {
        if let Some((_, own)) = own.get_mut(&object.manifest.source().id) {
            own.push(object);
        }
    }
    own.into_par_iter()
        .filter(|(_, (_, own))| !own.is_empty())
        .for_each(|(_, (it, mut own))| overlay::trace(it, &mut own));
}
