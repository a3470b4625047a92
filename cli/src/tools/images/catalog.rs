//! The images that the flags allow to be read. Each is read once, however often it is asked for.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use clusterfit_policy::text::{Shown, clip, is_invisible};
use indicatif::MultiProgress;
use rayon::prelude::*;

use super::cache::Cache;
use super::image::Image;
use super::local::Local;
use super::location::{Location, spelled_out};
use super::store::Store;

/// Downloads wait more than they compute, so their number does not follow the processor's.
const PARALLEL_READS: usize = 6;
const REASON_BYTES: usize = 600;

/// An image, or why it stays unknown.
pub type Reading = Result<Arc<Image>, String>;

/// Saves an image out of a container engine's own store.
pub type Saver = Box<dyn Fn(&str) -> Result<Location> + Send + Sync>;

#[derive(Default)]
pub struct Images {
    /// Whether registries may be asked.
    pub pull: bool,
    /// For the images that have no other source.
    pub saver: Option<Saver>,
    /// By spelled-out name, with the name as it was given.
    local: BTreeMap<String, (String, Location)>,
    readings: Mutex<BTreeMap<String, Reading>>,
    cache: Cache,
}

impl Images {
    pub fn add(&mut self, reference: &str, location: Location) -> Result<()> {
        let earlier = self.local.insert(spelled_out(reference), (reference.to_owned(), location.clone()));
        ensure!(earlier.is_none_or(|(_, other)| other == location), "--image names {} twice", Shown(reference));
        Ok(())
    }

    pub fn has_sources(&self) -> bool {
        self.pull || self.saver.is_some() || !self.local.is_empty()
    }

    /// Reads those that have a source and have not been read, several at a time.
    pub fn read_all<'r>(&self, references: impl IntoIterator<Item = &'r str>) -> Result<()> {
        let names = references.into_iter().filter(|name| !name.is_empty()).map(|given| (self.key(given), given));
        let mut wanted: BTreeMap<String, &str> = names.collect();
        wanted.retain(|name, _| self.pull || self.saver.is_some() || self.local.contains_key(name));
        wanted.retain(|name, _| !self.readings().contains_key(name));
        if wanted.is_empty() {
            return Ok(());
        }
        let progress = MultiProgress::new();
        let read = |(name, given): (String, &str)| {
            let image = self.store(&name, given).and_then(|store| {
                let label = Shown(&name).to_string();
                Image::read(store, &label, &self.cache, &progress)
            });
            self.readings().insert(name, image.map(Arc::new).map_err(|error| reason(&error)));
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(PARALLEL_READS).build()?;
        pool.install(|| wanted.into_par_iter().for_each(read));
        Ok(())
    }

    /// None if the image has no source, or has not been asked for with [`Self::read_all`].
    pub fn reading(&self, reference: &str) -> Option<Reading> {
        self.has_sources().then(|| self.readings().get(&self.key(reference)).cloned())?
    }

    pub fn image(&self, reference: &str) -> Option<Arc<Image>> {
        self.reading(reference)?.ok()
    }

    /// A sentence for each `--image` that nothing has asked for, which is most likely misspelt.
    pub fn unused(&self) -> Vec<String> {
        let unused = self.local.iter().filter(|(name, _)| !self.readings().contains_key(*name));
        unused.map(|(_, (given, _))| format!("--image names {}, which no container uses", Shown(given))).collect()
    }

    /// Only `--image` takes `nginx` for `docker.io/library/nginx`. A registry or an engine may find it elsewhere.
    fn key(&self, reference: &str) -> String {
        Some(spelled_out(reference))
            .filter(|name| self.local.contains_key(name))
            .unwrap_or_else(|| reference.to_owned())
    }

    fn readings(&self) -> MutexGuard<'_, BTreeMap<String, Reading>> {
        self.readings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn store(&self, name: &str, given: &str) -> Result<Box<dyn Store>> {
        if let Some(save) = self.saver.as_ref().filter(|_| !self.pull && !self.local.contains_key(name)) {
            return Ok(Box::new(Local::new(&save(given)?, given)?));
        }
        match self.local.get(name) {
            Some((given, location)) => Ok(Box::new(Local::new(location, given)?)),
            #[cfg(feature = "network")]
            None => Ok(Box::new(super::registry::Registry::new(name)?)),
            #[cfg(not(feature = "network"))]
            None => anyhow::bail!("this build of clusterfit cannot reach registries; give the image with --image"),
        }
    }
}

/// On one line, since a registry or a layer may have written part of it.
fn reason(error: &anyhow::Error) -> String {
    clip(&format!("{error:#}").replace(is_invisible, " "), REASON_BYTES)
}
