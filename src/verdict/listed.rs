//! A list that is cut short, and knows by how much.

use crate::decision::MAX_FINDINGS;

pub(crate) struct Listed<T> {
    pub items: Vec<T>,
    pub unlisted: usize,
}

impl<T> Listed<T> {
    /// Describes as many of `all` as a report holds, and counts the rest.
    pub fn of<S>(all: impl IntoIterator<Item = S>, describe: impl FnMut(S) -> T) -> Self {
        let mut all = all.into_iter();
        let items = all.by_ref().take(MAX_FINDINGS).map(describe).collect();
        Self { items, unlisted: all.count() }
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}
