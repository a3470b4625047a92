//! The layers that have been read, kept on disk by digest. It may be deleted at any time.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use oci_spec::image::Digest;
use tempfile::NamedTempFile;

use super::layer::Layer;

/// The name changes whenever what is kept of a layer does.
const FOLDER: &str = "layers-1";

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
        if let Some(layer) = std::fs::read_to_string(&path).ok().and_then(|text| serde_json::from_str(&text).ok()) {
            return Ok(layer);
        }
        read().inspect(|layer| drop(write(&path, layer)))
    }
}

fn path_of(digest: &Digest) -> Option<PathBuf> {
    let chosen = std::env::var_os("CLUSTERFIT_CACHE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from);
    let root = chosen.or_else(|| Some(dirs::cache_dir()?.join("clusterfit")))?;
    Some(root.join(FOLDER).join(format!("{}-{}.json", digest.algorithm(), digest.digest())))
}

fn write(path: &Path, layer: &Layer) -> Result<()> {
    let folder = path.parent().context("the cache has no folder")?;
    std::fs::create_dir_all(folder)?;
    let file = NamedTempFile::new_in(folder)?;
    let mut out = BufWriter::new(file.as_file());
    serde_json::to_writer(&mut out, layer)?;
    out.flush()?;
    drop(out);
    file.persist(path)?;
    Ok(())
}
