//! `fs-group`: the group that an SCC fills in may read every file of a Secret or a ConfigMap, whatever mode it is given.

use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule};
use k8s_openapi::api::core::v1::{KeyToPath, Volume};

use super::review::Review;
use super::roots_work::keeping_root;
use super::subject::Subject;
use crate::model::Report;

const GROUP_MAY_READ: i32 = 0o040;
/// SSH and several databases refuse a key that its group may read.
const WORDS_FOR_A_KEY: [&str; 6] = ["ssh", "key", "keys", "keyfile", "sshkey", "pgpass"];

pub(super) fn check(review: &Review<'_>) -> Vec<Report> {
    let of_subject = |subject: &Subject<'_>| {
        let (findings, are_keys): (Vec<_>, Vec<_>) =
            subject.mounted_volumes().filter_map(|it| changed_mode(subject, it)).unzip();
        let report = review.report(Outcome::Warned, "may not accept a file that it mounts", findings)?;
        let keeping = keeping_root(review, subject, are_keys.contains(&true));
        Some(report.cure(keeping).advice("have the container copy the file, and give the copy its mode"))
    };
    // Only root could read such a file before.
    review
        .subjects
        .iter()
        .filter(|it| it.was_root() != Some(false) && it.gets_fs_group())
        .filter_map(of_subject)
        .collect()
}

/// With whether it seems to be that of a key.
fn changed_mode(subject: &Subject<'_>, (index, volume): (usize, &Volume)) -> Option<(Finding, bool)> {
    let field = subject.pod_path().key("volumes").index(index);
    let (_, mode) = written_modes(volume, &field).into_iter().find(|(_, mode)| mode & GROUP_MAY_READ == 0)?;
    let places = subject.written.mounts().filter(|mount| mount.name == volume.name).map(|mount| &mount.mount_path);
    let mut words = places.chain([&volume.name]).flat_map(|name| name.split(|letter: char| !letter.is_alphanumeric()));
    let is_key = volume.config_map.is_none() && words.any(|word| WORDS_FOR_A_KEY.contains(&word));
    let problem = format!(
        "gives {} the mode {mode:04o}, which the assigned fsGroup makes {:04o}",
        Shown(&volume.name),
        mode | 0o440
    );
    let finding = Finding::new(Rule::FsGroup, field, problem);
    (is_key || subject.was_root() == Some(true)).then_some((finding, is_key))
}

/// Those of the files of a Secret or a ConfigMap, each with its field. The volume is at `field`.
pub fn written_modes(volume: &Volume, field: &Path) -> Vec<(Path, i32)> {
    let of_source = |default: (Path, Option<i32>), source: Path, items: &Option<Vec<KeyToPath>>| {
        let default = default.1.map(|mode| (default.0.key("defaultMode"), mode));
        let own = |(index, item): (usize, &KeyToPath)| {
            item.mode.map(|mode| (source.clone().key("items").index(index).key("mode"), mode)).or(default.clone())
        };
        match items {
            Some(items) if !items.is_empty() => Vec::from_iter(items.iter().enumerate().filter_map(own)),
            _ => Vec::from_iter(default),
        }
    };
    let at = |key| field.clone().key(key);
    let mut modes = Vec::new();
    modes.extend(
        volume.secret.iter().flat_map(|it| of_source((at("secret"), it.default_mode), at("secret"), &it.items)),
    );
    let config_map = volume.config_map.iter();
    modes.extend(config_map.flat_map(|it| of_source((at("configMap"), it.default_mode), at("configMap"), &it.items)));
    if let Some(projected) = &volume.projected {
        for (index, source) in projected.sources.iter().flatten().enumerate() {
            let secret = source.secret.iter().map(|it| ("secret", &it.items));
            for (key, items) in secret.chain(source.config_map.iter().map(|it| ("configMap", &it.items))) {
                let source = at("projected").key("sources").index(index).key(key);
                modes.extend(of_source((at("projected"), projected.default_mode), source, items));
            }
        }
    }
    modes.sort();
    modes.dedup();
    modes
}
