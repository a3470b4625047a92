//! `low-port`: a port below 1024 needs root with `NET_BIND_SERVICE`, or the sysctl that lowers the bound.

use clusterfit_policy::json::Path;
use clusterfit_policy::model::sysctl::LOW_PORT_SYSCTL;
use clusterfit_policy::settings::Platform;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule};

use super::review::Review;
use super::subject::Subject;
use crate::model::{FIRST_UNPRIVILEGED_PORT, Report};
use crate::tools::images::Capabilities;

pub(super) fn check(review: &Review<'_>) -> Option<Report> {
    // Elsewhere the runtime is unknown, and Docker and containerd 2 open every port. A repair must not count on that.
    let gets_a_uid =
        |subject: &Subject<'_>| subject.written.run_as_user().is_none() && subject.repaired.run_as_user().is_some();
    if review.platform != Platform::OpenShift
        && !review.prover.prover.repairs.follows_hardening
        && !review.subjects.iter().any(gets_a_uid)
    {
        return None;
    }
    let (ports, findings): (Vec<i32>, Vec<Finding>) = review.subjects.iter().flat_map(closed_ports).unzip();
    let mut report = review.report(Outcome::Warned, "may not be able to listen on its port", findings)?;
    let adds_capability =
        |subject: &Subject<'_>| subject.written.added_capabilities().contains(Capabilities::NET_BIND_SERVICE);
    if review.subjects.iter().any(adds_capability) {
        report = report.note("NET_BIND_SERVICE helps a process that is not root only if its program file carries it.");
    }
    report = report.advice("listen on a port from 1024 up; a Service can still offer the low one");

    let (first, lowest) = (review.subjects.first()?, ports.into_iter().min()?);
    if first.written.pod.host_network == Some(true) {
        return Some(report.note(format!("Kubernetes forbids the sysctl {LOW_PORT_SYSCTL} beside hostNetwork.")));
    }
    let opening = first.opening_ports_from(lowest);
    let opening = if review.is_refused() { Some(opening) } else { review.prover.proven(opening) };
    report.cures.splice(..0, opening.map(|cure| review.prover.as_repair(cure)));
    Some(report)
}

fn closed_ports(subject: &Subject<'_>) -> Vec<(i32, Finding)> {
    let Some(obstacle) = obstacle(subject) else { return Vec::new() };
    let first_open = subject.repaired.unprivileged_port_start().unwrap_or(FIRST_UNPRIVILEGED_PORT);
    let finding = |(port, path, start): (i32, Path, String)| {
        let problem = format!("{start} {port}, and {obstacle} cannot bind a port below {first_open} on OpenShift");
        (port, Finding::new(Rule::LowPort, path, problem))
    };
    ports(subject).into_iter().filter(|(port, ..)| (1..first_open).contains(port)).map(finding).collect()
}

/// Each port with its place and the start of a sentence about it. The image's count only for a container that
/// declares none and runs the image's own command.
fn ports(subject: &Subject<'_>) -> Vec<(i32, Path, String)> {
    let container = subject.written.container;
    let declared = container.ports.as_deref().unwrap_or_default();
    match &subject.image {
        Some(image) if declared.is_empty() && container.command.is_none() && container.args.is_none() => {
            let clause = format!("is {}, which exposes port", Shown(subject.written.image()));
            image.ports().into_iter().map(|port| (port, subject.path.clone().key("image"), clause.clone())).collect()
        }
        _ => {
            let path = |index| subject.path.clone().key("ports").index(index).key("containerPort");
            declared
                .iter()
                .enumerate()
                .map(|(index, port)| (port.container_port, path(index), "is".to_owned()))
                .collect()
        }
    }
}

/// Who cannot bind a low port. None if the process can, or if that depends on an image that was not read.
fn obstacle(subject: &Subject<'_>) -> Option<&'static str> {
    if subject.fit.as_ref().is_some_and(|fit| fit.can_bind_low_ports) {
        return None;
    }
    let running = subject.running();
    let uid = subject.fit.as_ref().map(|fit| fit.after.uid.into()).or(running.run_as_user());
    if uid.map_or(running.must_not_be_root(), |uid| uid != 0) {
        return Some("a process that is not root");
    }
    let has_capability = running.capabilities(Platform::OpenShift).contains(Capabilities::NET_BIND_SERVICE);
    (!has_capability).then_some("a process without NET_BIND_SERVICE")
}
