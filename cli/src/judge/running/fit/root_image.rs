//! Root may write everywhere, so a root image's modes do not show what it needs. These signs do.

use std::collections::BTreeMap;

use super::launch::{Launch, Located};
use super::losses::{Extent, Loss};
use super::script::{Command, Script};
use crate::tools::images::{Access, Process, base_name};

/// Where a service keeps its state, in a folder of its own name.
const STATE_FOLDERS: [&str; 4] = ["/var/cache", "/var/lib", "/var/log", "/run"];

/// Where it does so if it lives in its working folder.
const WORK_FOLDERS: [&str; 6] = ["cache", "log", "logs", "temp", "tmp", "work"];

/// A line of the entry script that only root can run.
#[derive(Clone, Debug)]
pub struct RootStep {
    pub script: Option<String>,
    pub line: usize,
    pub command: String,
}

pub fn first_root_step(launch: &Launch<'_>, root: &Process) -> Option<RootStep> {
    let own = Command { line: 1, words: vec![(*launch.words.first()?).to_owned()], may_fail: false };
    let of_scripts = launch
        .unconditional_scripts(root)
        .into_iter()
        .flat_map(|script| script.commands().into_iter().map(move |command| (script.path.clone(), command)));
    let mut commands = [(None, own)].into_iter().chain(of_scripts);
    let (script, command) = commands.find(|(_, command)| command.needs_root() && !command.may_fail)?;
    Some(RootStep { script, line: command.line, command: command.name().to_owned() })
}

/// The folders for its programs' state. An image that has one is a service, which may write anywhere.
pub fn state_folders(launch: &Launch<'_>, root: &Process) -> Vec<Located> {
    let of_program = |id| {
        let program = launch.files.path(id);
        STATE_FOLDERS.map(|folder| launch.existing(&format!("{folder}/{}", base_name(&program))))
    };
    let at_work = WORK_FOLDERS.iter().filter(|_| launch.working_folder != "/").map(|folder| launch.existing(folder));
    launch
        .programs(root)
        .into_iter()
        .flat_map(of_program)
        .chain(at_work)
        .filter(|folder| matches!(folder, Located::At(_)))
        .collect()
}

/// What `after` may not do with the image's volumes, its working folder, its service's folders, and the paths
/// that its command and scripts name.
pub fn losses(root: &Process, after: &Process, launch: &Launch<'_>) -> Vec<Loss> {
    let files = launch.files;
    let named = launch.files_named(launch.words.iter().copied(), root);
    let commands: Vec<_> = launch.unconditional_scripts(root).iter().flat_map(Script::commands).collect();
    let mut losses = BTreeMap::new();
    let mut need = |located: Located, access: Access, extent: Extent, makes_folder: bool| {
        let Located::At(path) = located else { return };
        let is_lost = |process: &Process| !process.access_along(files, &path).contains(access);
        if !is_lost(after) || is_lost(root) {
            return;
        }
        if let Some(closed) = after.closed_folder(files, &path) {
            let loss =
                Loss { path: files.path(closed), file: Some(closed), access: Access::EXECUTE, extent: Extent::Whole };
            losses.insert(loss.path.clone(), loss);
        } else {
            let is_made = makes_folder && path.found().is_none();
            let (path, file) =
                if is_made { (files.real_path(&path), None) } else { (files.path(path.last), Some(path.last)) };
            losses.entry(path.clone()).or_insert(Loss { path, file, access, extent });
        }
    };

    // CRI-O gives a volume that does not exist to the process.
    for volume in launch.image.volumes() {
        need(launch.existing(volume), Access::WRITE, Extent::Whole, false);
    }
    // A working folder that holds the program is where it is installed, and seldom where it writes.
    let folder = files.find(launch.working_folder);
    let holds_program = named.iter().any(|id| files.ancestors(*id).any(|above| Some(above) == folder));
    if !holds_program && folder != files.find("/") {
        need(launch.follow(launch.working_folder), Access::WRITE, Extent::Itself, true);
    }
    state_folders(launch, root).into_iter().for_each(|folder| need(folder, Access::WRITE, Extent::Whole, false));
    for id in named.iter().filter(|id| !files.file(**id).is_program()) {
        need(launch.existing(&files.path(*id)), Access::READ, Extent::Itself, false);
    }
    for command in commands.iter().filter(|command| !command.may_fail) {
        let makes_folder = command.name() == "mkdir";
        for path in command.written_paths() {
            if !makes_folder || matches!(launch.existing(path), Located::Nowhere) {
                need(launch.follow(path), Access::WRITE, Extent::Itself, makes_folder);
            }
        }
    }
    losses.into_values().collect()
}
