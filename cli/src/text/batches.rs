//! Works on a long list side by side, and holds the results of one batch at a time.

use rayon::prelude::*;

/// Enough items to keep every core busy, and few enough that their results take little room.
pub const BATCH: usize = 4096;

/// The results, in the order of the items. A batch is started only when its first result is asked for.
pub(crate) fn map_in_batches<'i, T: Sync, R: Send>(
    items: &'i [T],
    size: usize,
    work: impl Fn(&'i T) -> R + Sync,
) -> impl Iterator<Item = R> {
    items.chunks(size).flat_map(move |batch| batch.par_iter().map(&work).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_keep_their_order_and_later_batches_wait() {
        let done = AtomicUsize::new(0);
        let mut doubled = map_in_batches(&[1, 2, 3, 4, 5], 2, |item| {
            done.fetch_add(1, Ordering::Relaxed);
            item * 2
        });
        assert_eq!((doubled.next(), done.load(Ordering::Relaxed)), (Some(2), 2));
        assert_eq!(Vec::from_iter(doubled), [4, 6, 8, 10]);
    }
}
