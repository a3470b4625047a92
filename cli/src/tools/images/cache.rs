//! The layers that have been read, kept on disk by digest. It may be deleted at any time.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use oci_spec::image::Digest;
use tempfile::NamedTempFile;

use super::layer::Layer;
use super::stream::Hasher;
use crate::tools::cache_folder::cache_folder;
use crate::tools::interrupt::uninterrupted;

/// The name changes whenever what is kept of a layer does.
const FOLDER: &str = "layers-3";
const CHECKSUM_BYTES: usize = 64;

#[derive(Default)]
pub struct Cache {
    /// With a lock for each layer, two images that share one download it once.
    locks: Mutex<HashMap<Digest, Arc<Mutex<()>>>>,
}

impl Cache {
    /// An entry that is damaged is read again, and one that cannot be written is done without.
    pub fn layer(&self, digest: &Digest, read: impl FnOnce() -> Result<Layer>) -> Result<Layer> {
        let lock = self.locks.lock().unwrap_or_else(PoisonError::into_inner).entry(digest.clone()).or_default().clone();
        let _reading = lock.lock();
        let Some(path) = path_of(digest) else { return read() };
        if let Some(layer) = stored(&path) {
            return Ok(layer);
        }
        read().inspect(|layer| drop(write(&path, layer)))
    }
}

fn path_of(digest: &Digest) -> Option<PathBuf> {
    Some(cache_folder(FOLDER)?.join(format!("{}-{}", digest.algorithm(), digest.digest())))
}

/// An entry is the layer, and then its checksum.
fn stored(path: &Path) -> Option<Layer> {
    let mut bytes = std::fs::read(path).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(CHECKSUM_BYTES)?);
    (Hasher::of(&bytes).hex().as_bytes() == checksum).then_some(Layer(bytes))
}

fn write(path: &Path, Layer(bytes): &Layer) -> Result<()> {
    let folder = path.parent().context("the cache has no folder")?;
    uninterrupted(|| {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.write_all(Hasher::of(bytes).hex().as_bytes())?;
        file.persist(path)?;
        Ok(())
    })
}
