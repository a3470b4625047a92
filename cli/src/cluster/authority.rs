//! Puts each distinct question to a live cluster once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::model::{Authority, Question};

/// The error is one line that is fit to show.
type Answer = Result<bool, String>;

pub(super) struct AskedOnce<'a> {
    authority: &'a dyn Authority,
    answers: Mutex<HashMap<Vec<String>, Arc<OnceLock<Answer>>>>,
}

impl<'a> AskedOnce<'a> {
    pub fn new(authority: &'a dyn Authority) -> Self {
        Self { authority, answers: Mutex::default() }
    }

    /// A question that the person logged in may not ask grants nothing.
    pub fn allows(&self, question: Question<'_>) -> Answer {
        let Question { user, verb, group, resource, namespace, name } = question;
        let parts = [verb, group, resource, namespace, name, &user.name];
        let key = parts.into_iter().map(str::to_owned).chain(user.groups.iter().cloned()).collect();
        let answer = self.answers.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let ask = || match self.authority.allows(question) {
            Ok(answer) => Ok(answer == Some(true)),
            Err(error) => Err(format!("{error:#}").replace(char::is_control, " ")),
        };
        answer.get_or_init(ask).clone()
    }
}
