//! A pod's volumes, with the owners and modes that the kubelet gives them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use k8s_openapi::api::core::v1::{DownwardAPIVolumeFile, KeyToPath, Volume, VolumeMount};

use super::environment::Environment;
use super::scratch::{Rights, Scratch, beginnings, relative};
use super::supplies::{Holder, PLACEHOLDER, Supplies, resource};
use crate::model::InPod;

const DEFAULT_MODE: i32 = 0o644;
const SET_GROUP: u32 = 0o2000;

/// A file of a ConfigMap, a Secret or the downward API.
struct Item {
    path: String,
    mode: Option<i32>,
    content: Vec<u8>,
}

struct Placed {
    /// Its folder in the scratch volume.
    top: String,
    rights: Rights,
    is_read_only: bool,
}

/// The volumes that have been made so far, by name. A later container sees what an earlier one wrote.
#[derive(Default)]
pub struct Volumes(BTreeMap<String, Placed>);

impl Volumes {
    /// The flags that mount a container's volumes.
    pub fn mount(
        &mut self,
        container: InPod<'_>,
        environment: &Environment,
        supplies: &Supplies<'_>,
        scratch: &mut Scratch<'_>,
    ) -> Result<Vec<String>> {
        let mut flags = Vec::new();
        for mount in container.mounts() {
            let top = format!("volume-{}", self.0.len());
            let placed = match self.0.entry(mount.name.clone()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(place(top, container, mount, supplies, scratch)?),
            };
            let expression = mount.sub_path_expr.as_deref().map(|expression| environment.expand(expression));
            let sub_path = relative(&expression.or(mount.sub_path.clone()).unwrap_or_default())?;
            if !sub_path.is_empty() {
                scratch.open_sub_path(&placed.top, &sub_path, placed.rights)?;
            }
            let is_read_only = placed.is_read_only || mount.read_only == Some(true);
            flags.push(scratch.mount(&format!("{}/{sub_path}", placed.top), &mount.mount_path, is_read_only)?);
        }
        Ok(flags)
    }
}

/// Whether it mounts anything but what the kubelet fills anew for each pod.
pub fn mounts_lasting_volume(container: InPod<'_>) -> bool {
    let is_passing = |it: &Volume| {
        let is_filled =
            it.config_map.is_some() || it.secret.is_some() || it.downward_api.is_some() || it.projected.is_some();
        is_filled || it.empty_dir.is_some()
    };
    container.mounts().any(|mount| !container.volumes().any(|it| it.name == mount.name && is_passing(it)))
}

fn place(
    top: String,
    container: InPod<'_>,
    mount: &VolumeMount,
    supplies: &Supplies<'_>,
    scratch: &mut Scratch<'_>,
) -> Result<Placed> {
    // A mount without a volume is a StatefulSet's claim.
    let volume = container.volumes().find(|volume| volume.name == mount.name).cloned().unwrap_or_default();
    let group = container.of_pod(|pod| u32::try_from(pod.fs_group?).ok()).filter(|_| volume.host_path.is_none());
    let projected = projected(&volume, supplies)?;
    let rights = match group {
        Some(gid) if volume.empty_dir.is_some() => Rights { uid: 0, gid, mode: SET_GROUP | 0o777 },
        Some(gid) => Rights { uid: 0, gid, mode: SET_GROUP | 0o775 },
        // Without fsGroup, the mode of a claim is up to its storage.
        None => Rights::of_root(0o777),
    };
    match volume.host_path.as_ref().and_then(|host| host.type_.as_deref()) {
        Some("File" | "FileOrCreate" | "Socket") => scratch.file(&top, Rights::of_root(0o666), Vec::new()),
        _ => scratch.folder(&top, rights),
    }
    let Some((items, default_mode)) = projected else { return Ok(Placed { top, rights, is_read_only: false }) };

    // Nothing can be made in a read-only volume once it is mounted, not even the place for another.
    let prefix = format!("{}/", mount.mount_path.trim_end_matches('/'));
    for inner in container.mounts().filter(|inner| inner.sub_path.is_none()) {
        let Some(path) = inner.mount_path.strip_prefix(&prefix).filter(|path| !path.is_empty()) else { continue };
        beginnings(&format!("{top}/{}", relative(path)?)).for_each(|folder| scratch.folder(folder, rights));
    }
    for Item { path, mode, content } in items {
        let path = format!("{top}/{}", relative(&path)?);
        let mode = mode.or(default_mode).unwrap_or(DEFAULT_MODE).cast_unsigned() & 0o777;
        beginnings(&path).for_each(|folder| scratch.folder(folder, rights));
        scratch.file(&path, Rights { mode: if group.is_some() { mode | 0o440 } else { mode }, ..rights }, content);
    }
    Ok(Placed { top, rights, is_read_only: true })
}

/// The files that the kubelet writes, and their default mode. None for a volume that starts empty.
fn projected(volume: &Volume, supplies: &Supplies<'_>) -> Result<Option<(Vec<Item>, Option<i32>)>> {
    let of = |holder, name: &str, optional, chosen: &Option<Vec<KeyToPath>>| -> Result<Vec<Item>> {
        let data = supplies.data(holder, name, optional)?.unwrap_or_default();
        let item =
            |it: &KeyToPath| Some(Item { path: it.path.clone(), mode: it.mode, content: data.get(&it.key)?.clone() });
        Ok(match chosen.as_deref().unwrap_or_default() {
            [] => {
                data.iter().map(|(key, value)| Item { path: key.clone(), mode: None, content: value.clone() }).collect()
            }
            chosen => chosen.iter().filter_map(item).collect(),
        })
    };
    let downward = |files: &Option<Vec<DownwardAPIVolumeFile>>| {
        let item = |file: &DownwardAPIVolumeFile| {
            let text = file.field_ref.as_ref().map(|it| supplies.field(it));
            let text = text.or(file.resource_field_ref.as_ref().map(resource)).unwrap_or_default();
            Item { path: file.path.clone(), mode: file.mode, content: text.into() }
        };
        Vec::from_iter(files.iter().flatten().map(item))
    };
    if let Some(it) = &volume.config_map {
        return Ok(Some((of(Holder::ConfigMap, &it.name, it.optional, &it.items)?, it.default_mode)));
    }
    if let Some(it) = &volume.secret {
        let name = it.secret_name.as_deref().unwrap_or_default();
        return Ok(Some((of(Holder::Secret, name, it.optional, &it.items)?, it.default_mode)));
    }
    if let Some(it) = &volume.downward_api {
        return Ok(Some((downward(&it.items), it.default_mode)));
    }
    let Some(projection) = &volume.projected else { return Ok(None) };
    let mut items = Vec::new();
    for source in projection.sources.iter().flatten() {
        if let Some(it) = &source.config_map {
            items.extend(of(Holder::ConfigMap, &it.name, it.optional, &it.items)?);
        }
        if let Some(it) = &source.secret {
            items.extend(of(Holder::Secret, &it.name, it.optional, &it.items)?);
        }
        items.extend(source.downward_api.iter().flat_map(|it| downward(&it.items)));
        let token = source.service_account_token.iter();
        items.extend(token.map(|it| Item { path: it.path.clone(), mode: None, content: PLACEHOLDER.into() }));
    }
    Ok(Some((items, projection.default_mode)))
}
