//! Why a look-up failed.

use std::fmt::{self, Display};

use crate::model::rule::Rule;

pub type Lookup<T> = Result<T, LookupError>;

/// What was being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Namespaces,
    Sccs,
    Crds,
    Claims,
    Authorizer,
    Registry,
}

impl Source {
    /// The API version, kind and plural of the objects behind it.
    pub fn resource(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Namespaces => ("v1", "Namespace", "namespaces"),
            Self::Sccs => ("security.openshift.io/v1", "SecurityContextConstraints", "securitycontextconstraints"),
            Self::Crds => ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions"),
            Self::Claims => ("v1", "PersistentVolumeClaim", "persistentvolumeclaims"),
            Self::Authorizer => ("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews"),
            Self::Registry => ("oci", "image", "images"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    NotFound,
    NotServed,
    Forbidden,
    KindNotGranted,
    CapabilityNotGranted,
    NoCluster,
    TooMany(usize),
    /// One line, already fit to show.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LookupError {
    pub source: Source,
    pub subject: String,
    pub cause: Cause,
}

impl LookupError {
    pub fn new(source: Source, subject: impl Display, cause: Cause) -> Self {
        Self { source, subject: subject.to_string(), cause }
    }

    pub fn rule(&self) -> Rule {
        if matches!(self.cause, Cause::TooMany(_)) { Rule::LimitExceeded } else { Rule::LookupFailed }
    }
}

impl Display for LookupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source {
            Source::Authorizer => write!(f, "asking {} (can_i) failed: ", self.subject)?,
            source => write!(f, "reading {} {} failed: ", source.resource().1, self.subject)?,
        }
        match &self.cause {
            Cause::NotFound => f.write_str("it does not exist"),
            Cause::NotServed => f.write_str("the cluster does not serve that kind"),
            Cause::Forbidden => f.write_str("it is forbidden"),
            Cause::KindNotGranted => f.write_str("the policy has no access to that kind"),
            Cause::CapabilityNotGranted => f.write_str("the policy may not use that host capability"),
            Cause::NoCluster => f.write_str("the host has no connection to a cluster"),
            Cause::TooMany(limit) => write!(f, "one request may make at most {limit} such look-ups"),
            Cause::Other(line) => f.write_str(line),
        }
    }
}
