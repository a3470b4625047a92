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
        // A checked product of 64 bits is slow in WebAssembly, and one of two 32-bit numbers cannot overflow.
        let [count, steps] = [count, steps].map(|factor| u64::from(u32::try_from(factor).unwrap_or(u32::MAX)));
        self.affords_steps(count.wrapping_mul(steps))
    }

    #[must_use]
    pub fn affords_steps(&self, steps: u64) -> bool {
        self.left.set(self.left.get().and_then(|left| left.checked_sub(steps)));
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.left.get().is_none()
    }
}
