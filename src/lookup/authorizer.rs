//! Asks the cluster's authorizer each question once in a request.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::cluster::{Cluster, Freshness};
use super::error::{Cause, Lookup, LookupError, Source};
use crate::model::access::Access;

pub struct Authorizer<'c> {
    cluster: &'c dyn Cluster,
    most_questions: usize,
    answers: RefCell<BTreeMap<Access, (Freshness, bool)>>,
}

impl<'c> Authorizer<'c> {
    pub fn new(cluster: &'c dyn Cluster, most_questions: usize) -> Self {
        Self { cluster, most_questions, answers: RefCell::default() }
    }

    pub fn allows(&self, access: &Access, freshness: Freshness) -> Lookup<bool> {
        let mut answers = self.answers.borrow_mut();
        match answers.get(access) {
            Some(&(known, allowed)) if known >= freshness => return Ok(allowed),
            None if answers.len() >= self.most_questions => {
                return Err(LookupError::new(Source::Authorizer, access, Cause::TooMany(self.most_questions)));
            }
            _ => {}
        }
        let allowed = self.cluster.can_i(access, freshness)?;
        answers.insert(access.clone(), (freshness, allowed));
        Ok(allowed)
    }
}
