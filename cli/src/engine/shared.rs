//! Keeps one copy of a value that many objects have alike.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

/// Like objects come in runs, and every value is compared with all that are remembered.
const REMEMBERED: usize = 16;

pub(super) struct Shared<T>(Mutex<VecDeque<Arc<T>>>);

impl<T: Clone + PartialEq> Shared<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn share(&self, value: &T) -> Arc<T> {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = recent.iter().find(|known| ***known == *value) {
            return known.clone();
        }
        let new = Arc::new(value.clone());
        recent.truncate(REMEMBERED - 1);
        recent.push_front(new.clone());
        new
    }
}
