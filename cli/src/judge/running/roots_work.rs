//! What a manifest asks for that only root can use, in a container that gets an assigned UID or group.

use clusterfit_policy::text::{Shown, list};
use clusterfit_policy::{Finding, Outcome, Rule};
use k8s_openapi::api::core::v1::{KeyToPath, Volume};

use super::review::Review;
use super::subject::Subject;
use crate::model::{FIRST_UNPRIVILEGED_PORT, Report};
use crate::tools::images::Capabilities;

const GROUP_MAY_READ: i32 = 0o040;
/// SSH and several databases refuse a key that its group may read.
const SIGNS_OF_A_KEY: [&str; 3] = ["ssh", "key", "pgpass"];

pub(super) fn check(review: &Review<'_>) -> Vec<Report> {
    let of_subject = |subject: &Subject<'_>| {
        let report = |predicate, findings: Vec<Finding>, is_sure: bool| {
            let (report, cure) = (review.report(Outcome::Warned, predicate, findings)?, subject.keeping_by_grant(0));
            let is_due = is_sure && subject.was_root() == Some(true) && !cure.edits.is_empty();
            Some(report.cure(if is_due { review.prover.as_repair(cure) } else { cure }))
        };
        let modes = changed_modes(subject);
        let has_key = modes.iter().any(|(_, is_key)| *is_key);
        let modes = report(
            "may not accept a file that it mounts",
            modes.into_iter().map(|(finding, _)| finding).collect(),
            has_key,
        );
        let modes = modes.map(|report| report.advice("have the container copy the file, and give the copy its mode"));
        [report("asks for what an assigned UID cannot use", unusable(subject), true), modes]
    };
    review.subjects.iter().filter(|subject| subject.was_root() != Some(false)).flat_map(of_subject).flatten().collect()
}

fn unusable(subject: &Subject<'_>) -> Vec<Finding> {
    let (written, mut findings) = (subject.written, Vec::new());
    if !subject.is_uid_assigned() {
        return findings;
    }
    let added = written.added_capabilities() - Capabilities::NET_BIND_SERVICE;
    if !added.is_empty() {
        let problem = format!("has {}, which gives a process that is not root nothing", list(added.names()));
        findings.push(Finding::new(
            Rule::Capabilities,
            subject.path.clone().keys(&["securityContext", "capabilities", "add"]),
            problem,
        ));
    }
    // Most programs that use the node are made to run without root, so these count only for an image that is root.
    if subject.was_root() == Some(true) {
        for (index, _) in mounted(subject).filter(|(_, volume)| volume.host_path.is_some()) {
            findings.push(Finding::new(
                Rule::Volumes,
                subject.pod_path().key("volumes").index(index),
                "is a path of the node, which may be open only to root",
            ));
        }
        let mut ports = written.container.ports.iter().flatten().filter(|_| written.pod.host_network == Some(true));
        if ports.any(|port| port.container_port < FIRST_UNPRIVILEGED_PORT) {
            findings.push(Finding::new(
                Rule::HostAccess,
                subject.pod_path().key("hostNetwork"),
                "is true, and on the node only root may bind a low port",
            ));
        }
    }
    findings
}

/// Each with whether it seems to be that of a key.
fn changed_modes(subject: &Subject<'_>) -> Vec<(Finding, bool)> {
    let finding = |(index, volume): (usize, &Volume)| {
        let mode = modes(volume).into_iter().find(|mode| mode & GROUP_MAY_READ == 0)?;
        let places = subject.written.mounts().filter(|mount| mount.name == volume.name).map(|mount| &mount.mount_path);
        let is_key = places.chain([&volume.name]).any(|name| SIGNS_OF_A_KEY.iter().any(|sign| name.contains(sign)));
        let problem = format!(
            "gives {} the mode {mode:04o}, which the assigned fsGroup makes {:04o}",
            Shown(&volume.name),
            mode | 0o440
        );
        let finding = Finding::new(Rule::FsGroup, subject.pod_path().key("volumes").index(index), problem);
        (is_key || subject.was_root() == Some(true)).then_some((finding, is_key))
    };
    mounted(subject).filter(|_| subject.gets_fs_group()).filter_map(finding).collect()
}

fn mounted<'s>(subject: &'s Subject<'_>) -> impl Iterator<Item = (usize, &'s Volume)> {
    subject
        .written
        .volumes()
        .enumerate()
        .filter(|(_, volume)| subject.written.mounts().any(|it| it.name == volume.name))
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
