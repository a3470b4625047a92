//! Access questions, and who may answer them besides the RBAC in files.

use anyhow::Result;
use clusterfit_policy::request::User;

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

/// The authorizer of a live cluster.
pub trait Authority: Send + Sync {
    /// None if the person logged in may not ask this question.
    fn allows(&self, question: Question<'_>) -> Result<Option<bool>>;
}
