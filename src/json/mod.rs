//! Reads requests in place and splices edits into their bytes.
//!
//! A JSON tree costs more than the checks do, and a typed round trip drops the fields that it does not
//! know. So the reader borrows what the checks need and skips the rest, and patches copy the original text.

mod declare;
mod error;
mod path;
mod raw;
mod read;
mod reader;
mod scan;
mod selector;
mod splice;

pub use crate::read_struct;
pub(crate) use declare::{declare_enum, declare_struct, read_enum};
pub use error::ReadError;
pub use path::{Path, Step};
pub use reader::{Keys, Raw, Read, Reader, Shape, Text};
pub use selector::Selector;
pub use splice::{Change, Edit, Value, splice};
