//! Workloads whose pods are refused, do not start, or fail. The engine says why, and proves each cure.

mod attempts;
pub mod cases;
mod delivery;
mod denied;
mod offers;
mod proof;
mod template;
mod volumes;
mod walks;
mod wording;

use std::collections::HashMap;

use anyhow::Result;

use self::attempts::attempts;
use self::cases::Case;
use self::offers::Offers;
use self::proof::{Attempt, loses_data, prove};
use self::template::Template;
use self::wording::Wording;
use super::answer::{Diagnosis, Offer};
use super::judge::{Variant, judge};
use super::shell::Shell;
use crate::cluster::live::Cluster;
use crate::model::{Loss, Options};

pub fn diagnose(cluster: &Cluster, cases: &[Case<'_>], options: &Options, shell: &Shell) -> Result<Vec<Diagnosis>> {
    let unchanged =
        Vec::from_iter(cases.iter().map(|case| Variant { json: case.workload.json.clone(), granting: None }));
    let as_written = judge(&unchanged, options)?;
    let (mut templates, mut tried, mut sharing) = (Vec::new(), Vec::new(), HashMap::<_, usize>::new());
    for (case, ruling) in cases.iter().zip(&as_written) {
        let template = Template::of(case, ruling, options);
        let cures = attempts(case, &template, ruling).into_iter();
        tried.push(cures.map(|cure| Attempt::new(case, cure)).collect::<Result<Vec<_>>>()?);
        templates.push(template);
        *sharing.entry(case.account()).or_default() += 1;
    }
    prove(&mut tried, options)?;

    let (mut diagnoses, repeatable) = (Vec::new(), shell.repeatable());
    for (((case, ruling), template), mut tried) in cases.iter().zip(&as_written).zip(&templates).zip(tried) {
        for attempt in &mut tried {
            attempt.cure.losses.extend(loses_data(case, ruling, attempt).then_some(Loss::DataOfPresentIds));
        }
        // The cure of another workload may have made the account or its binding by then.
        let shell = if sharing[&case.account()] > 1 { &repeatable } else { shell };
        let offers = Offers { cluster, shell, case, existing: &options.existing };
        let mut cures = Vec::<Offer>::new();
        for attempt in &tried {
            let is_new = |new: &Offer| cures.iter().all(|old| new.commands.is_empty() || old.commands != new.commands);
            cures.extend(offers.of(attempt)?.filter(is_new));
        }
        cures.sort_by_key(Offer::harm);
        let wording = Wording { case, template, offers, ruling, release: options.release() };
        diagnoses.extend(wording.missing_account());
        diagnoses.extend(wording.diagnosis(cures));
    }
    Ok(diagnoses)
}
