//! SCC admission for one pod or template, from its candidates to its judgement.

use std::cell::Cell;

use super::admitted::Admitted;
use super::case::Case;
use super::eligibility::Eligibility;
use super::guards::{Obstacle, against_repair};
use super::images::ImageUsers;
use super::pod::{Place, Pod, REQUIRED_SCC_ANNOTATION, SCC_ANNOTATION};
use super::profile::Profile;
use super::ranges::{NamespaceIds, Needs, RangeFault};
use super::refusal::Refusal;
use super::repair::{Plan, Repair};
use super::selection::Selection;
use crate::admission::Context;
use crate::cluster::{Freshness, Lookup};
use crate::decision::{Choice, Finding, Outcome, Report};
use crate::json::{Edit, Path};
use crate::namespaces::{RangeAnnotations, RangeKey};
use crate::request::User;
use crate::rule::Rule;
use crate::settings::{Action, Phase};
use crate::text::{Shown, list};

#[derive(Default)]
pub(crate) struct Judgement {
    pub reports: Vec<Report>,
    pub defaults: Vec<Edit>,
    pub choices: Vec<Choice>,
    /// Entries for the `clusterfit/repaired` annotation.
    pub record: Vec<String>,
}

impl From<Report> for Judgement {
    fn from(report: Report) -> Self {
        Self { reports: vec![report], ..Self::default() }
    }
}

/// What all the pods of one request are judged by.
pub(crate) struct Judge<'j> {
    pub context: &'j Context<'j>,
    pub action: Action,
    pub profiles: &'j [Profile<'j>],
    /// None if no profile needs the namespace.
    pub ranges: Option<RangeAnnotations>,
    pub images: ImageUsers<'j>,
}

impl<'j> Judge<'j> {
    pub fn judge(&self, case: Case<'_>) -> Lookup<Judgement> {
        let prepared = self
            .candidates(case)
            .and_then(|(candidates, is_pinned)| Ok((candidates, is_pinned, self.namespace_ids(case, candidates)?)));
        let (candidates, is_pinned, namespace) = match prepared {
            Ok(prepared) => prepared,
            Err(report) => return Ok((*report).into()),
        };
        let eligibility = self.eligibility(case);
        let selection = Selection {
            candidates,
            is_pinned,
            namespace: &namespace,
            writable: case.writable,
            eligibility: &eligibility,
        };

        let is_order_moot = self.context.settings.phase == Phase::Validating && !self.context.is_audit();
        let find_winner = || if is_order_moot { selection.any_winner(case.pod) } else { selection.winner(case.pod) };
        let mut winner = find_winner()?;
        if winner.is_none()
            && self.action.enforces()
            && !self.context.is_audit()
            && self.context.authorizer.has_refused()
        {
            // The grant may be a second old: never refuse or repair on a cached no.
            eligibility.freshness.set(Freshness::Current);
            winner = find_winner()?;
            eligibility.freshness.set(Freshness::Cached);
        }
        match winner {
            Some(winner) => Admitted { judge: self, case, selection, winner, judgement: Judgement::default() }.finish(),
            None => self.repair_or_refuse(case, selection),
        }
    }

    fn repair_or_refuse(&self, case: Case<'_>, selection: Selection<'_>) -> Lookup<Judgement> {
        let refuse = |repair| Refusal { judge: self, case, selection, repair }.report().map(Judgement::from);
        let plan = Repair::plan(selection, case.pod, |repair| self.obstacle(case, repair, selection))?;
        let Some(Plan { repair, winner, obstacle }) = plan else { return refuse(None) };
        if let Some(obstacle) = obstacle {
            return refuse(Some(Err(obstacle)));
        }
        if self.action != Action::Repair {
            return refuse(Some(Ok(repair)));
        }
        let spec = repair.apply(case.pod.spec);
        let repaired = Case { pod: Pod { spec: &spec, ..case.pod }, ..case };
        let mut admitted = Admitted { judge: self, case: repaired, selection, winner, judgement: Judgement::default() };
        admitted.record_repair(case.pod, &repair);
        admitted.finish()
    }

    pub fn obstacle(&self, case: Case<'_>, repair: &Repair, selection: Selection<'_>) -> Option<Obstacle> {
        against_repair(case, repair, selection.namespace, self.context.settings.namespaces.pool)
    }

    /// The profiles to try, and whether the pod has pinned them.
    fn candidates(&self, case: Case<'_>) -> Result<(&'j [Profile<'j>], bool), Box<Report>> {
        let required = case.pod.required_scc();
        let pinned = self.profiles.iter().find(|profile| Some(profile.name) == required);
        // Among ID profiles, a pin meant for OpenShift names nothing and restricts nothing.
        if let (Some(name), None, false) = (required, pinned, self.profiles.iter().any(|profile| profile.scc.is_none()))
        {
            let known = list(self.profiles.iter().map(|profile| Shown(profile.name)));
            let problem = format!("is {}, which does not exist; allowed: {known}", Shown(name));
            let finding = Finding::new(Rule::RequiredScc, case.pod.annotation_path(REQUIRED_SCC_ANNOTATION), problem);
            return Err(self.violation(case, None, vec![finding]).advice("correct or remove the annotation").into());
        }
        let candidates = pinned.map_or(self.profiles, std::slice::from_ref);
        if let Some((name, (key, reason))) =
            candidates.iter().find_map(|profile| Some((profile.name, profile.scc?.gap()?)))
        {
            let problem = format!("cannot be judged: SCC {} lacks runAsUser.{key}; {reason}", Shown(name));
            let finding = Finding::new(Rule::NoProfile, case.pod.path(Place::Pod), problem);
            let advice = "complete or delete that SCC, which blocks every pod that does not require another";
            return Err(self.violation(case, None, vec![finding]).advice(advice).into());
        }
        Ok((candidates, pinned.is_some()))
    }

    fn namespace_ids(&self, case: Case<'_>, candidates: &[Profile<'_>]) -> Result<NamespaceIds, Box<Report>> {
        let Some(ranges) = &self.ranges else { return Ok(NamespaceIds::Unknown) };
        let namespace = Shown(&self.context.request.namespace);
        let report =
            |problem| self.violation(case, None, vec![Finding::new(Rule::NamespaceRange, Path::default(), problem)]);
        match NamespaceIds::resolve(ranges, Needs::of(candidates)) {
            Ok(ids) => Ok(ids),
            Err(RangeFault::Missing(RangeKey::Uids)) if self.context.is_offline() => Ok(NamespaceIds::Unknown),
            Err(RangeFault::Missing(key)) => {
                let mut report = report(format!("namespace {namespace} has no annotation {}", key.annotation()));
                // The range usually arrives a moment after the namespace, and the controller tries again.
                if case.is_template() && !self.context.is_audit() && !self.context.is_offline() {
                    report.outcome = Outcome::Warned;
                }
                let advice = if self.context.cluster_enforces() {
                    "wait for OpenShift to allocate the range"
                } else {
                    "annotate the namespace, set pods.defaultRange, or set namespaces.pool and update the namespace"
                };
                Err(report.advice(advice).into())
            }
            Err(RangeFault::Invalid(key, text)) => {
                let allowed =
                    if key == RangeKey::Mcs { "a level such as s0:c26,c25" } else { "start/size or start-end" };
                let problem =
                    format!("{} of namespace {namespace} is {}; allowed: {allowed}", key.annotation(), Shown(text));
                Err(report(problem).advice("correct the namespace's annotation").into())
            }
        }
    }

    fn eligibility<'e>(&'e self, case: Case<'e>) -> Eligibility<'e> {
        let context = self.context;
        let account = |name| User::service_account(&context.request.namespace, name);
        let named = case.pod.service_account();
        // A controller will send the pod, with no more than any authenticated user has.
        let (account, requester) = if case.is_template() || context.is_audit() {
            (Some(account(named.unwrap_or("default")).authenticated()), None)
        } else {
            (named.or(context.is_offline().then_some("default")).map(account), Some(&context.request.user))
        };
        let was_admitted = !case.is_template() && (context.is_audit() || context.cluster_enforces());
        let recorded = case.pod.annotations.filled(SCC_ANNOTATION).filter(|_| was_admitted);
        Eligibility { context, account, requester, recorded, freshness: Cell::new(Freshness::Cached) }
    }

    pub fn violation(&self, case: Case<'_>, profile: Option<&Profile<'_>>, findings: Vec<Finding>) -> Report {
        let request = self.context.request;
        let verdict = match (case.is_template(), self.action) {
            (true, _) => "would get no pods",
            (false, _) if self.context.is_audit() => "does not comply",
            (false, Action::Warn) => "would be refused",
            (false, _) => "is refused",
        };
        let profile = profile.map(|profile| format!(" (profile {})", Shown(profile.name))).unwrap_or_default();
        let headline = format!("{} {verdict} in namespace {}{profile}", request.describe(), Shown(&request.namespace));
        Report::new(self.action.on_violation(), headline, findings)
    }
}
