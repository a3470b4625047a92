//! Other programs: the one way to run them, and what keeps a signal from leaving anything behind.

mod interrupt;
mod process;
mod temporary;

pub use interrupt::{Cleanup, is_interrupted, uninterrupted};
pub use process::{Answer, Process, text_of};
pub use temporary::PrivateFolder;
