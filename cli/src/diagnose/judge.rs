//! Puts workloads, with or without a cure, through the whole of `check`, many at a time.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use clusterfit_policy::Outcome;
use clusterfit_policy::json::Edit;

use crate::cluster::live::file_of;
use crate::cure::grant::{Grants, best_grants, grants};
use crate::judge::{Applied, Installation};
use crate::model::{Cure, Input, Judged, Options, Pod, Report, Severity, Verdict, Winner};
use crate::read::Sources;

/// Each batch builds the cluster's RBAC anew, and holds its workloads in memory.
const BATCH: usize = 1000;

/// A workload as it would be after some changes.
pub struct Variant {
    pub json: String,
    pub granting: Option<Granting>,
}

#[derive(Default)]
pub struct Ruling {
    pub refusals: Vec<Report>,
    /// What `fix --grant` would change, unless the pods are refused even then.
    pub repairs: Vec<Edit>,
    pub choice: Option<Winner>,
    pub granting: Option<Granting>,
    pub pod: Option<Pod>,
    /// A sentence for each piece of evidence that was asked for and could not be had.
    pub unanswered: Vec<String>,
    pub warnings: Vec<Report>,
}

/// The best RBAC and SCCs with which a workload passes as it is.
#[derive(Clone)]
pub struct Granting {
    pub cures: Vec<Cure>,
    pub warnings: Vec<String>,
    pub yaml: String,
}

/// The variants are installed together, so no two may be of one workload: a grant for one would admit the other.
pub fn judge<'v>(variants: impl IntoIterator<Item = &'v Variant>, options: &Options) -> Result<Vec<Ruling>> {
    let mut rulings = Vec::new();
    for batch in Vec::from_iter(variants).chunks(BATCH) {
        let input = Input::new(batch.iter().map(|variant| file_of(variant.json.clone())).collect::<Result<_>>()?);
        let mut installation = Installation::of(Sources { input, ..Sources::default() });
        let granted = BTreeSet::from_iter(batch.iter().flat_map(|variant| &variant.granting).map(|it| &*it.yaml));
        if !granted.is_empty() {
            installation = installation.with(Applied::Grants(file_of(granted.into_iter().collect())?));
        }
        let judged = installation.judge(options)?.into_iter();
        installation.ensure_complete()?;
        let mut by_file = HashMap::<_, _>::from_iter(judged.map(|it| (it.manifest.source().id, it)));
        let files = installation.sources.input.files.iter().take(batch.len());
        rulings.extend(files.map(|file| by_file.remove(&file.source.id).map(ruling).unwrap_or_default()));
    }
    Ok(rulings)
}

fn ruling(mut judged: Judged<'_>) -> Ruling {
    let unanswered = judged.reports.iter().filter(|report| report.outcome == Outcome::Unanswered);
    let unanswered = unanswered.flat_map(|report| &report.findings).map(|it| format!("{}.", it.message())).collect();
    let warnings = judged.reports.extract_if(.., |report| report.outcome == Outcome::Warned).collect();
    judged.reports.retain(|report| report.outcome == Outcome::Refused);
    let cures = Vec::from_iter(best_grants(&judged, Severity::Error).cloned());
    let Grants { yaml, warnings: of_grants, profiles } = grants(std::slice::from_ref(&judged), Severity::Error);
    Ruling {
        // A profile for the policy's settings is nothing that kubectl could apply.
        granting: (!cures.is_empty() && profiles.is_empty()).then_some(Granting { cures, warnings: of_grants, yaml }),
        repairs: if judged.verdict == Verdict::Refused { Vec::new() } else { judged.repairs },
        choice: judged.choice,
        pod: judged.pods.pop(),
        refusals: judged.reports,
        unanswered,
        warnings,
    }
}
