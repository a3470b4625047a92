//! The reports on pods and pod templates.

use super::occasion::Occasion;
use super::violations::{finding, names};
use super::{cures, images, kubelet, repairs};
use crate::decision::{Finding, Outcome, Report};
use crate::json::Path;
use crate::model::claim::{ANY_RANGE, RANGE_MARK};
use crate::model::grant::Subject;
use crate::model::ranges::RangeKey;
use crate::model::rule::Rule;
use crate::settings::Platform;
use crate::text::{Shown, shown_or_unset};
use crate::verdict::listed::Listed;
use crate::verdict::pods::{Closest, PodMatter, Refusal};
use crate::verdict::violations::Violation;

pub(super) fn report(occasion: Occasion<'_>, outcome: Outcome, matter: PodMatter) -> Report {
    let namespace = Shown(&occasion.request.namespace);
    let violation = |outcome, rule, path, problem: String| {
        occasion.pod_violation(outcome, None, vec![Finding::new(rule, path, problem)])
    };
    match matter {
        PodMatter::Refused(refusal) => refused(occasion, outcome, *refusal),
        PodMatter::Repaired { profile, repair } => repairs::report(occasion, outcome, &profile, repair),
        PodMatter::KeptIds(changes) => repairs::kept(occasion, outcome, changes),
        PodMatter::UnmarkedClaim { path, profile, claim } => {
            let claim = Shown(&claim);
            let problem =
                format!("leaves the pod the namespace's IDs, but the claim {claim} may hold data of other IDs");
            occasion.pod_violation(outcome, Some(&profile), vec![Finding::new(Rule::RunAsUser, path, problem)])
                .advice(format!("keep the IDs of the data, with the commands that `clusterfit rollout -n {namespace}` prints"))
                .advice(format!(
                    "if the claim is empty, or its data belongs to the namespace's IDs, annotate it with {RANGE_MARK}={ANY_RANGE}"
                ))
        }
        PodMatter::Images(trouble) => images::report(occasion, outcome, &trouble),
        PodMatter::UnknownImage(error) => {
            occasion.failed_lookup(outcome, "was judged without its image's user", &error)
        }
        PodMatter::Kubelet(faults) => kubelet::report(occasion, outcome, faults),
        PodMatter::UnknownPin { path, name, known } => {
            let problem = format!("is {}, which does not exist; allowed: {}", Shown(&name), names(&known));
            violation(outcome, Rule::RequiredScc, path, problem).advice("correct or remove the annotation")
        }
        PodMatter::ChangedPin { path, new, old } => {
            let [new, old] = [new, old].map(|pin| shown_or_unset(pin.as_deref()));
            let problem = format!("is {new} and was {old}; it cannot change on a Pod that exists");
            let report =
                occasion.report(outcome, "cannot be updated", vec![Finding::new(Rule::RequiredScc, path, problem)]);
            report.advice("create a new Pod with the annotation")
        }
        PodMatter::IncompleteScc { path, name, key, reason } => {
            let problem = format!("cannot be judged: SCC {} lacks runAsUser.{key}; {reason}", Shown(&name));
            violation(outcome, Rule::NoProfile, path, problem)
                .advice("complete or delete that SCC, which blocks every pod that does not require another")
        }
        PodMatter::MissingRange(key) => {
            let problem = format!("namespace {namespace} has no annotation {}", key.annotation());
            let advice = if occasion.settings.platform == Platform::OpenShift && occasion.options.defers_to_openshift {
                "wait for OpenShift to allocate the range"
            } else {
                "annotate the namespace, set pods.defaultRange, or set namespaces.pool and update the namespace"
            };
            violation(outcome, Rule::NamespaceRange, Path::default(), problem).advice(advice)
        }
        PodMatter::InvalidRange(key, text) => {
            let allowed = if key == RangeKey::Mcs { "a level such as s0:c26,c25" } else { "start/size or start-end" };
            let problem =
                format!("{} of namespace {namespace} is {}; allowed: {allowed}", key.annotation(), Shown(&text));
            violation(outcome, Rule::NamespaceRange, Path::default(), problem)
                .advice("correct the namespace's annotation")
        }
        PodMatter::NoTemplate(path) => {
            let problem = if path.is_some() { "is not a pod template" } else { "no pod template was found in it" };
            let findings = vec![Finding::new(Rule::NotJudged, path.unwrap_or_default(), problem)];
            occasion.report(outcome, "may make pods that were not judged", findings).advice(
                "let the path for this kind in pods.templates lead to an object that has a pod's metadata and spec",
            )
        }
    }
}

fn refused(occasion: Occasion<'_>, outcome: Outcome, refusal: Refusal) -> Report {
    let mut report = explained_by(occasion, outcome, refusal.closest);
    report.notes.extend(refusal.others.into_iter().map(does_not_fit_either));
    report.notes.extend(cures::no_repair(&refusal.obstacles));
    if refusal.needs_new_pod {
        report = report.note("The Pod also lacks defaults that only a new Pod gets, so recreate it after the fix.");
    }
    let is_for_openshift =
        occasion.settings.platform == Platform::OpenShift && occasion.options.follows_pods_to_the_node;
    if is_for_openshift && occasion.request.kind.is_pod() {
        report = report.note("On OpenShift no webhook can repair a Pod: SCC admission refuses it first.");
    }
    Report { cures: refusal.cures, ..report }
}

fn explained_by(occasion: Occasion<'_>, outcome: Outcome, closest: Closest) -> Report {
    let either = |subjects: Vec<Subject>| Vec::from_iter(subjects.iter().map(Subject::to_string)).join(" or ");
    let (profile, first, violations) = match closest {
        Closest::Profile(name, violations) => (Some(name), None, violations),
        Closest::UnusablePin { path, name, subjects, violations } => {
            let problem = format!("is {}, which is not usable by {}", Shown(&name), either(subjects));
            (None, Some(Finding::new(Rule::RequiredScc, path, problem)), violations)
        }
        Closest::NoneUsable { path, subjects } => {
            let problem = format!("has no profile: none is usable by {}", either(subjects));
            (None, Some(Finding::new(Rule::NoProfile, path, problem)), Listed { items: Vec::new(), unlisted: 0 })
        }
    };
    let findings = first.into_iter().chain(violations.items.into_iter().map(finding)).collect();
    Report { unlisted: violations.unlisted, ..occasion.pod_violation(outcome, profile.as_deref(), findings) }
}

fn does_not_fit_either((name, violations): (String, Listed<Violation>)) -> String {
    let more = if violations.unlisted > 0 { format!(" (and {} more)", violations.unlisted) } else { String::new() };
    let first = violations.items.into_iter().next().map(|it| finding(Violation { path: it.path.field(), ..it }));
    let first = first.as_ref().map(Finding::message).unwrap_or_default();
    format!("Profile {} does not fit either: {first}{more}.", Shown(&name))
}
