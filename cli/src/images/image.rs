//! One image that has been read: its configuration and its files.

use std::io::{Read, Write};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clusterfit_policy::pods::ImageUser;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use oci_spec::image::{Config, ImageConfiguration, Os};
use rayon::prelude::*;

use super::accounts::Accounts;
use super::cache::Cache;
use super::capabilities::Capabilities;
use super::layer::Layer;
use super::local::SavedImage;
use super::store::{Blob, Parts, Store, parse};
use super::stream::Hasher;
use super::table::FileTable;

/// The waits before a second and a third attempt.
const RETRY_WAITS: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(1500)];

pub struct Image {
    pub files: FileTable,
    configuration: ImageConfiguration,
    parts: Parts,
    store: Box<dyn Store>,
}

impl Image {
    pub(super) fn read(store: Box<dyn Store>, label: &str, cache: &Cache, progress: &MultiProgress) -> Result<Self> {
        let parts = retried(&*store, || store.parts())?;
        let configuration: ImageConfiguration = parse(&parts.config, "configuration")?;
        ensure!(*configuration.os() == Os::Linux, "it is not an image for Linux");
        let read = |blob: &Blob| {
            let bar = progress.add(progress_bar(label, blob.size)?);
            let layer = retried(&*store, || {
                bar.reset();
                Layer::read(bar.wrap_read(store.open(&blob.name)?), blob.size, Some(&blob.digest))
            });
            bar.finish_and_clear();
            layer
        };
        let which = |index: usize| format!("layer {} of {}", index + 1, parts.layers.len());
        let layers = parts.layers.par_iter().map(|blob| cache.layer(blob.digest.value(), || read(blob)));
        let mut files = FileTable::default();
        for (index, layer) in layers.collect::<Vec<_>>().into_iter().enumerate() {
            layer.and_then(|layer| files.apply(layer)).with_context(|| which(index))?;
        }
        Ok(Self { files, configuration, parts, store })
    }

    fn config<'i, T>(&'i self, field: impl FnOnce(&'i Config) -> &'i Option<T>) -> Option<&'i T> {
        field(self.configuration.config().as_ref()?).as_ref()
    }

    /// The digest of the configuration, which podman and Docker show as the image's ID.
    pub fn id(&self) -> String {
        format!("sha256:{}", Hasher::of(&self.parts.config).hex())
    }

    /// The name that its archive gives it.
    pub fn own_name(&self) -> Option<&str> {
        self.parts.name.as_deref()
    }

    /// `USER`, as it is written.
    pub fn user(&self) -> &str {
        self.config(Config::user).map_or("", String::as_str)
    }

    pub fn user_for_kubelet(&self) -> ImageUser {
        ImageUser::parse(self.user())
    }

    pub fn entrypoint(&self) -> &[String] {
        self.config(Config::entrypoint).map_or(&[], Vec::as_slice)
    }

    pub fn cmd(&self) -> &[String] {
        self.config(Config::cmd).map_or(&[], Vec::as_slice)
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.config(Config::env)?.iter().rev().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn working_folder(&self) -> Option<&str> {
        self.config(Config::working_dir).map(String::as_str).filter(|path| !path.is_empty())
    }

    pub fn volumes(&self) -> Vec<&str> {
        let mut paths: Vec<&str> = self.config(Config::volumes).into_iter().flatten().map(String::as_str).collect();
        paths.sort_unstable();
        paths
    }

    /// The ports of `EXPOSE`, from the lowest. A range counts by its first.
    pub fn ports(&self) -> Vec<i32> {
        let exposed = self.config(Config::exposed_ports).into_iter().flatten();
        let mut ports: Vec<i32> = exposed.filter_map(|port| port.split(['/', '-']).next()?.parse().ok()).collect();
        ports.sort_unstable();
        ports.dedup();
        ports
    }

    pub fn accounts(&self) -> Accounts<'_> {
        Accounts(&self.files)
    }

    /// Every capability that some file carries.
    pub fn file_capabilities(&self) -> Capabilities {
        let carried = self.files.walk().filter_map(|id| self.files.file(id).capabilities);
        carried.fold(Capabilities::NONE, |all, carried| all | carried.permitted)
    }

    /// Writes a copy for `podman load` or `docker load`. It has no `VOLUME`s, which CRI-O does not mount, and a
    /// label that gives it an ID of its own, so that removing it never removes an image of the user's.
    /// `variables`, each as `NAME=VALUE`, prevail over its own.
    pub fn write_copy(&self, tag: &str, variables: &[String], out: impl Write) -> Result<()> {
        let mut configuration = self.configuration.clone();
        let mut config = configuration.config().clone().unwrap_or_default();
        config.set_volumes(None).labels_mut().get_or_insert_default().insert("clusterfit.copy".into(), tag.into());
        let mut environment = config.env().clone().unwrap_or_default();
        environment.retain(|own| variables.iter().all(|new| new.split('=').next() != own.split('=').next()));
        config.set_env(Some([&environment, variables].concat()));
        configuration.set_config(Some(config));
        let configuration = serde_json::to_vec(&configuration)?;

        let mut archive = tar::Builder::new(out);
        let mut append = |name: &str, size: u64, content: &mut dyn Read| {
            let mut header = tar::Header::new_gnu();
            header.set_size(size);
            header.set_mode(0o644);
            archive.append_data(&mut header, name, content.take(size))
        };
        let mut saved = SavedImage {
            config: format!("{}.json", Hasher::of(&configuration).hex()),
            repo_tags: Some(vec![tag.to_owned()]),
            layers: Vec::new(),
        };
        append(&saved.config, configuration.len() as u64, &mut configuration.as_slice())?;
        for blob in &self.parts.layers {
            let name = format!("{}.tar", blob.digest.value().digest());
            if !saved.layers.contains(&name) {
                append(&name, blob.size, &mut retried(&*self.store, || self.store.open(&blob.name))?)?;
            }
            saved.layers.push(name);
        }
        let manifest = serde_json::to_vec(&[saved])?;
        append("manifest.json", manifest.len() as u64, &mut manifest.as_slice())?;
        Ok(archive.into_inner()?.flush()?)
    }
}

fn retried<T>(store: &dyn Store, attempt: impl Fn() -> Result<T>) -> Result<T> {
    for wait in RETRY_WAITS {
        match attempt() {
            Err(error) if store.is_transient(&error) => std::thread::sleep(wait),
            result => return result,
        }
    }
    attempt()
}

fn progress_bar(label: &str, size: u64) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:30} {bytes:>10} of {total_bytes:10} {wide_msg}")?;
    Ok(ProgressBar::new(size).with_style(style).with_message(label.to_owned()))
}
