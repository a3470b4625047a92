//! Reads from a container's log what it was denied, and where that is.

use std::cmp::Reverse;
use std::path::{Component, Path, PathBuf};

use super::launch::{Launch, Located};
use super::losses::{Extent, Loss, SHARED_FOLDERS, is_shared_folder};
use crate::model::InPod;
use crate::text::denials;
use crate::tools::images::{Access, FileTable, Image, Process};

/// Nothing depends on what an image has in these, so an empty volume may hide it.
const PASSING_FOLDERS: [&str; 5] = ["/run", "/tmp", "/var/cache", "/var/log", "/var/tmp"];
/// Images tend to keep their program in a folder of such a name.
const PROGRAM_FOLDERS: [&str; 5] = ["app", "bin", "code", "html", "src"];

/// Where an empty volume lets a container write.
pub struct Folder {
    pub path: String,
    /// The image has not been read, and nothing else shows that the folder is empty.
    pub may_hide_files: bool,
}

pub fn is_passing(path: impl AsRef<Path>) -> bool {
    PASSING_FOLDERS.iter().any(|folder| path.as_ref().starts_with(folder))
}

/// With the image's links followed, or else the one that nearly every image has.
fn real(path: &str, image: Option<&Image>) -> PathBuf {
    if let Some(real) = image.and_then(|image| Some(image.files.real_path(&image.files.resolve(path)?))) {
        return real.into();
    }
    let mut real = PathBuf::from("/");
    for component in Path::new(path).components() {
        match component {
            Component::ParentDir => drop(real.pop()),
            Component::Normal(name) if name == "run" && real == Path::new("/var") => real = "/run".into(),
            component => real.push(component),
        }
    }
    real
}

/// The position of the innermost of these mount paths that holds the path.
pub fn mount_at<'m>(path: &str, mounts: impl Iterator<Item = &'m str>, image: Option<&Image>) -> Option<usize> {
    let path = real(path, image);
    let holding = mounts.map(|mount| real(mount, image)).enumerate().filter(|(_, place)| path.starts_with(place));
    holding.max_by_key(|(index, place)| (place.components().count(), Reverse(*index))).map(|(index, _)| index)
}

/// For a path of the image that this line has failed to write. None if a volume would hide what is needed.
pub fn folder_to_mount(line: &str, path: &str, container: InPod<'_>, image: Option<&Image>) -> Option<Folder> {
    let path = real(path, image);
    let parent = path.parent()?;
    let found = |folder: &Path| image.and_then(|image| Some((&image.files, image.files.find(folder.to_str()?)?)));
    let is_shared = |folder: &Path| SHARED_FOLDERS.split(' ').any(|shared| folder == Path::new(shared));
    let is_needed = |folder: &Path| match (image, found(folder)) {
        _ if is_passing(folder) => false,
        _ if is_shared(folder) || denials::is_the_kernels(&folder.to_string_lossy()) => true,
        (_, Some((files, top))) => !files.walk_from(top).all(|id| files.file(id).is_folder()),
        (Some(_), None) => false,
        (None, None) => {
            let mut named = container.container.command.iter().flatten().chain(&container.container.working_dir);
            PROGRAM_FOLDERS.iter().any(|name| folder.ends_with(name))
                || named.any(|it| Path::new(it).starts_with(folder))
        }
    };
    let is_new = denials::makes_a_folder(line);
    let folder = match ["/tmp", "/var/tmp"].map(Path::new).into_iter().find(|folder| path.starts_with(folder)) {
        Some(temporary) => temporary,
        None if found(&path).is_some_and(|(files, id)| files.file(id).is_folder()) => &path,
        // A program that makes one folder for its cache goes on to the next beside it.
        None if is_new && (is_shared(parent) || !is_passing(parent)) => &path,
        None if is_needed(parent) && path.extension().is_none() && !denials::opens_a_file(line) => &path,
        None => parent,
    };
    let name =
        folder.to_str().filter(|name| name.starts_with('/') && name.contains(|c: char| c.is_ascii_alphanumeric()))?;
    let may_hide_files = image.is_none() && !is_new && !is_passing(folder);
    (!is_needed(folder)).then(|| Folder { path: name.to_owned(), may_hide_files })
}

/// The places in the image that the line names, and that the process may not use.
pub fn losses(line: &str, launch: &Launch<'_>, process: &Process) -> Vec<Loss> {
    let makes_folder = denials::makes_a_folder(line);
    denials::paths(line).filter_map(|(_, path)| loss_at(path, makes_folder, launch, process)).collect()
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
