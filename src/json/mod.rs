//! Reads requests in place and splices edits into their bytes.
//!
//! A JSON tree costs more than the checks do, and a typed round trip drops the fields that it does not
//! know. So the reader borrows what the checks need and skips the rest, and patches copy the original text.

mod error;
mod path;
mod raw;
mod read;
mod reader;
mod scan;
mod selector;
mod splice;

pub use crate::read_struct;
pub use error::ReadError;
pub use path::{Path, Step};
pub use raw::Raw;
pub(crate) use read::read_enum;
pub use read::{Read, Text};
pub use reader::{Keys, Reader, Shape};
pub use selector::Selector;
pub use splice::{Change, Edit, Value, splice};
