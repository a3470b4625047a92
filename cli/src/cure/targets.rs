//! Which part of the input each form of `fix` can answer for.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use clusterfit_policy::text::list;

use crate::model::{File, Judged, Role, Verdict};
use crate::read::charts::Chart;
use crate::read::{Overlay, Sources};
use crate::text::{real_path, shown_path};

/// The chart that `fix --format values` answers for.
pub fn only_chart(sources: &Sources) -> Result<&Chart> {
    match &sources.charts[..] {
        [chart] => Ok(chart),
        [] => bail!("--format values needs a chart: a folder with a Chart.yaml, a .tgz or an oci:// reference"),
        charts => bail!(
            "--format values answers for one chart, so name one of these: {}",
            list(charts.iter().map(|chart| &chart.name))
        ),
    }
}

/// Withdraws the repairs of what a tool has rendered, which has no text to edit. Where charts are all that is installed,
/// their user is told the way, and `fix --write` changes all files or none.
pub fn ensure_writable(sources: &Sources, objects: &mut [Judged<'_>]) -> Result<()> {
    let is_repository = sources.input.manifests().any(|manifest| manifest.following.is_some());
    // What only draws a warning must not keep the other files from being repaired.
    let fails = |chart: &&Chart| {
        chart.installer().is_none()
            && objects
                .iter()
                .any(|it| it.verdict == Verdict::Repairable && !it.repairs.is_empty() && it.is_from(chart.file()))
    };
    if let Some(Chart { name, .. }) = sources.charts.iter().filter(|_| !is_repository).find(fails) {
        let path = shlex::try_quote(name)?;
        bail!(
            "--write cannot edit what Helm renders from {name}, so nothing was changed. \
             Run `clusterfit fix --format values {path}` for the values that repair it, or --format patch to edit the chart"
        );
    }
    let rendered = sources.input.files.iter().filter(|file| matches!(file.role, Role::Rendered(_)));
    let rendered = HashSet::<_>::from_iter(rendered.map(|file| file.source.id));
    objects.iter_mut().filter(|it| rendered.contains(&it.manifest.source().id)).for_each(|it| it.repairs.clear());
    Ok(())
}

/// The overlay in this folder, which has been named.
pub fn overlay_in<'s>(sources: &'s Sources, folder: &Path) -> Result<&'s Overlay> {
    ensure_built(sources)?;
    let overlay = sources.overlays.iter().find(|overlay| overlay.kustomization().real_folder == real_path(folder));
    overlay.ok_or_else(|| anyhow!("the file in {} is not a kustomization", shown_path(folder)))
}

/// The overlay that patches are for, if the repairs are not all in other files. One for an overlay may fail in another.
pub fn overlay_to_patch<'s>(sources: &'s Sources, objects: &[Judged<'_>]) -> Result<Option<&'s Overlay>> {
    let failing = Vec::from_iter(sources.overlays.iter().filter(|overlay| needs_repair(&overlay.file, objects)));
    let names = list(failing.iter().map(|overlay| &overlay.name));
    ensure!(failing.len() <= 1, "patches are for one kustomization, so name one of these: {names}");
    let is_all_repaired = objects.iter().all(|object| object.repairs.is_empty());
    Ok(failing.first().copied().or(sources.overlays.first().filter(|_| is_all_repaired)))
}

/// For what gets applied or has to be proven. The files of an overlay are not what it builds.
pub fn ensure_built(sources: &Sources) -> Result<()> {
    let unbuilt = sources.input.files.iter().filter(|file| file.role == Role::Unbuilt);
    match unbuilt.flat_map(|file| &file.manifests).find_map(|it| Some((it, it.remarks.first()?))) {
        Some((overlay, remark)) => bail!("{}: {}", overlay.source().name, remark.message),
        None => Ok(()),
    }
}

fn needs_repair(file: &File, objects: &[Judged<'_>]) -> bool {
    objects.iter().any(|object| !object.repairs.is_empty() && object.is_from(file))
}
