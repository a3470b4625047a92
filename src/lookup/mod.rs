//! The facts that come from outside a request. Checks get them through [`Cluster`] alone.

mod authorizer;
mod cluster;
mod error;

pub use authorizer::Authorizer;
pub use cluster::{Cluster, Freshness};
pub use error::{Cause, Lookup, LookupError, Source};
