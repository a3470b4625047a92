//! A bound on the work of one request, since a host turns a timeout into a rejection with no cause.
//!
//! Work that grows with the product of two inputs is paid for before it is done, in estimated instructions.

use std::cell::Cell;

pub(crate) struct Budget {
    /// None once something could not be paid for.
    left: Cell<Option<u64>>,
}

impl Budget {
    pub fn new(steps: u64) -> Self {
        Self { left: Cell::new(Some(steps)) }
    }

    /// Pays for `count` things of `steps` each. After a "no", the caller's result is thrown away.
    #[must_use]
    pub fn affords(&self, count: usize, steps: usize) -> bool {
        let cost = (count as u64).saturating_mul(steps as u64);
        self.left.set(self.left.get().and_then(|left| left.checked_sub(cost)));
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.left.get().is_none()
    }
}
