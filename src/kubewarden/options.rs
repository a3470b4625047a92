//! How a request from Kubewarden is judged.

use crate::lookup::LookupError;
use crate::model::request::Request;
use crate::options::{Limits, Options};

/// A request on its way through the API server.
const WEBHOOK: Options = Options {
    // The host allows a request about a second, and each look-up is a round trip. A registry has no time limit at all.
    limits: Limits { questions: 512, owners: 64, image_lookups: 8, steps: 700_000_000 },
    // The policy stays out of the control plane's way.
    exempt_by_default: &["kube-system"],
    confirms_cached_refusals: true,
    defers_to_openshift: true,
    makes_ids_last: true,
    lookup_advice: |error| Some(LookupError::cure(error)),
    ..Options::ADMISSION
};

/// The audit scanner drops warnings, and counts a patch as a pass.
pub(crate) const AUDIT: Options =
    Options { is_object_stored: true, fails_every_violation: true, confirms_cached_refusals: false, ..WEBHOOK };

/// The audit scanner sends stored objects, and names no user.
pub(crate) fn options_for(request: &Request<'_>) -> Options {
    if request.user.name.is_empty() { AUDIT } else { WEBHOOK }
}
