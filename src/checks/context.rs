//! What every check gets.

use super::budget::Budget;
use crate::decision::Outcome;
use crate::json::Path;
use crate::lookup::{Authorizer, Cluster, Freshness, Lookup};
use crate::model::access::{Access, Permission};
use crate::model::request::{Request, User};
use crate::options::Options;
use crate::settings::{Action, Phase, Platform, Settings};
use crate::verdict::{Limit, Matter, Verdict};

/// A question copies, sorts and writes out each group of its user.
const STEPS_FOR_A_GROUP: usize = 4_000;
const STEPS_FOR_A_BYTE: usize = 30;

pub(crate) struct Context<'c> {
    pub request: &'c Request<'c>,
    pub settings: &'c Settings,
    pub cluster: &'c dyn Cluster,
    pub options: &'c Options,
    pub authorizer: Authorizer<'c>,
    pub budget: Budget,
}

impl<'c> Context<'c> {
    pub fn new(
        request: &'c Request<'c>,
        settings: &'c Settings,
        cluster: &'c dyn Cluster,
        options: &'c Options,
    ) -> Self {
        let authorizer = Authorizer::new(cluster, options.limits.questions);
        Self { request, settings, cluster, options, authorizer, budget: Budget::new(options.limits.steps) }
    }

    pub fn may_patch(&self) -> bool {
        self.settings.phase == Phase::Mutating && !self.options.is_object_stored
    }

    pub fn is_requester_exempt(&self) -> bool {
        !self.options.is_object_stored && self.settings.exempt.covers_requester(self.request)
    }

    pub fn is_namespace_exempt(&self) -> bool {
        self.settings.exempt.covers_namespace(self.request, self.options.exempt_by_default)
    }

    /// Whether no profile judges the pods, and the host still wants to know if a node will start them.
    pub fn asks_only_the_node(&self) -> bool {
        self.options.follows_pods_to_the_node
            && (self.settings.pods.action == Action::Ignore || self.is_namespace_exempt() || self.is_requester_exempt())
    }

    /// Whether the cluster will judge this request itself, so that we only predict.
    pub fn cluster_enforces(&self) -> bool {
        self.settings.platform == Platform::OpenShift && self.options.defers_to_openshift
    }

    /// Whether pods are only warned of where a range will come with enforcing, so that none is missed yet.
    pub fn awaits_ranges(&self) -> bool {
        let Settings { platform, pods, namespaces, .. } = self.settings;
        *platform == Platform::Kubernetes && pods.action == Action::Warn && namespaces.pool.is_some()
    }

    /// What a configured action comes to for this request.
    pub fn action(&self, configured: Action) -> Action {
        match configured {
            Action::Warn | Action::Repair if self.options.fails_every_violation => Action::Deny,
            Action::Repair if !self.may_patch() => Action::Deny,
            action => action,
        }
    }

    /// How fresh a "no" must be for this action to rest on it. A warning may be a moment late.
    pub fn freshness(&self, action: Action) -> Freshness {
        if action.enforces() && self.options.confirms_cached_refusals { Freshness::Current } else { Freshness::Cached }
    }

    /// Asks the authorizer, and returns the question if the answer is no. Past the budget, nothing is asked or allowed.
    pub fn denies(
        &self,
        user: &User,
        permission: Permission,
        name: &str,
        freshness: Freshness,
    ) -> Lookup<Option<Access>> {
        let bytes = user.groups.iter().fold(user.name.len(), |sum, group| sum.saturating_add(group.len()));
        if !self.budget.affords(user.groups.len(), STEPS_FOR_A_GROUP) || !self.budget.affords(bytes, STEPS_FOR_A_BYTE) {
            return Ok(Some(Access::new(&User::default(), permission, name)));
        }
        let access = Access::new(user, permission, name);
        Ok((!self.authorizer.allows(&access, freshness)?).then_some(access))
    }

    /// The verdict of a check, unless a look-up has failed or the budget has run out on the way.
    pub fn settled(&self, result: Lookup<Verdict>, when_undecided: Outcome) -> Verdict {
        match result {
            _ if self.budget.is_spent() => Verdict::of(when_undecided, Matter::PastLimit(Path::default(), Limit::Work)),
            Ok(verdict) => verdict,
            Err(error) => Verdict::of(when_undecided, Matter::FailedLookup(error)),
        }
    }

    /// The verdict on an object that is larger than we judge.
    pub fn past_limit(&self, path: Path, limit: Limit, action: Action) -> Verdict {
        Verdict::of(self.when_undecided(action), Matter::PastLimit(path, limit))
    }

    /// We step aside only where the cluster will give the verdict anyway.
    pub fn when_undecided(&self, action: Action) -> Outcome {
        if self.cluster_enforces() { Outcome::Warned } else { action.on_violation() }
    }
}
