//! Proves the cures of each case: with each change, and then with the grants that it still needs.

use anyhow::Result;

use super::cases::{Case, Symptom};
use crate::diagnose::judge::{Ruling, Variant, judge};
use crate::model::{Cure, Ids, Options, Pod, Step, User};
use crate::text::spliced;

/// A cure, and what has become of the workload with it.
pub struct Attempt {
    pub cure: Cure,
    pub variant: Variant,
    pub ruling: Ruling,
}

impl Attempt {
    pub fn new(case: &Case<'_>, cure: Cure) -> Result<Self> {
        let variant = Variant { json: spliced(&case.workload.json, &cure.all_edits())?, granting: None };
        Ok(Self { cure, variant, ruling: Ruling::default() })
    }
}

/// Takes the attempts of each case. The first of all the cases are judged together, then the second ones, and so on.
pub fn prove(tried: &mut [Vec<Attempt>], options: &Options) -> Result<()> {
    let rule = |round: &mut [&mut Attempt]| -> Result<()> {
        let rulings = judge(round.iter().map(|attempt| &attempt.variant), options)?;
        round.iter_mut().zip(rulings).for_each(|(attempt, ruling)| attempt.ruling = ruling);
        Ok(())
    };
    for rank in 0..tried.iter().map(Vec::len).max().unwrap_or_default() {
        let mut round = Vec::from_iter(tried.iter_mut().filter_map(|attempts| attempts.get_mut(rank)));
        rule(&mut round)?;
        round.iter_mut().for_each(|attempt| attempt.variant.granting = attempt.ruling.granting.take());
        round.retain(|attempt| attempt.variant.granting.is_some());
        rule(&mut round)?;
    }
    Ok(())
}

/// For a pod that exists. `check` has weighed the cures of one that is refused.
pub fn loses_data(case: &Case<'_>, as_written: &Ruling, attempt: &Attempt) -> bool {
    let Some(pod) = as_written.pod.as_ref().filter(|pod| pod.storage.data().is_some()) else { return false };
    // Only a container that has started has used its volumes under the IDs that it was admitted with.
    let in_use = match case.symptom {
        Symptom::NoPods { .. } => None,
        Symptom::WontStart(..) => pod.written().ok().and_then(|template| template.spec),
        _ => pod.running().ok(),
    };
    let after = attempt.ruling.pod.iter().flat_map(Pod::running).next();
    !matches!(attempt.cure.steps[..], [Step::RunAs(User::Usual { .. })])
        && in_use.zip(after).is_some_and(|(old, new)| !Ids::are_all_kept(&old, &new))
}
