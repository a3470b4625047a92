//! Reads from a failed container's log what it was denied.

use crate::judge::running::fit::{Extent, Launch, Located, Loss, is_shared_folder};
use crate::text::secrets::HIDDEN;
use crate::tools::images::{Access, FileTable, Process};

const SIGNS_OF_A_NEW_FOLDER: [&str; 3] = ["mkdir", "create dir", "creating dir"];

/// The places in the image that the line names, and that the process may not use.
pub fn losses(line: &str, launch: &Launch<'_>, process: &Process) -> Vec<Loss> {
    let words = line.split(|c: char| c.is_whitespace() || "\"'`‘’(),:;=".contains(c));
    let paths = words.filter(|word| word.starts_with('/') && !word.contains(HIDDEN));
    let makes_folder = SIGNS_OF_A_NEW_FOLDER.iter().any(|sign| line.to_lowercase().contains(sign));
    paths.filter_map(|path| loss_at(path.trim_end_matches('.'), makes_folder, launch, process)).collect()
}

pub fn loss_at(path: &str, makes_folder: bool, launch: &Launch<'_>, process: &Process) -> Option<Loss> {
    let files = launch.files;
    let Located::At(path) = launch.follow(path) else { return None };
    let may = |id, access| process.access_to(files, id).contains(access);
    let closed = process.closed_folder(files, &path);
    let (id, file) = (closed.unwrap_or(path.last), files.file(path.last));
    // A shell puts the name of its script before each message.
    if closed.is_none() && (may(id, Access::READ | Access::WRITE) || file.is_program() && may(id, Access::READ)) {
        return None;
    }
    let is_shared = is_shared_folder(files, id);
    let (access, extent) = (Access::WRITE, if is_shared { Extent::Itself } else { Extent::Whole });
    if is_shared && closed.is_none() && (path.missing.len() > 1 || makes_folder && path.found().is_none()) {
        let above = if id == FileTable::ROOT { String::new() } else { files.path(id) };
        return Some(Loss { path: format!("{above}/{}", path.missing[0]), file: None, access, extent });
    }
    (id != FileTable::ROOT).then(|| Loss { path: files.path(id), file: Some(id), access, extent })
}
