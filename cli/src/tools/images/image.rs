//! One image that has been read: its configuration and its files.

use std::io::{Read, Write};

use anyhow::{Context, Result};
use clusterfit_policy::ImageUser;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::accounts::Accounts;
use super::cache::Cache;
use super::capabilities::Capabilities;
use super::configuration::Configuration;
use super::layer::Layer;
use super::local::SavedImage;
use super::store::{Blob, Parts, Store};
use super::stream::Hasher;
use super::table::FileTable;

pub struct Image {
    pub files: FileTable,
    configuration: Configuration,
    parts: Parts,
    store: Box<dyn Store>,
}

impl Image {
    pub(super) fn read(store: Box<dyn Store>, label: &str, cache: &Cache, progress: &MultiProgress) -> Result<Self> {
        let parts = retried(&*store, || store.parts())?;
        let configuration = Configuration::of_linux_image(&parts.config)?;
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
        &self.configuration.config.user
    }

    pub fn user_for_kubelet(&self) -> ImageUser {
        ImageUser::parse(self.user())
    }

    pub fn entrypoint(&self) -> &[String] {
        &self.configuration.config.entrypoint
    }

    pub fn cmd(&self) -> &[String] {
        &self.configuration.config.cmd
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.configuration.config.env.iter().rev().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn working_folder(&self) -> Option<&str> {
        Some(self.configuration.config.working_dir.as_str()).filter(|path| !path.is_empty())
    }

    pub fn volumes(&self) -> Vec<&str> {
        self.configuration.config.volumes.iter().map(String::as_str).collect()
    }

    /// The ports of `EXPOSE`, from the lowest. A range counts by its first.
    pub fn ports(&self) -> Vec<i32> {
        let exposed = self.configuration.config.exposed_ports.iter();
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
    /// `variables`, each as `NAME=VALUE`, prevail over its own. `top` is a further layer, as a plain tar.
    pub fn write_copy(&self, tag: &str, variables: &[String], top: Option<&[u8]>, out: impl Write) -> Result<()> {
        let mut configuration = self.configuration.clone();
        let config = &mut configuration.config;
        config.labels.insert("clusterfit.copy".into(), tag.into());
        config.env.retain(|own| variables.iter().all(|new| new.split('=').next() != own.split('=').next()));
        config.env.extend_from_slice(variables);
        let top = top.map(|tar| (Hasher::of(tar).hex(), tar));
        configuration.rootfs.diff_ids.extend(top.iter().map(|(hash, _)| format!("sha256:{hash}")));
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
        if let Some((hash, mut tar)) = top {
            let name = format!("{hash}-top.tar");
            append(&name, tar.len() as u64, &mut tar)?;
            saved.layers.push(name);
        }
        let manifest = serde_json::to_vec(&[saved])?;
        append("manifest.json", manifest.len() as u64, &mut manifest.as_slice())?;
        Ok(archive.into_inner()?.flush()?)
    }
}

fn retried<T>(store: &dyn Store, attempt: impl Fn() -> Result<T>) -> Result<T> {
    let mut retries = 0;
    loop {
        let result = attempt();
        let Some(wait) = result.as_ref().err().and_then(|error| store.wait_before_retry(error, retries)) else {
            return result;
        };
        std::thread::sleep(wait);
        retries += 1;
    }
}

fn progress_bar(label: &str, size: u64) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:30} {bytes:>10} of {total_bytes:10} {wide_msg}")?;
    Ok(ProgressBar::new(size).with_style(style).with_message(label.to_owned()))
}
