//! SCC admission for Pods and for the pod templates of workloads.

mod admitted;
mod bare;
mod case;
mod checks;
mod eligibility;
mod guards;
mod image_fit;
mod images;
mod judge;
mod pod;
pub mod profile;
mod ranges;
mod refusal;
mod repair;
mod selection;
pub mod spec;
mod trial;
mod workloads;

pub use images::ImageUser;
pub use workloads::template_locations;

use self::case::Case;
use self::images::ImageUsers;
use self::judge::{Judge, Judgement};
use self::pod::Place;
use self::profile::Catalogue;
use self::ranges::Needs;
use crate::admission::Context;
use crate::cluster::{Freshness, Lookup, Namespace};
use crate::decision::{Decision, Outcome, Report};
use crate::json::{Edit, Path, ReadError};
use crate::namespaces::RangeAnnotations;
use crate::settings::{Action, Platform};

const MAX_CONTAINERS: usize = 10_000;
const REPAIRED_ANNOTATION: &str = "clusterfit/repaired";
const RECORDED_REPAIRS: usize = 64;

/// Whether OpenShift leaves the namespace's pods out of SCC admission.
pub fn skips_scc(namespace: &Namespace) -> bool {
    const SKIPPED: [&str; 6] =
        ["default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"];
    SKIPPED.contains(&namespace.name.as_str())
        || matches!(namespace.run_level.as_str(), "0" | "1")
        || namespace.is_scc_disabled
}

pub(crate) fn check(context: &Context<'_>, decision: &mut Decision) -> Result<(), ReadError> {
    match context.action(context.settings.pods.action) {
        Action::Ignore => Ok(()),
        action if context.request.kind.is_pod() => bare::check(context, action, decision),
        action => workloads::check(context, action, decision),
    }
}

/// Judges the pods of one object and adds the result to the decision.
fn decide(context: &Context<'_>, action: Action, cases: &[Case<'_>], decision: &mut Decision) {
    let cases: Vec<Case<'_>> = cases.iter().copied().filter(|case| case.pod.spec.os.name != "windows").collect();
    let Some(first) = cases.first() else { return };
    if cases.iter().flat_map(|case| case.pod.containers()).nth(MAX_CONTAINERS).is_some() {
        let problem = format!("has too many containers; allowed: {MAX_CONTAINERS} in one object");
        return decision.reports.push(context.past_limit(first.pod.path(Place::Pod), problem, action));
    }
    let judgements = judge_all(context, action, &cases)
        .unwrap_or_else(|error| vec![context.undecided(&error, context.when_undecided(action)).into()]);
    let mut record = Vec::new();
    for judgement in judgements {
        decision.reports.extend(judgement.reports);
        decision.defaults.extend(judgement.defaults);
        decision.choices.extend(judgement.choices);
        record.extend(judgement.record);
    }
    if !record.is_empty() {
        if record.len() > RECORDED_REPAIRS {
            record.truncate(RECORDED_REPAIRS);
            record.push("and more".to_owned());
        }
        decision.defaults.push(Edit::set(Path::annotation(REPAIRED_ANNOTATION), record.join("; ").as_str().into()));
    }
}

fn judge_all(context: &Context<'_>, action: Action, cases: &[Case<'_>]) -> Lookup<Vec<Judgement>> {
    let settings = context.settings;
    let mut namespace = None;
    if settings.platform == Platform::OpenShift {
        let by_name = Namespace { name: context.request.namespace.to_string(), ..Namespace::default() };
        // The command judges these namespaces too, to say what would happen in any other.
        let is_skipped = |namespace: &Namespace| !context.is_offline() && skips_scc(namespace);
        if is_skipped(&by_name) || is_skipped(namespace.insert(read_namespace(context)?)) {
            return Ok(Vec::new());
        }
    }
    let catalogue = Catalogue::load(settings.pods.profile_sources(settings.platform), context.cluster)?;
    let profiles = catalogue.profiles();
    if namespace.is_none() && Needs::of(&profiles).any() {
        namespace = Some(read_namespace(context)?);
    }
    let ranges = namespace.map(|namespace| with_default_range(context, namespace.ranges));
    let judge = Judge { context, action, profiles: &profiles, ranges, images: ImageUsers::new(context) };
    let mut judgements = cases.iter().map(|case| judge.judge(*case)).collect::<Lookup<Vec<_>>>()?;
    // An unknown image changes nothing, so a registry that is down refuses nothing.
    judgements.extend(judge.images.take_failure().map(|error| {
        let headline = format!("{} was judged without its image's user", context.request.describe());
        Report { headline, ..context.undecided(&error, Outcome::Warned) }.into()
    }));
    Ok(judgements)
}

fn read_namespace(context: &Context<'_>) -> Lookup<Namespace> {
    let name = &context.request.namespace;
    let cached = context.cluster.namespace(name, Freshness::Cached)?;
    // The range may have arrived since the host cached the namespace. With a default and no pool, none is expected.
    let is_expected = context.settings.pods.default_range.is_none() || context.settings.namespaces.pool.is_some();
    if cached.ranges.uids.is_none() && is_expected && !context.is_audit() {
        return context.cluster.namespace(name, Freshness::Current);
    }
    Ok(cached)
}

fn with_default_range(context: &Context<'_>, ranges: RangeAnnotations) -> RangeAnnotations {
    match context.settings.pods.default_range {
        Some(default) if ranges.uids.is_none() => {
            // As a block of the pool it must have that block's label, which no other namespace then gets.
            let in_pool = context.settings.namespaces.pool.and_then(|pool| pool.exact_block(default.range));
            ranges.or(in_pool.unwrap_or(default).annotations())
        }
        _ => ranges,
    }
}
