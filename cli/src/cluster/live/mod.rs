//! What a live cluster adds to the objects from files.

mod authority;
mod connection;
mod facts;
mod stored;
mod webhooks;

pub use self::connection::Cluster;
pub use self::facts::{Facts, file_of};
pub use self::stored::add_facts;
