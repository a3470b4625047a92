//! Who may use a profile: the pod's service account first, then the requester.

use super::case::Case;
use crate::checks::context::Context;
use crate::lookup::{Freshness, Lookup};
use crate::model::access::{Access, Permission};
use crate::model::grant::{Grant, Subject};
use crate::model::pod::SCC_ANNOTATION;
use crate::model::profile::Profile;
use crate::model::request::User;
use crate::verdict::pods::Permit;

const STEPS_FOR_A_COMPARISON: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Via {
    ServiceAccount,
    Requester,
    Everyone,
    /// Admission has already given the pod this profile.
    Record,
}

impl Via {
    /// The value of OpenShift's annotation. What everyone has, a pod gets through its requester.
    pub fn subject_type(self) -> &'static str {
        if self == Self::ServiceAccount { "serviceaccount" } else { "user" }
    }
}

pub(super) struct Eligibility<'e> {
    context: &'e Context<'e>,
    account: Option<User>,
    requester: Option<&'e User>,
    recorded: Option<&'e str>,
}

impl<'e> Eligibility<'e> {
    pub fn of(context: &'e Context<'e>, case: Case<'e>) -> Self {
        let options = context.options;
        let account = |name| User::service_account(&context.request.namespace, name);
        let named = case.pod.service_account();
        // A controller will send the pod, with no more than any authenticated user has.
        let (account, requester) = if case.is_template() || options.is_object_stored {
            (Some(account(named.unwrap_or("default")).authenticated()), None)
        } else {
            (named.or(options.follows_pods_to_the_node.then_some("default")).map(account), Some(&context.request.user))
        };
        let was_admitted = !case.is_template() && (options.is_object_stored || context.cluster_enforces());
        let recorded = case.pod.annotations.filled(SCC_ANNOTATION).filter(|_| was_admitted);
        Self { context, account, requester, recorded }
    }

    pub fn without_asking(&self, profile: &Profile<'_>) -> Option<Via> {
        let settings = self.context.settings;
        if self.account.as_ref().is_some_and(|account| self.is_named(account, profile)) {
            Some(Via::ServiceAccount)
        } else if profile.is_open_to_all() || settings.pods.is_usable_by_all(profile.name, settings.platform) {
            Some(Via::Everyone)
        } else {
            (self.recorded == Some(profile.name)).then_some(Via::Record)
        }
    }

    fn is_named(&self, user: &User, profile: &Profile<'_>) -> bool {
        if profile.users.is_empty() && profile.groups.is_empty() {
            return false;
        }
        let comparisons =
            user.groups.len().saturating_mul(profile.groups.count().max(1)).saturating_add(profile.users.count());
        self.context.budget.affords(comparisons, STEPS_FOR_A_COMPARISON) && profile.names(user)
    }

    pub fn may_use(&self, profile: &Profile<'_>) -> Lookup<Option<Via>> {
        self.may_use_by(profile, Freshness::Cached)
    }

    pub fn may_use_by(&self, profile: &Profile<'_>, freshness: Freshness) -> Lookup<Option<Via>> {
        if let Some(via) = self.without_asking(profile) {
            return Ok(Some(via));
        }
        // RBAC has no say over ID profiles.
        let is_worth_asking =
            profile.scc.is_some() && !self.context.settings.pods.not_granted.iter().any(|name| name == profile.name);
        for (user, via) in [(self.account.as_ref(), Via::ServiceAccount), (self.requester, Via::Requester)] {
            let Some(user) = user else { continue };
            let denied = || self.context.denies(user, self.permission(), profile.name, freshness);
            if self.is_named(user, profile) || (is_worth_asking && denied()?.is_none()) {
                return Ok(Some(via));
            }
        }
        Ok(None)
    }

    fn permission(&self) -> Permission {
        Permission::use_scc(&self.context.request.namespace)
    }

    /// Whom a grant should go to.
    pub fn grantee(&self) -> &User {
        self.account.as_ref().unwrap_or(&self.context.request.user)
    }

    pub fn grant(&self, scc: &str) -> Grant {
        let user = User { name: self.grantee().name.clone(), groups: Vec::new() };
        Grant::answering(&Access::new(&user, self.permission(), scc))
    }

    pub fn subjects(&self) -> Vec<Subject> {
        self.account.iter().chain(self.requester).map(Subject::of).collect()
    }

    pub fn permit(&self, via: Via) -> Permit {
        match via {
            Via::ServiceAccount => Permit::ServiceAccount(Subject::of(self.grantee()).name().to_owned()),
            Via::Requester => Permit::Requester,
            Via::Everyone => Permit::Everyone,
            Via::Record => Permit::AlreadyAdmitted,
        }
    }
}
