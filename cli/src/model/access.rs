//! Access questions, and who may answer them besides the RBAC in files.

use anyhow::Result;
use clusterfit_policy::User;

/// One access question. Empty text stands for no namespace and for no name.
#[derive(Clone, Copy)]
pub struct Question<'q> {
    pub user: &'q User,
    pub verb: &'q str,
    pub group: &'q str,
    /// A plural, or `plural/subresource`.
    pub resource: &'q str,
    pub namespace: &'q str,
    pub name: &'q str,
}

impl<'q> Question<'q> {
    /// With no name, it asks about every SCC.
    pub fn use_scc(user: &'q User, namespace: &'q str, name: &'q str) -> Self {
        let (group, resource) = ("security.openshift.io", "securitycontextconstraints");
        Self { user, verb: "use", group, resource, namespace, name }
    }
}

/// The authorizer of a live cluster.
pub trait Authority: Send + Sync {
    /// None if the person logged in may not ask this question.
    fn allows(&self, question: Question<'_>) -> Result<Option<bool>>;

    /// Why a question has gone unanswered, if one has. No verdict can then be trusted.
    fn failure(&self) -> Option<String> {
        None
    }
}
