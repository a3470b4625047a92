//! Puts a verdict into words. Nothing here judges or looks anything up.

mod cures;
mod images;
mod kubelet;
pub mod message;
mod namespaces;
mod occasion;
mod owners;
mod pods;
mod rbac;
mod repairs;
mod scc;
mod violations;

pub(crate) use occasion::Occasion;

use crate::decision::{Choice, Decision, Finding, Outcome, Report};
use crate::json::Path;
use crate::model::rule::Rule;
use crate::verdict::pods::Admission;
use crate::verdict::{Limit, Matter, Objection, Verdict};

pub(crate) fn decision(occasion: Occasion<'_>, verdict: Verdict) -> Decision {
    let is_repairable = verdict.is_refused() && verdict.refusals().all(|refusal| refusal.is_cured_by_proposal);
    let Verdict { objections, mut defaults, admissions, proposed_repairs } = verdict;
    defaults.extend(repairs::record(occasion, &objections));
    let choice = |Admission { profile, reason, spec, defaults, is_range_known }| Choice {
        profile,
        reason: images::reason(&reason),
        spec,
        defaults,
        is_range_known,
    };
    Decision {
        reports: objections.into_iter().map(|objection| report(occasion, objection)).collect(),
        defaults,
        choices: admissions.into_iter().map(choice).collect(),
        proposed_repairs,
        is_repairable,
    }
}

fn report(occasion: Occasion<'_>, Objection { outcome, matter, .. }: Objection) -> Report {
    match matter {
        Matter::FailedLookup(error) => occasion.failed_lookup(outcome, "could not be judged", &error),
        Matter::PastLimit(path, limit) => past_limit(occasion, outcome, path, &limit),
        Matter::Pod(matter) => pods::report(occasion, outcome, matter),
        Matter::Owner(matter) => owners::report(occasion, outcome, matter),
        Matter::Range(matter) => namespaces::report(occasion, outcome, matter),
    }
}

fn past_limit(occasion: Occasion<'_>, outcome: Outcome, path: Path, limit: &Limit) -> Report {
    let problem = match limit {
        Limit::Containers(most) => format!("has too many containers; allowed: {most} in one object"),
        Limit::ChangedTemplates(most) => {
            format!("is one pod template too many; allowed: {most} new or changed ones in one object")
        }
        Limit::Templates(most) => format!("is one pod template too many; allowed: {most} in one object"),
        Limit::Work => "judging it would take longer than one request may".to_owned(),
    };
    let report =
        occasion.report(outcome, "could not be judged", vec![Finding::new(Rule::LimitExceeded, path, problem)]);
    match limit {
        Limit::Work => report.advice("split the object, or list fewer profiles and image patterns in the settings"),
        _ => report.advice("split the object"),
    }
}
