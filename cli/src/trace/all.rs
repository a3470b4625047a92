//! Leads each finding in rendered output back to the user's own files.

use anyhow::Result;
use rayon::prelude::*;

use super::chart::trace_chart;
use super::overlay;
use crate::judge::Installation;
use crate::model::{Judged, Options};
use crate::read::Sources;
use crate::read::charts::Chart;

pub fn trace(sources: &Sources, objects: &mut [Judged<'_>]) {
    trace_overlays(sources, objects);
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
    for object in objects {
        if let Some((_, own)) = charts.iter_mut().find(|(chart, _)| object.is_from(chart.file())) {
            own.push(object);
        }
    }
    charts.retain(|(_, own)| !own.is_empty());
    charts
}

fn trace_overlays(sources: &Sources, objects: &mut [Judged<'_>]) {
    for overlay in &sources.overlays {
        let own = objects.iter_mut().filter(|object| object.is_from(&overlay.file));
        overlay::trace(overlay, &mut Vec::from_iter(own));
    }
}
