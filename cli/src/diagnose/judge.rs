//! Puts workloads, with or without changes, through the whole of `check`, many at a time.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use clusterfit_policy::json::{Edit, Keys, Reader, splice};
use clusterfit_policy::{Grant, Outcome};

use super::workload::Workload;
use crate::cluster::live::file_of;
use crate::cure::grant::{Grants, grants};
use crate::judge::check;
use crate::model::{Cure, Ids, Input, Judged, Options, Pod, Report, Severity, Storage, Verdict, Winner};

/// Each batch builds the cluster's RBAC anew, and holds its workloads in memory.
const BATCH: usize = 1000;

/// A workload as it would be after some changes.
pub struct Variant {
    pub json: String,
    /// The YAML of the RBAC and SCCs that are applied with it.
    pub granted: Option<String>,
}

impl Variant {
    pub fn of(workload: &Workload, edits: &[Edit]) -> Result<Self> {
        let mut json = String::new();
        splice(Reader::document(&workload.json, Keys::SkipUnknown)?, edits, &mut json)?;
        Ok(Self { json, granted: None })
    }
}

#[derive(Clone, Default)]
pub struct Ruling {
    pub refusals: Vec<Report>,
    /// The repairs, if they are enough.
    pub repairs: Vec<Edit>,
    pub choice: Option<Winner>,
    pub granting: Option<Granting>,
    pub storage: Storage,
    /// Of each container as it is admitted, or else as it is written.
    pub ids: Vec<Ids>,
    pub written_ids: Vec<Ids>,
    /// A sentence for each piece of evidence that was asked for and could not be had.
    pub unanswered: Vec<String>,
}

/// The best RBAC and SCCs with which a workload passes as it is.
#[derive(Clone)]
pub struct Granting {
    pub cures: Vec<Cure>,
    pub warnings: Vec<String>,
    pub grants: Vec<Grant>,
    pub yaml: String,
}

pub fn judge<'v>(variants: impl IntoIterator<Item = &'v Variant>, options: &Options) -> Result<Vec<Ruling>> {
    let mut rulings = Vec::new();
    for batch in Vec::from_iter(variants).chunks(BATCH) {
        let granted = BTreeSet::from_iter(batch.iter().filter_map(|variant| variant.granted.as_ref()));
        let texts = batch.iter().map(|variant| &variant.json).chain(granted);
        let input = Input::new(texts.cloned().map(file_of).collect::<Result<_>>()?);
        let judged = check(&input, options)?.into_iter();
        let mut by_file = HashMap::<_, _>::from_iter(judged.map(|it| (it.manifest.source().id, it)));
        let files = input.files.iter().take(batch.len());
        rulings.extend(files.map(|file| by_file.remove(&file.source.id).map(ruling).unwrap_or_default()));
    }
    Ok(rulings)
}

fn ruling(mut judged: Judged<'_>) -> Ruling {
    let unanswered = judged.reports.iter().filter(|report| report.outcome == Outcome::Unanswered);
    let unanswered = unanswered.flat_map(|report| &report.findings).map(|it| format!("{}.", it.message())).collect();
    judged.reports.retain(|report| report.outcome == Outcome::Refused);
    let best = judged.reports.iter().filter_map(|report| report.cures.iter().find(|cure| cure.needs_no_edit()));
    let needed = Vec::from_iter(best.clone().flat_map(Cure::grants).cloned());
    let Grants { yaml, warnings, profiles } = grants(std::slice::from_ref(&judged), Severity::Error);
    let cures = best.cloned().collect();
    let pod = judged.pods.first();
    let running = |pod: &Pod| pod.admitted().ok()?.or_else(|| pod.written().ok())?.spec;
    Ruling {
        storage: pod.map(|pod| pod.storage.clone()).unwrap_or_default(),
        ids: pod.and_then(running).iter().flat_map(Ids::all).collect(),
        written_ids: pod.and_then(|pod| pod.written().ok()?.spec).iter().flat_map(Ids::all).collect(),
        unanswered,
        // A profile for the policy's settings is nothing that kubectl could apply.
        granting: (!needed.is_empty() && profiles.is_empty()).then_some(Granting {
            cures,
            warnings,
            grants: needed,
            yaml,
        }),
        repairs: if judged.verdict == Verdict::Repairable { judged.repairs } else { Vec::new() },
        choice: judged.choice.clone(),
        refusals: judged.reports,
    }
}
