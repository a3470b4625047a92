//! `fs-group`: the group that an SCC fills in may read every file of a Secret or a ConfigMap, whatever mode it is given.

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
    let mode = modes(volume).into_iter().find(|mode| mode & GROUP_MAY_READ == 0)?;
    let places = subject.written.mounts().filter(|mount| mount.name == volume.name).map(|mount| &mount.mount_path);
    let mut words = places.chain([&volume.name]).flat_map(|name| name.split(|letter: char| !letter.is_alphanumeric()));
    let is_key = volume.config_map.is_none() && words.any(|word| WORDS_FOR_A_KEY.contains(&word));
    let problem = format!(
        "gives {} the mode {mode:04o}, which the assigned fsGroup makes {:04o}",
        Shown(&volume.name),
        mode | 0o440
    );
    let finding = Finding::new(Rule::FsGroup, subject.pod_path().key("volumes").index(index), problem);
    (is_key || subject.was_root() == Some(true)).then_some((finding, is_key))
}

/// Those that are written for the files of a Secret or a ConfigMap.
fn modes(volume: &Volume) -> Vec<i32> {
    let mut sources = Vec::from_iter(volume.secret.iter().map(|it| (it.default_mode, &it.items)));
    sources.extend(volume.config_map.iter().map(|it| (it.default_mode, &it.items)));
    if let Some(projected) = &volume.projected {
        for source in projected.sources.iter().flatten() {
            let lists = source.secret.iter().map(|it| &it.items).chain(source.config_map.iter().map(|it| &it.items));
            sources.extend(lists.map(|items| (projected.default_mode, items)));
        }
    }
    let of_source = |(default, items): (Option<i32>, &Option<Vec<KeyToPath>>)| match items {
        Some(items) if !items.is_empty() => Vec::from_iter(items.iter().filter_map(|item| item.mode.or(default))),
        _ => Vec::from_iter(default),
    };
    sources.into_iter().flat_map(of_source).collect()
}
