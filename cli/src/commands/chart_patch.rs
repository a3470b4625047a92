//! `clusterfit fix --format patch`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clusterfit_policy::settings::Platform;
use similar::TextDiff;

use super::exit::Exit;
use super::flags::{Common, Loaded};
use crate::cure::Foreign;
use crate::cure::templates::patch_chart;
use crate::cure::values::Criteria;
use crate::judge::Installation;
use crate::read::Reach;
use crate::text::{Drafts, Source, print, real_path, say};
use crate::tools::write;
use crate::trace::{by_chart, judged_in_place, trace, without_repeats};

const FIRST_INSTALL: &str = "note: on OpenShift these pods now get assigned IDs, also in an upgrade. Try that with \
                             `clusterfit try`, and tell the users who have data under the old ones";

pub fn run(common: &Common, Loaded { installation, options }: &Loaded, writes: bool) -> Result<Exit> {
    ensure!(
        options.platform == Platform::OpenShift,
        "--format patch adapts a chart to OpenShift, and to no other platform"
    );
    installation.ensure_complete()?;
    let (sources, gate) = (&installation.sources, &common.gate);
    let mut objects = judged_in_place(installation, options)?;
    gate.accept_in_own_files(sources, &mut objects);
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for (chart, own) in by_chart(sources, &mut objects) {
        let is_named = |folder: &&PathBuf| common.paths.iter().any(|path| folder.starts_with(real_path(path)));
        if let Some(folder) = chart.prepared.own_folder.as_ref().filter(is_named) {
            by_folder
                .entry(folder)
                .or_default()
                .push((chart, Criteria::of(chart, &own, installation, options, gate.failing())));
        }
    }
    ensure!(!by_folder.is_empty(), "--format patch needs the folder of a chart that has workloads");
    let mut patches = by_folder.values().map(|releases| patch_chart(releases)).collect::<Result<Vec<_>>>()?;
    let is_any = patches.iter().any(|files| !files.is_empty());
    patches.retain(|files| !writes || may_edit(files, &common.paths));
    let files = patches.concat();

    let drafts = Drafts::of(files.iter().map(|(_, new)| new));
    let patched = Installation::of(common.gather(&common.paths, options, &drafts, Reach::Tested)?);
    let mut left = patched.judge(options)?;
    patched.ensure_complete()?;
    without_repeats(&patched.sources, &mut left);
    trace(&patched.sources, &mut left);
    if writes {
        write(&Vec::from_iter(files.iter().map(|(old, new)| (&**old, new))))?;
    }
    for (old, new) in &files {
        let name = old.name.trim_start_matches("./");
        if writes {
            say(format_args!("patched: {name}"));
        } else {
            print(
                TextDiff::from_lines(&old.text, &new.text)
                    .unified_diff()
                    .header(&format!("a/{name}"), &format!("b/{name}"))
                    .to_string(),
            )?;
        }
    }
    if !is_any {
        say("no template writes an ID that can be left out on OpenShift");
    } else if !files.is_empty() {
        say("without OpenShift the result renders as before, byte for byte");
        say(FIRST_INSTALL);
    }
    Ok(gate.report_leftovers(&mut left, "not cured by the patch"))
}

/// A chart's patch is proven as a whole, so it is written whole or not at all.
fn may_edit(files: &[(Arc<Source>, Source)], named: &[PathBuf]) -> bool {
    let foreign = files.iter().find_map(|(old, _)| Some((&old.name, Foreign::of_source(old, named)?.reason())));
    if let Some((name, reason)) = foreign {
        say(format_args!(
            "note: {name} and its chart are left as they are, because {reason}. Without --write you get the diff."
        ));
    }
    foreign.is_none()
}
