//! Brings images out of the engine's store to be read, and into it to be started.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow};

use super::container_engine::{ContainerEngine, Kind};
use crate::images::{Image, Location, Packaging};

/// Saves an image that the user has built or pulled.
pub fn saved(engine: &ContainerEngine, reference: &str) -> Result<Location> {
    let id = engine.text(["image", "inspect", "--format", "{{.Id}}", "--", reference]).map_err(|_| {
        anyhow!("{} has no such image; build or pull it, or pass --pull or --image", engine.program.name())
    })?;
    let (_, path) = tempfile::NamedTempFile::new_in(&engine.folder)?.keep()?;
    engine.text(["save".as_ref(), "--output".as_ref(), path.as_os_str(), id.as_ref()])?;
    Ok(Location { packaging: Packaging::DockerArchive, path, tag: None })
}

/// What is started is a copy of the very image that was read, so the user's own images stay as they are.
pub struct Copies<'e> {
    engine: &'e ContainerEngine,
    by_id: Mutex<HashMap<String, Result<String, String>>>,
}

impl<'e> Copies<'e> {
    pub fn new(engine: &'e ContainerEngine) -> Self {
        Self { engine, by_id: Mutex::default() }
    }

    /// The copy's name in the engine.
    pub fn of(&self, image: &Image) -> Result<String> {
        let load = || {
            let copy = self.engine.reserve(Kind::Image);
            let loaded = self.engine.feed(&["load", "--quiet"], |out| image.write_copy(&copy.name, out));
            loaded.map(|()| copy.until_closing()).map_err(|error| format!("its image could not be loaded: {error:#}"))
        };
        let mut by_id = self.by_id.lock().unwrap_or_else(PoisonError::into_inner);
        by_id.entry(image.id()).or_insert_with(load).clone().map_err(anyhow::Error::msg)
    }
}
