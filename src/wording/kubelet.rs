//! Why a node will not start a pod.

use super::occasion::Occasion;
use crate::decision::{Finding, Outcome, Report};
use crate::json::{Path, Value};
use crate::model::image::ImageUser;
use crate::model::rule::Rule;
use crate::model::sysctl::Reach;
use crate::text::Shown;
use crate::verdict::listed::Listed;
use crate::verdict::pods::KubeletFault;

pub(super) fn report(occasion: Occasion<'_>, outcome: Outcome, faults: Listed<(Path, KubeletFault)>) -> Report {
    let predicate = if outcome == Outcome::Refused { "will not start on any node" } else { "may not start" };
    let mut steps = Vec::from_iter(faults.items.iter().map(|(_, fault)| cure(fault)));
    steps.dedup();
    let mut report = occasion.report(outcome, predicate, faults.items.into_iter().map(finding).collect());
    report.unlisted = faults.unlisted;
    report.advice(steps.join("; and "))
}

fn finding((path, fault): (Path, KubeletFault)) -> Finding {
    let (found, problem) = match fault {
        KubeletFault::RootUnderNonRoot { container } => (
            Value::Int(0),
            format!("is 0 while runAsNonRoot is true, which the kubelet refuses (container {})", Shown(&container)),
        ),
        KubeletFault::ImageUnderNonRoot { image, user } => {
            let runs_as = match user {
                ImageUser::Uid(_) => "which runs as root".to_owned(),
                ImageUser::Name(name) => format!("whose user {} is a name that cannot be verified", Shown(&name)),
            };
            let problem = format!(
                "is {}, {runs_as}; runAsNonRoot is true and nothing assigns a UID in this namespace",
                Shown(&image)
            );
            (Value::Text(image), problem)
        }
        KubeletFault::NodeSysctl(name, reach) => {
            let beside = match reach {
                Reach::Network => " beside hostNetwork",
                Reach::Ipc => " beside hostIPC",
                Reach::WholeNode => "",
            };
            let problem =
                format!("is {}, which{beside} would change the whole node, so no SCC can allow it", Shown(&name));
            (Value::Text(name), problem)
        }
        KubeletFault::UnsafeSysctl(name) => {
            let problem =
                format!("is {}, which is unsafe, so only a node whose kubelet allows it starts the pod", Shown(&name));
            (Value::Text(name), problem)
        }
        KubeletFault::UnmappedIds { profile } => (
            Value::Bool(false),
            format!("is false, but {} assigns IDs above 65535, which a user namespace does not map", Shown(&profile)),
        ),
    };
    Finding { found: Some(found), ..Finding::new(Rule::WontStart, path, problem) }
}

fn cure(fault: &KubeletFault) -> &'static str {
    match fault {
        KubeletFault::RootUnderNonRoot { .. } => "give that container another UID, or set runAsNonRoot: false on it",
        KubeletFault::ImageUnderNonRoot { .. } => {
            "give the container a numeric UID other than 0, as runAsUser or as the image's USER"
        }
        KubeletFault::NodeSysctl(..) => "remove the sysctl, and have a cluster admin set it on the nodes",
        KubeletFault::UnsafeSysctl(_) => "have a cluster admin add the sysctl to the kubelet's allowedUnsafeSysctls",
        KubeletFault::UnmappedIds { .. } => "set runAsUser to a UID from 1000 to 65534, or remove hostUsers",
    }
}
