//! Who may use a profile: the pod's service account first, then the requester.

use std::cell::Cell;

use super::profile::Profile;
use crate::admission::Context;
use crate::cluster::{Access, Freshness, Lookup, Permission};
use crate::request::User;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Via {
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

pub(crate) struct Eligibility<'e> {
    pub context: &'e Context<'e>,
    pub account: Option<User>,
    pub requester: Option<&'e User>,
    pub recorded: Option<&'e str>,
    pub freshness: Cell<Freshness>,
}

impl Eligibility<'_> {
    pub fn without_asking(&self, profile: &Profile<'_>) -> Option<Via> {
        let settings = self.context.settings;
        if self.account.as_ref().is_some_and(|account| profile.names(account)) {
            Some(Via::ServiceAccount)
        } else if profile.is_open_to_all() || settings.pods.is_usable_by_all(profile.name, settings.platform) {
            Some(Via::Everyone)
        } else {
            (self.recorded == Some(profile.name)).then_some(Via::Record)
        }
    }

    pub fn may_use(&self, profile: &Profile<'_>) -> Lookup<Option<Via>> {
        if let Some(via) = self.without_asking(profile) {
            return Ok(Some(via));
        }
        for (user, via) in [(self.account.as_ref(), Via::ServiceAccount), (self.requester, Via::Requester)] {
            let Some(user) = user else { continue };
            // RBAC has no say over ID profiles.
            let by_rbac = || self.context.authorizer.allows(&self.access(user, profile), self.freshness.get());
            if profile.names(user) || (profile.scc.is_some() && by_rbac()?) {
                return Ok(Some(via));
            }
        }
        Ok(None)
    }

    pub fn access(&self, user: &User, profile: &Profile<'_>) -> Access {
        Access::new(user, Permission::use_scc(&self.context.request.namespace), profile.name)
    }

    /// Whom a grant should go to.
    pub fn grantee(&self) -> Option<&User> {
        self.account.as_ref().or(self.requester)
    }
}
