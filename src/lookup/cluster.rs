//! What a host must be able to look up.

use super::error::Lookup;
use crate::json::Path;
use crate::model::access::Access;
use crate::model::claim::Claim;
use crate::model::crd::Crd;
use crate::model::hazard::Hazard;
use crate::model::image::ImageUser;
use crate::model::namespace::Namespace;
use crate::model::scc::Scc;

/// Whether an answer that is a few seconds old will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freshness {
    Cached,
    Current,
}

/// The cluster that a request is judged for.
pub trait Cluster {
    fn namespace(&self, name: &str, freshness: Freshness) -> Lookup<Namespace>;
    fn namespaces(&self) -> Lookup<Vec<Namespace>>;
    fn sccs(&self) -> Lookup<Vec<Scc>>;
    fn crd(&self, name: &str) -> Lookup<Option<Crd>>;
    fn crds(&self) -> Lookup<Vec<Crd>>;
    fn can_i(&self, access: &Access, freshness: Freshness) -> Lookup<bool>;
    fn image_user(&self, image: &str) -> Lookup<ImageUser>;

    /// Whether this service account is known to mount its token into the pods that leave that open.
    fn mounts_token(&self, _namespace: &str, _account: &str) -> bool {
        false
    }

    /// None if the claim does not exist, or if the host is not meant to read claims.
    fn claim(&self, _namespace: &str, _name: &str, _freshness: Freshness) -> Lookup<Option<Claim>> {
        Ok(None)
    }

    /// What stands against other IDs for the pod whose spec is at this path of the request's object.
    fn hazard(&self, _spec: &Path) -> Option<Hazard> {
        None
    }
}
