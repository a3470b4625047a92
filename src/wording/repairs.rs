//! What a repair has changed: as a report, and as the annotation that stays on the object.

use super::images;
use super::occasion::Occasion;
use super::violations::shown;
use crate::decision::{Finding, Outcome, Report};
use crate::json::{Edit, Path};
use crate::model::pod::{REPAIR_ANNOTATION, REQUIRED_SCC_ANNOTATION};
use crate::model::rule::Rule;
use crate::model::sysctl::LOW_PORT_SYSCTL;
use crate::text::{Shown, list};
use crate::verdict::listed::Listed;
use crate::verdict::pods::{MadeRepair, PodMatter};
use crate::verdict::repairs::RemovedValue;
use crate::verdict::{Matter, Objection};

const REPAIRED_ANNOTATION: &str = "clusterfit/repaired";
const ARGO_CD_ANNOTATION: &str = "argocd.argoproj.io/tracking-id";
const RECORDED_REPAIRS: usize = 64;

pub(super) fn report(occasion: Occasion<'_>, outcome: Outcome, profile: &str, repair: MadeRepair) -> Report {
    let mut report = occasion.report(outcome, &format!("was repaired (profile {})", Shown(profile)), Vec::new());
    match repair {
        MadeRepair::Removed(values) => return removed(occasion, report, values),
        MadeRepair::UserNamespace(path) => {
            let problem = "is now false, so the pod keeps its IDs in a user namespace";
            report.findings.push(Finding::new(Rule::UserNamespace, path, problem));
        }
        MadeRepair::LowPort(path, port) => {
            let problem = format!("now sets {LOW_PORT_SYSCTL}, so that any user can listen on port {port}");
            report.findings.push(Finding::new(Rule::LowPort, path, problem));
        }
        MadeRepair::Moved { from, pin } => {
            (report.findings, report.unlisted) = (images::findings(&from), from.containers.unlisted);
            let how = pin.map(|path| format!(", by setting {path}")).unwrap_or_default();
            report.notes =
                vec![images::why_it_won(&from), format!("Profile {} is taken instead{how}.", Shown(profile))];
        }
    }
    report
}

fn removed(occasion: Occasion<'_>, mut report: Report, values: Listed<RemovedValue>) -> Report {
    report.unlisted = values.unlisted;
    for RemovedValue { rule, path, value } in values.items {
        let problem = format!("had {}, which is removed so that the cluster assigns its own", shown(&value));
        report.findings.push(Finding { found: Some(value), ..Finding::new(rule, path, problem) });
    }
    if occasion.request.object.metadata.annotations.get(ARGO_CD_ANNOTATION).is_some() {
        let pointers = list(report.repairs().iter().map(|edit| edit.path.pointer()));
        report = report.note(format!(
            "Argo CD shows this as drift until Git agrees, or ignoreDifferences has the jsonPointers {pointers}"
        ));
    }
    report.advice(format!(
        "annotate the pod with {REPAIR_ANNOTATION}: \"false\". Its refusal then names the ways to keep these IDs"
    ))
}

/// The annotation that tells people what was changed, if a pod was.
pub(super) fn record(objections: &[Objection]) -> Option<Edit> {
    let mut entries = Vec::new();
    for objection in objections {
        let Matter::Pod(PodMatter::Repaired { profile, repair }) = &objection.matter else { continue };
        match repair {
            MadeRepair::Removed(values) => {
                entries.extend(values.items.iter().map(|it| format!("removed {}={}", it.path, shown(&it.value))));
            }
            MadeRepair::UserNamespace(path) => entries.push(format!("set {path}=false")),
            MadeRepair::LowPort(_, port) => entries.push(format!("set {LOW_PORT_SYSCTL}={port}")),
            MadeRepair::Moved { pin, .. } => {
                entries.extend(pin.iter().map(|_| format!("pinned {REQUIRED_SCC_ANNOTATION}={}", Shown(profile))));
            }
        }
        if entries.len() > RECORDED_REPAIRS {
            entries.truncate(RECORDED_REPAIRS);
            entries.push("and more".to_owned());
            break;
        }
    }
    (!entries.is_empty()).then(|| Edit::set(Path::annotation(REPAIRED_ANNOTATION), entries.join("; ").as_str().into()))
}
