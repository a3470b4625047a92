//! What becomes of a complaint once it has been held against the cluster as it is now.

use clusterfit_policy::{Permission, Subject};

use crate::diagnose::answer::{Offer, Problem};
use crate::diagnose::refusal::Need;

pub enum Trace {
    /// What RBAC shows to be lacking in this namespace, or cluster-wide if it is empty.
    Lacks(Vec<Lack>, String),
    /// What the server has named, and this service account still may not do.
    Forbids(Subject, Vec<Missing>),
    /// What has changed since, or why it is not followed up.
    Settled(String),
    /// The cause as far as it is known, and what to do.
    Told(Problem, String, Vec<Offer>),
    /// Another diagnosis tells of it, or its object is gone.
    Moot,
}

/// A permission that a service account lacks, wherever that is.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Lack {
    pub subject: Subject,
    pub permission: Permission,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Missing {
    pub need: Need,
    /// None if it is too much to give on the word of a log or an event.
    pub permission: Option<Permission>,
    /// Whether the server could be asked.
    pub is_confirmed: bool,
}

impl Trace {
    pub fn advising(problem: Problem, cause: impl Into<String>, advice: &str) -> Self {
        Self::Told(problem, cause.into(), vec![Offer::advice(advice)])
    }
}
