//! Which items of a list a change keeps.

use serde_json::Value;

/// For each of a list's `count` items, what it becomes in `wanted`, or None if it is removed.
pub(crate) fn survivors(count: usize, wanted: &[Value], item: impl Fn(usize) -> Value) -> Vec<Option<&Value>> {
    let mut left = wanted;
    let counterpart = |index| {
        let (next, rest) =
            left.split_first().filter(|(next, _)| count - index <= left.len() || item(index) == **next)?;
        left = rest;
        Some(next)
    };
    (0..count).map(counterpart).collect()
}
