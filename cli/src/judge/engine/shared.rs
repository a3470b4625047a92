//! Keeps one copy of a value that many objects have alike.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

/// Like objects come in runs, and every value is compared with all that are remembered.
const REMEMBERED: usize = 16;

/// For types whose clones share their content.
pub(super) struct Shared<T>(Mutex<VecDeque<T>>);

impl<T: Clone + PartialEq> Shared<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Replaces the value with a clone of an equal one, if there has been one lately.
    pub fn share(&self, value: &mut T) {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = recent.iter().find(|known| *known == value) {
            *value = known.clone();
        } else {
            recent.truncate(REMEMBERED - 1);
            recent.push_front(value.clone());
        }
    }
}
