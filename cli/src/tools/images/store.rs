//! A place that holds an image, and the way from an index to the parts of one image.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use oci_spec::image::{Arch, Descriptor, Digest, ImageIndex, ImageManifest, Os};
use serde::de::DeserializeOwned;

use super::layer::LayerDigest;
use super::limits::{DOCUMENT_BYTES, LAYERS, MIB};
use super::stream::Hasher;

/// An index may list further indexes.
const INDEX_DEPTH: usize = 4;

pub struct Blob {
    /// How its store finds it: by digest, or by its path in an archive.
    pub name: String,
    pub digest: LayerDigest,
    pub size: u64,
}

/// One image for one platform.
pub struct Parts {
    /// The name that an archive gives it.
    pub name: Option<String>,
    pub config: Vec<u8>,
    pub layers: Vec<Blob>,
}

pub trait Store: Send + Sync {
    fn parts(&self) -> Result<Parts>;

    fn open(&self, name: &str) -> Result<Box<dyn Read + '_>>;

    fn manifest(&self, digest: &Digest) -> Result<Vec<u8>> {
        document(self.open(digest.as_ref())?)
    }

    /// None if reading again cannot get past this error, or has been tried often enough.
    fn wait_before_retry(&self, _: &anyhow::Error, _retries: usize) -> Option<Duration> {
        None
    }
}

pub fn document(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(DOCUMENT_BYTES + 1).read_to_end(&mut bytes)?;
    let limit = DOCUMENT_BYTES / MIB;
    ensure!(bytes.len() as u64 <= DOCUMENT_BYTES, "a manifest or configuration is past the limit of {limit} MiB");
    Ok(bytes)
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8], what: &str) -> Result<T> {
    serde_json::from_slice(bytes).with_context(|| format!("its {what} is not valid"))
}

pub fn check_layer_count(count: usize) -> Result<()> {
    ensure!(count <= LAYERS, "it is past the limit of {LAYERS} layers");
    Ok(())
}

pub fn verified_manifest(store: &dyn Store, digest: &Digest) -> Result<Vec<u8>> {
    let bytes = store.manifest(digest)?;
    Hasher::of(&bytes).verify(digest).context("its manifest is damaged")?;
    Ok(bytes)
}

/// `top` is a manifest, or an index that leads to one.
pub fn parts_of(store: &dyn Store, mut top: Vec<u8>) -> Result<Parts> {
    for _ in 0..INDEX_DEPTH {
        if let Ok(index) = serde_json::from_slice::<ImageIndex>(&top) {
            top = verified_manifest(store, for_linux(index.manifests())?.digest())?;
            continue;
        }
        let manifest: ImageManifest = parse(&top, "manifest")?;
        check_layer_count(manifest.layers().len())?;
        let digest = manifest.config().digest();
        let config = document(store.open(digest.as_ref())?)?;
        Hasher::of(&config).verify(digest).context("its configuration is damaged")?;
        let blob = |layer: &Descriptor| Blob {
            name: layer.digest().to_string(),
            digest: LayerDigest::OfBlob(layer.digest().clone()),
            size: layer.size(),
        };
        return Ok(Parts { name: None, config, layers: manifest.layers().iter().map(blob).collect() });
    }
    bail!("its indexes are nested past the limit of {INDEX_DEPTH} levels")
}

/// Most nodes are amd64, and an image's owners and modes seldom differ between its architectures.
pub fn for_linux<'d>(listed: impl IntoIterator<Item = &'d Descriptor>) -> Result<&'d Descriptor> {
    let rank = |entry: &Descriptor| match entry.platform().as_ref().filter(|platform| *platform.os() != Os::from("")) {
        Some(platform) if *platform.os() != Os::Linux => None,
        Some(platform) => Some(if *platform.architecture() == Arch::Amd64 { 0 } else { 1 }),
        None => Some(2),
    };
    let usable = listed.into_iter().filter(|entry| rank(entry).is_some());
    usable.min_by_key(|entry| rank(entry)).context("its index lists no image for Linux")
}
