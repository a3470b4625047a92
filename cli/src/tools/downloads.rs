//! What `--fetch` has brought. It stays in the user's cache, and nothing is downloaded without that flag.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use regex::Regex;
use sha2::{Digest, Sha256};

use super::cache_folder::cache_folder;
use super::memo::Memo;
use crate::text::pattern;
use crate::text::secrets::Secrets;

/// How long a branch or a range of versions is taken to stand for the same thing.
const FRESH_FOR: Duration = Duration::from_secs(3600);

static FIXED_VERSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(v?\d+\.\d+\.\d+([-+][\w.+-]*)?|(sha256:)?[0-9a-f]{40,64})$"));

pub struct Wanted<'w> {
    /// For people, such as `the chart redis`.
    pub name: String,
    pub address: &'w str,
    pub version: Option<&'w str>,
}

pub struct Downloads {
    is_allowed: bool,
    /// By their folder in the cache, so that each is tried once.
    tried: Memo<PathBuf, Result<PathBuf, String>>,
    missed: Mutex<BTreeSet<String>>,
}

impl Downloads {
    pub fn new(is_allowed: bool) -> Self {
        Self { is_allowed, tried: Memo::default(), missed: Mutex::default() }
    }

    /// The folder that `download` has filled, now or earlier.
    pub fn get(&self, wanted: &Wanted<'_>, download: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let Wanted { name, address, version } = wanted;
        let digest = Sha256::digest(format!("{name}\n{address}\n{version:?}"));
        let cache = cache_folder("downloads").context("there is no cache folder; set CLUSTERFIT_CACHE_DIR")?;
        let folder = cache.join(String::from_iter(digest.iter().map(|byte| format!("{byte:02x}"))));
        let age = folder.metadata().and_then(|it| it.modified()).map(|made| made.elapsed().unwrap_or_default());
        if age.is_ok_and(|age| age < FRESH_FOR || version.is_some_and(|it| FIXED_VERSION.is_match(it))) {
            return Ok(folder);
        }
        let name = Secrets::default().hide(&version.map_or(name.clone(), |version| format!("{name} {version}")));
        if !self.is_allowed {
            self.missed.lock().unwrap_or_else(PoisonError::into_inner).insert(name.clone());
            bail!("{name} is not in this repository. Pass --fetch to download it");
        }
        let fill = || {
            let new = tempfile::tempdir_in(&cache).context("cannot write to the cache")?;
            download(new.path())?;
            drop(std::fs::remove_dir_all(&folder));
            // Another run may have been faster.
            std::fs::rename(new.path(), &folder).or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
            anyhow::Ok(folder.clone())
        };
        let once = || fill().map_err(|cause| format!("{name} could not be downloaded: {cause:#}"));
        self.tried.get(folder.clone(), once).map_err(|problem| anyhow!(problem))
    }

    /// The names of what was needed, and would have been downloaded.
    pub fn missed(&self) -> BTreeSet<String> {
        self.missed.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
