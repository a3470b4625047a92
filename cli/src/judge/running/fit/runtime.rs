//! What the runtime keeps from a container, whatever the modes of its image's files.

use std::collections::BTreeMap;

use super::launch::{Launch, Located};
use super::losses::{Extent, Loss};
use super::script::Script;
use crate::tools::images::{Access, Capabilities, FileId, Process};

const SET_UID: u32 = 0o4000;

fn unwritable(path: String, file: Option<FileId>) -> Loss {
    Loss { path, file, access: Access::WRITE, extent: Extent::Itself }
}

/// The folders of a read-only root in which the scripts write, and the image's `VOLUME`s, which CRI-O does not mount.
pub fn read_only_folders(launch: &Launch<'_>, process: &Process, mounts_volumes: bool) -> Vec<Loss> {
    let files = launch.files;
    let commands = Vec::from_iter(launch.unconditional_scripts(process).iter().flat_map(Script::commands));
    let volumes = launch.image.volumes();
    let is_in_volume = |path: &str| volumes.iter().any(|volume| std::path::Path::new(path).starts_with(volume));
    let mut folders = BTreeMap::new();
    for command in commands.iter().filter(|command| !command.may_fail) {
        let makes_folder = command.name() == "mkdir";
        for path in command.written_paths().into_iter().filter(|path| !is_in_volume(path)) {
            let Located::At(path) = launch.follow(path) else { continue };
            let Some(folder) = files.ancestors(path.last).find(|id| files.file(*id).is_folder()) else { continue };
            folders.extend(match (makes_folder, path.found()) {
                (true, Some(_)) => None,
                (true, None) if files.children(folder).next().is_some() => Some((files.real_path(&path), None)),
                _ => Some((files.path(folder), Some(folder))),
            });
        }
    }
    for volume in volumes.iter().filter(|_| !mounts_volumes) {
        if let Located::At(path) = launch.follow(volume) {
            folders.insert(files.real_path(&path), path.found());
        }
    }
    folders.into_iter().map(|(path, file)| unwritable(path, file)).collect()
}

/// CRI-O makes a `VOLUME` that the image lacks, but in a user namespace it belongs to nobody.
pub fn unmapped_volumes(launch: &Launch<'_>) -> Vec<Loss> {
    let is_missing = |volume: &&str| matches!(launch.existing(volume), Located::Nowhere);
    Vec::from_iter(launch.image.volumes().into_iter().filter(is_missing).map(|it| unwritable(it.to_owned(), None)))
}

/// A program that gives the process more only if it may escalate. `harmless` are capabilities that it can do without.
pub fn escalating_program(launch: &Launch<'_>, process: &Process, harmless: Capabilities) -> Option<FileId> {
    launch.programs_in(&launch.unconditional_scripts(process), process).into_iter().find(|id| {
        let file = launch.files.file(*id);
        let gained = file.capabilities.map_or(Capabilities::NONE, |carried| carried.permitted & process.capabilities);
        (file.mode & SET_UID != 0 && file.uid != process.uid)
            || (!(gained - harmless).is_empty() && launch.command(process) != Some(*id))
    })
}
