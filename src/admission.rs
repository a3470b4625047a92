//! The one way through: a request and settings in, a decision out.

use crate::cluster::{Authorizer, Cluster, LookupError};
use crate::decision::{Decision, Finding, Outcome, Report};
use crate::json::{Path, ReadError};
use crate::request::{Operation, Origin, Request};
use crate::rule::Rule;
use crate::settings::{Action, Phase, Platform, Settings};
use crate::{namespaces, owners, pods};

/// Judges a request. It fails only if a part of the object that a check needs has the wrong type;
/// the error's path then starts at `object`.
pub fn decide(request: &Request<'_>, settings: &Settings, cluster: &dyn Cluster) -> Result<Decision, ReadError> {
    let mut decision = Decision::default();
    if matches!(request.operation, Operation::Delete | Operation::Connect) || settings.exempt.covers_namespace(request)
    {
        return Ok(decision);
    }
    let context = Context { request, settings, cluster, authorizer: Authorizer::new(cluster) };
    if !settings.exempt.covers_requester(request) {
        pods::check(&context, &mut decision)
            .and_then(|()| owners::check(&context, &mut decision))
            .map_err(|error| error.under(Path::of(&["object"])))?;
    }
    namespaces::check(&context, &mut decision);
    Ok(decision)
}

/// What every check gets.
pub(crate) struct Context<'c> {
    pub request: &'c Request<'c>,
    pub settings: &'c Settings,
    pub cluster: &'c dyn Cluster,
    pub authorizer: Authorizer<'c>,
}

impl Context<'_> {
    pub fn is_audit(&self) -> bool {
        self.request.origin == Origin::Audit
    }

    pub fn is_offline(&self) -> bool {
        self.request.origin == Origin::Manifest
    }

    pub fn may_patch(&self) -> bool {
        self.settings.phase == Phase::Mutating && !self.is_audit()
    }

    /// Whether the cluster will judge this request itself, so that we only predict.
    pub fn cluster_enforces(&self) -> bool {
        self.settings.platform == Platform::OpenShift && !self.is_offline()
    }

    /// What a configured action comes to for this request.
    pub fn action(&self, configured: Action) -> Action {
        match configured {
            Action::Warn | Action::Repair if self.is_audit() => Action::Deny,
            Action::Repair if !self.may_patch() => Action::Deny,
            action => action,
        }
    }

    /// The report for a check that a failed look-up has stopped. Nothing is granted or patched.
    pub fn undecided(&self, error: &LookupError, outcome: Outcome) -> Report {
        let (rule, headline) = (error.rule(), format!("{} could not be judged", self.request.describe()));
        Report::new(outcome, headline, vec![Finding::new(rule, Path::default(), error.to_string())])
            .advice(error.cure())
    }

    /// The report for an object that is larger than we judge.
    pub fn past_limit(&self, path: Path, problem: String, action: Action) -> Report {
        let headline = format!("{} could not be judged", self.request.describe());
        Report::new(self.when_undecided(action), headline, vec![Finding::new(Rule::LimitExceeded, path, problem)])
    }

    /// We step aside only where the cluster will give the verdict anyway.
    pub fn when_undecided(&self, action: Action) -> Outcome {
        if self.cluster_enforces() { Outcome::Warned } else { action.on_violation() }
    }
}
