//! `clusterfit fix --format kustomize`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::flags::{Gate, Loaded};
use crate::cure::{Patched, component, drop_unwritable, overlay_in, overlay_to_patch};
use crate::judge::Applied;
use crate::model::{File, Judged};
use crate::read::{includer_of, user_of};
use crate::text::{Source, print, real_path, say, shown_path};
use crate::tools::write;
use crate::trace::judged_in_place;

/// Patches meet what a kustomization builds and not the files that it starts from, so `into` is always an input.
pub fn input(paths: &[PathBuf], into: Option<&Path>) -> Vec<PathBuf> {
    let Some(folder) = into else { return paths.to_vec() };
    let is_around = |path: &PathBuf| real_path(folder).starts_with(real_path(path));
    if paths.iter().any(is_around) {
        return [paths, &[folder.to_owned()]].concat();
    }
    say(format_args!("note: the patches are for all that {} builds", shown_path(folder)));
    vec![folder.to_owned()]
}

/// Prints the patches, or adds them to the kustomization in `into`. What they do not cover loses its repairs.
pub fn deliver(gate: &Gate, loaded: &Loaded, into: Option<&Path>, objects: &mut [Judged<'_>]) -> Result<()> {
    let sources = &loaded.installation.sources;
    let overlay = match into {
        Some(folder) => Some(overlay_in(sources, folder)?),
        None => overlay_to_patch(sources, objects)?,
    };
    let Some(overlay) = overlay else { return print(for_files(objects)?) };
    objects.iter_mut().filter(|object| !object.is_from(&overlay.file)).for_each(|other| other.repairs.clear());
    let is_needed = objects.iter().any(|object| !object.repairs.is_empty());
    match (is_needed.then(|| includer_of(overlay.kustomization(), &sources.overlays)).flatten(), into) {
        (Some(includer), Some(_)) => bail!(
            "{includer} builds on {}, and a patch there could break it or take the IDs from its data, so nothing was \
             changed. Patch each overlay that is installed",
            overlay.name
        ),
        (Some(_), None) => return print(as_component(objects)),
        (None, _) => {}
    }

    let patched = Patched::proven(overlay, objects, |built: File| {
        let patched = loaded.installation.with(Applied::Overlay { old: &overlay.file, built: built.clone() });
        let mut left = judged_in_place(&patched, &loaded.options)?;
        patched.ensure_complete()?;
        gate.accept(&mut left);
        drop_unwritable(&mut left);
        Ok(left.iter().all(|object| object.repairs.is_empty() || !object.is_from(&built)))
    })?;
    if into.is_some() { save(overlay.source(), &patched) } else { print(patched.entry()) }
}

/// A whole `patches` key is printed only where it can be meant for one kustomization alone.
fn for_files(objects: &[Judged<'_>]) -> Result<String> {
    let file = objects.iter().find_map(|object| object.manifest.source().path.as_deref());
    match file.and_then(user_of).filter(|user| includer_of(user, &[]).is_none()) {
        Some(kustomization) => Ok(Patched::unproven(&kustomization.source, objects)?.entry()),
        None => Ok(as_component(objects)),
    }
}

fn as_component(objects: &[Judged<'_>]) -> String {
    say("note: it is not known which kustomization the patches are for, so they come as a Component. Appended to a \
         kustomization it has no effect; to add to one, use --into");
    component(objects)
}

fn save(old: &Source, patched: &Patched) -> Result<()> {
    let name = &old.name;
    if patched.added == 0 {
        say(format_args!("{name} needs no new patch"));
        return Ok(());
    }
    write(&[(old, &patched.source)])?;
    if !patched.keeps_layout {
        say(format_args!("warning: {name} could not be edited in place, so it is written anew, below its comments"));
    }
    say(format_args!("added {} patch{} to {name}", patched.added, if patched.added == 1 { "" } else { "es" }));
    Ok(())
}
