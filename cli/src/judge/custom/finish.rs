//! Leads what was found in a stand-in back to the fields of the real resource.

use std::collections::{BTreeMap, BTreeSet};

use clusterfit_policy::json::{Edit, Path};
use clusterfit_policy::{self as engine, Finding, Outcome, Rule};

use super::draft::lead_back;
use super::reading::{CHECK_THE_PODS, not_judged};
use super::stand_in::is_in_pod;
use crate::model::{Admission, Cure, Judged, Origin, Proof, Report, Verdict};
use crate::text::tree::last_name;

type Origins = BTreeMap<Path, Origin>;

const GUESS_NOTE: &str = "clusterfit does not know this kind, and recognised these fields by their shape. Its operator \
                          may change them, or run the pods as a service account that may use another SCC.";

/// Runs once every check has added its reports.
pub(crate) fn finish(judged: &mut Judged<'_>) {
    let Some(mut assembly) = judged.assembly.take() else { return };
    if assembly.is_guess {
        soften(judged);
    }
    let origins = std::mem::take(&mut assembly.origins);
    judged.repairs = real_edits(&origins, &judged.repairs);
    // Several pods may share the field that is at fault. It is said again only where it takes another grant.
    let mut seen = BTreeSet::new();
    judged.reports.retain_mut(|report| {
        lead_report_back(&origins, report);
        let grants = BTreeSet::from_iter(report.cures.iter().flat_map(Cure::grants).cloned());
        let key = |finding: &Finding| (finding.rule, finding.path.clone(), finding.problem.clone(), grants.clone());
        report.findings.retain(|finding| seen.insert(key(finding)));
        !report.findings.is_empty()
    });
    judged.assembly = Some(assembly);
}

/// The edits as they are made in the resource, each once.
pub(crate) fn real_edits(origins: &Origins, edits: &[Edit]) -> Vec<Edit> {
    let real = |edit: &Edit| Edit { path: real_path(origins, &edit.path), change: edit.change.clone() };
    let mut seen = BTreeSet::new();
    edits.iter().map(real).filter(|edit| seen.insert(edit.path.clone())).collect()
}

fn real_path(origins: &Origins, path: &Path) -> Path {
    lead_back(origins, path).map_or_else(|| path.clone(), |origin| origin.path)
}

/// What rests on a guess is a warning, and is never repaired.
fn soften(judged: &mut Judged<'_>) {
    let has_unnamed_account = judged.pods.iter().any(|pod| pod.service_account() == "default");
    let is_about_pods = |report: &&mut Report| report.findings.iter().any(|finding| is_in_pod(&finding.path));
    for report in judged.reports.iter_mut().filter(is_about_pods) {
        if report.outcome == Outcome::Refused {
            report.outcome = Outcome::Warned;
            report.headline = format!("{} may get no pods", judged.manifest.identity.describe());
            judged.choice = None;
        }
        report.notes.push(GUESS_NOTE.to_owned());
        // The operator probably makes an account of its own, and a grant to `default` would reach other pods.
        if has_unnamed_account {
            report.cures.retain(|cure| cure.grants().is_empty());
        }
    }
    judged.repairs.retain(|edit| !is_in_pod(&edit.path));
    if judged.reports.iter().all(|report| report.outcome != Outcome::Refused) {
        judged.verdict = Verdict::Admitted;
    }
    let is_doubted = judged.reports.iter().flat_map(|report| &report.findings).any(|it| it.rule == Rule::NotJudged);
    if !is_doubted && !judged.pods.iter().any(|pod| matches!(pod.admission, Admission::Refused)) {
        let problem = "what it shows of its pods would pass, but its operator is unknown and may add IDs of its own";
        judged.reports.push(not_judged(&judged.manifest.identity, Path::default(), problem, CHECK_THE_PODS));
    }
}

fn lead_report_back(origins: &Origins, report: &mut Report) {
    let mut defaults = BTreeSet::new();
    for finding in &mut report.findings {
        if let Some(origin) = lead_back(origins, &finding.path) {
            defaults.extend(origin.operator_default);
            finding.path = origin.path;
        }
    }

    // Few operators have a field for a user namespace.
    if !origins.keys().any(|path| last_name(path) == "hostUsers") {
        report.cures.retain(|cure| !matches!(cure.of_admission(), Some(engine::Cure::UserNamespace { .. })));
    }
    for cure in &mut report.cures {
        // The engine has judged its own cures on the stand-in, but the operator may have no such field, or a default for it.
        if cure.of_admission().is_some_and(|cure| !cure.edits().is_empty()) {
            cure.proof = Proof::None;
        }
        cure.edits_mut().for_each(|edit| edit.path = real_path(origins, &edit.path));
    }
    if !defaults.is_empty() {
        report.notes.push("The operator supplies such a value where the resource has none.".to_owned());
        // Advice to remove a field is of no use when the field is not there.
        report.cures.retain(Cure::needs_no_edit);
        report.cures.splice(..0, defaults.into_iter().map(Cure::advice));
    }
}
