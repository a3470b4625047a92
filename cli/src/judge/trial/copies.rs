//! Brings images out of the tool's store to be read, and into it to be started.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow};
use clusterfit_policy::settings::Platform;

use super::scratch::Rights;
use crate::tools::images::{FileTable, Image, Location, Packaging};
use crate::tools::{ContainerTool, Kind, Made, Program};

/// Saves an image that the user has built or pulled.
pub fn saved(tool: &ContainerTool, reference: &str) -> Result<Location> {
    let id = tool.text(["image", "inspect", "--format", "{{.Id}}", "--", reference]).map_err(|_| {
        anyhow!("{} has no such image; build or pull it, or pass --pull or --image", tool.program.name())
    })?;
    let (mut file, path) = tool.folder.create()?;
    match tool.program {
        Program::Podman => drop(tool.text(["save".as_ref(), "--output".as_ref(), path.as_os_str(), id.as_ref()])?),
        // Its snap does not see our temporary folder.
        Program::Docker => drop(std::io::copy(&mut tool.stdout(["save", &id])?, &mut file)?),
    }
    Ok(Location { packaging: Packaging::DockerArchive, path, tag: None })
}

/// An image's ID, and the variables and the layer that are added to it.
type Key = (String, Vec<String>, Option<Vec<u8>>);

/// What is started is a copy of the very image that was read, so the user's own images stay as they are.
pub struct Copies<'e> {
    tool: &'e ContainerTool,
    loaded: Mutex<HashMap<Key, Result<Made, String>>>,
}

impl<'e> Copies<'e> {
    pub fn new(tool: &'e ContainerTool) -> Self {
        Self { tool, loaded: Mutex::default() }
    }

    /// The name in the tool of a copy that also has these variables, each as `NAME=VALUE`.
    pub fn of(&self, image: &Image, platform: Platform, variables: Vec<String>) -> Result<String> {
        let load = |(_, variables, top): &Key| {
            let copy = self.tool.reserve(Kind::Image);
            let loaded = self
                .tool
                .feed(&["load", "--quiet"], |out| image.write_copy(&copy.name, variables, top.as_deref(), out));
            loaded.map(|()| copy).map_err(|error| format!("its image could not be loaded: {error:#}"))
        };
        let key = (image.id(), variables, unlisted_folders(&image.files, platform)?);
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let copy = loaded.entry(key).or_insert_with_key(load);
        copy.as_ref().map(|copy| copy.name.clone()).map_err(|reason| anyhow!("{reason}"))
    }
}

/// A layer that lists the folders on which the runtimes disagree, so that every engine shows them as this platform does.
fn unlisted_folders(files: &FileTable, platform: Platform) -> Result<Option<Vec<u8>>> {
    let disputed = files.walk().filter(|id| files.file(*id) != files.file_under_containerd(*id));
    let folders = disputed.flat_map(|id| files.ancestors(id)).filter(|id| *id != FileTable::ROOT);
    let folders = BTreeMap::from_iter(folders.map(|id| (files.path(id), id)));
    let mut layer = tar::Builder::new(Vec::new());
    for (path, id) in &folders {
        let file = if platform == Platform::OpenShift { files.file(*id) } else { files.file_under_containerd(*id) };
        layer.append_data(&mut Rights::of(file).header(None), &path[1..], std::io::empty())?;
    }
    Ok(Some(layer.into_inner()?).filter(|_| !folders.is_empty()))
}
