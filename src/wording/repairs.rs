//! What a repair has changed: as a report, and as the annotation that stays on the object.

use std::fmt::Display;

use super::images;
use super::occasion::Occasion;
use super::violations::shown;
use crate::decision::{Finding, MAX_FINDINGS, Outcome, Report};
use crate::json::{Change, Edit, Path};
use crate::model::pod::{REPAIR_ANNOTATION, REQUIRED_SCC_ANNOTATION};
use crate::model::repair_record::{Entry, REPAIRED_ANNOTATION, RepairRecord, Verb};
use crate::model::rule::Rule;
use crate::model::sysctl::LOW_PORT_SYSCTL;
use crate::text::{Shown, list};
use crate::verdict::listed::Listed;
use crate::verdict::pods::{MadeRepair, PodMatter};
use crate::verdict::repairs::{IdChange, RemovedValue};
use crate::verdict::{Matter, Objection};

const ARGO_CD_ANNOTATION: &str = "argocd.argoproj.io/tracking-id";

pub(super) fn report(occasion: Occasion<'_>, outcome: Outcome, profile: &str, repair: MadeRepair) -> Report {
    let mut report = occasion.report(outcome, &format!("was repaired (profile {})", Shown(profile)), Vec::new());
    match repair {
        MadeRepair::Removed { values, assigned, pin } => return removed(occasion, report, values, assigned, pin),
        MadeRepair::Assigned(changes) => report.findings.extend(changes.into_iter().map(written_out)),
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

fn written_out(IdChange { rule, path, new, .. }: IdChange) -> Finding {
    let problem =
        format!("is now {}, so that the pod keeps this ID whatever becomes of the policy", new.unwrap_or_default());
    Finding::new(rule, path, problem)
}

pub(super) fn kept(occasion: Occasion<'_>, outcome: Outcome, changes: Vec<IdChange>) -> Report {
    let id = |id: Option<i64>| id.map_or("unset".to_owned(), |id| id.to_string());
    let finding = |IdChange { rule, path, old, new }| {
        Finding::new(rule, path, format!("stays {} and does not become {}", id(new), id(old)))
    };
    let report = occasion.report(
        outcome,
        "keeps the IDs that its data was written under",
        changes.into_iter().map(finding).collect(),
    );
    report.advice(format!("change the owner of the data, then annotate the pod with {REPAIR_ANNOTATION}: \"false\""))
}

fn removed(
    occasion: Occasion<'_>,
    mut report: Report,
    values: Listed<RemovedValue>,
    mut assigned: Vec<IdChange>,
    pin: Option<Path>,
) -> Report {
    report.unlisted = values.unlisted;
    for RemovedValue { rule, path, value } in values.items {
        let fate = match assigned.iter().position(|change| change.path == path).and_then(|at| assigned.remove(at).new) {
            Some(id) => format!("replaced by the assigned {id}"),
            None => "removed so that the cluster assigns its own".to_owned(),
        };
        let problem = format!("had {}, which is {fate}", shown(&value));
        report.findings.push(Finding { found: Some(value), ..Finding::new(rule, path, problem) });
    }
    report.findings.extend(assigned.into_iter().filter(|_| report.unlisted == 0).map(written_out));
    let problem = "now names this profile, so that no later grant gives the pod its image's user";
    report.findings.extend(pin.map(|path| Finding::new(Rule::RequiredScc, path, problem)));
    if occasion.request.object.metadata.annotations.get(ARGO_CD_ANNOTATION).is_some() {
        let removals = report.repairs().iter().filter(|edit| edit.change == Change::Remove);
        let pointers = list(removals.map(|edit| edit.path.pointer()));
        report = report.note(format!(
            "Argo CD shows this as drift until Git agrees, or ignoreDifferences has the jsonPointers {pointers}"
        ));
    }
    report.advice(format!(
        "annotate the pod with {REPAIR_ANNOTATION}: \"false\". Its refusal then names the ways to keep these IDs"
    ))
}

/// The annotation that tells people what was changed, if a pod was.
pub(super) fn record(occasion: Occasion<'_>, objections: &[Objection]) -> Option<Edit> {
    let entry = |verb, subject: &dyn Display, value: &dyn Display| Entry {
        verb,
        subject: subject.to_string(),
        value: value.to_string(),
    };
    let written = |change: &IdChange| entry(Verb::Assigned, &change.path, &change.new.unwrap_or_default());
    let mut entries = Vec::new();
    for objection in objections {
        let Matter::Pod(PodMatter::Repaired { profile, repair }) = &objection.matter else { continue };
        let pinned = |_: &Path| entry(Verb::Pinned, &REQUIRED_SCC_ANNOTATION, &Shown(profile));
        match repair {
            MadeRepair::Removed { values, assigned, pin } => {
                entries.extend(values.items.iter().map(RemovedValue::entry));
                entries.extend(assigned.iter().take(MAX_FINDINGS).map(written).chain(pin.iter().map(pinned)));
            }
            MadeRepair::Assigned(changes) => entries.extend(changes.iter().map(written)),
            MadeRepair::UserNamespace(path) => entries.push(entry(Verb::Set, path, &false)),
            MadeRepair::LowPort(_, port) => entries.push(entry(Verb::Set, &LOW_PORT_SYSCTL, port)),
            MadeRepair::Moved { pin, .. } => entries.extend(pin.iter().map(pinned)),
        }
        if entries.len() > MAX_FINDINGS {
            break;
        }
    }
    let record = (!entries.is_empty())
        .then(|| RepairRecord(entries).after(RepairRecord::of(occasion.request.old_object.as_ref())))?;
    Some(Edit::set(Path::annotation(REPAIRED_ANNOTATION), record.text().as_str().into()))
}
