//! The facts that come from outside a request. Checks get them through [`Cluster`] alone.

mod access;
mod error;
mod facts;
mod kubewarden;

pub use access::{Access, Authorizer, Permission, Verb};
pub use error::{Cause, Lookup, LookupError, Source};
pub use facts::{Crd, Namespace};
pub use kubewarden::Kubewarden;

use crate::pods::ImageUser;
use crate::pods::profile::Scc;

/// Whether an answer that is a few seconds old will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freshness {
    Cached,
    Current,
}

pub trait Cluster {
    fn namespace(&self, name: &str, freshness: Freshness) -> Lookup<Namespace>;
    fn namespaces(&self) -> Lookup<Vec<Namespace>>;
    fn sccs(&self) -> Lookup<Vec<Scc>>;
    fn crd(&self, name: &str) -> Lookup<Option<Crd>>;
    fn crds(&self) -> Lookup<Vec<Crd>>;
    fn can_i(&self, access: &Access, freshness: Freshness) -> Lookup<bool>;
    fn image_user(&self, image: &str) -> Lookup<ImageUser>;
}
