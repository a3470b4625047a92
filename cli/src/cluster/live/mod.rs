//! What a live cluster adds to the objects from files.

mod authority;
mod connection;
mod facts;
mod stored;
mod webhooks;

pub use self::connection::Cluster;
pub use self::facts::{Facts, RANGE_ANNOTATION, file_of, mode_of};
pub use self::stored::add_facts;
