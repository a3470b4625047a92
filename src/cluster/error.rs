//! Why a look-up failed, and what is likely to cure it.

use std::fmt::{self, Display};

use crate::rule::Rule;

pub type Lookup<T> = Result<T, LookupError>;

/// What was being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Namespaces,
    Sccs,
    Crds,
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

    pub fn cure(&self) -> String {
        let (api_version, kind, plural) = self.source.resource();
        match (&self.cause, self.source) {
            (Cause::CapabilityNotGranted, _) => "allow that host capability for the policy (hostCapabilities)".into(),
            (_, Source::Registry) => {
                "state the image's user in pods.images.users, or give the PolicyServer an imagePullSecret".into()
            }
            (Cause::KindNotGranted, _) => {
                format!("add {{apiVersion: {api_version}, kind: {kind}}} to the policy's contextAwareResources")
            }
            (Cause::Forbidden, Source::Authorizer) => format!("let the PolicyServer's service account create {plural}"),
            (Cause::Forbidden, _) => format!("let the PolicyServer's service account get, list and watch {plural}"),
            (Cause::NotServed, Source::Sccs) => "use `defaults` in pods.profiles: `cluster` needs OpenShift".into(),
            (Cause::NotFound, _) => format!("create the {kind} first"),
            (Cause::NoCluster, _) => "connect the host to a cluster (kwctl: --allow-context-aware)".into(),
            (Cause::TooMany(_), _) => "split the object, or list fewer profiles in pods.profiles".into(),
            (Cause::NotServed | Cause::Other(_), _) => "try again, and see the policy-server's log if it stays".into(),
        }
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
