//! Brings images out of the tool's store to be read, and into it to be started.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow};

use crate::tools::images::{Image, Location, Packaging};
use crate::tools::{ContainerTool, Kind, Made};

/// Saves an image that the user has built or pulled.
pub fn saved(tool: &ContainerTool, reference: &str) -> Result<Location> {
    let id = tool.text(["image", "inspect", "--format", "{{.Id}}", "--", reference]).map_err(|_| {
        anyhow!("{} has no such image; build or pull it, or pass --pull or --image", tool.program.name())
    })?;
    let (_, path) = tool.folder.create()?;
    tool.text(["save".as_ref(), "--output".as_ref(), path.as_os_str(), id.as_ref()])?;
    Ok(Location { packaging: Packaging::DockerArchive, path, tag: None })
}

/// An image's ID, and the variables that are added to it.
type Key = (String, Vec<String>);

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
    pub fn of(&self, image: &Image, variables: Vec<String>) -> Result<String> {
        let load = |(_, variables): &Key| {
            let copy = self.tool.reserve(Kind::Image);
            let loaded = self.tool.feed(&["load", "--quiet"], |out| image.write_copy(&copy.name, variables, out));
            loaded.map(|()| copy).map_err(|error| format!("its image could not be loaded: {error:#}"))
        };
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let copy = loaded.entry((image.id(), variables)).or_insert_with_key(load);
        copy.as_ref().map(|copy| copy.name.clone()).map_err(|reason| anyhow!("{reason}"))
    }
}
