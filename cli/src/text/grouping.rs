//! Grouping that keeps the order of the input.

use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};

/// The values of each key, with the keys in the order of their first appearance.
pub(crate) fn grouped<K: Eq + Hash, V>(entries: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups = IndexMap::<K, Vec<V>>::new();
    for (key, value) in entries {
        groups.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(value);
    }
    groups.into_iter().collect()
}

/// Each item once, in the order of its first appearance.
pub(crate) fn distinct<T: Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    IndexSet::<T>::from_iter(items).into_iter().collect()
}
