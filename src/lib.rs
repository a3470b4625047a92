//! clusterfit's engine, and the waPC entry points that make it a Kubewarden policy.
//!
//! [`judge`] is the one way through. It takes a [`Request`], the user's [`Settings`] and the host's [`Options`], asks a
//! [`Cluster`] for facts, and returns a [`Decision`].
//!
//! ```
//! use clusterfit_policy::{Cluster, Options, Request, Settings, judge};
//!
//! fn is_admitted(request: &str, cluster: &dyn Cluster) -> Result<bool, clusterfit_policy::ReadError> {
//!     let settings = Settings::parse(r#"{"pods": {"action": "deny"}}"#)?;
//!     let decision = judge(&Request::parse(request)?, &settings, cluster, &Options::ADMISSION)?;
//!     Ok(!decision.is_refused())
//! }
//! ```
//!
//! The crate serves the module and the `clusterfit` command, and its API changes with them.

#![deny(unsafe_code)]

// From the bottom up: each module imports only those before it.
pub mod text;

pub mod json;

pub mod model;

pub mod settings;

mod lookup;

mod options;

mod cure;

mod decision;

mod verdict;

mod checks;

mod wording;

mod engine;

pub mod kubewarden;

pub use cure::{Cure, FirstStep, Loss, NewScc, OfferedProfile, Purpose, SccKey};
pub use decision::{Allowed, Choice, Decision, Finding, MAX_FINDINGS, Outcome, Report};
pub use engine::judge;
pub use json::{Change, Edit, Path, ReadError, Value};
pub use lookup::{Cause, Cluster, Freshness, Lookup, LookupError, Source};
pub use model::access::{Access, Permission};
pub use model::claim::Claim;
pub use model::crd::Crd;
pub use model::grant::{Grant, Subject};
pub use model::hazard::{DataVolume, Hazard};
pub use model::image::ImageUser;
pub use model::namespace::Namespace;
pub use model::release::Release;
pub use model::request::{Request, User};
pub use model::rule::Rule;
pub use model::scc::Scc;
pub use options::{Limits, Options};
pub use settings::Settings;
pub use wording::message;

#[cfg(target_arch = "wasm32")]
#[expect(unsafe_code, reason = "the host finds this function by its name")]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    use kubewarden::cluster::Kubewarden;
    use kubewarden::protocol::{validate, validate_settings};
    use kubewarden_policy_sdk::protocol_version_guest;
    use kubewarden_policy_sdk::wapc_guest::{host_call, register_function};

    register_function("validate", |payload| {
        let cluster = Kubewarden::new(|namespace, operation, body| {
            host_call("kubewarden", namespace, operation, body).map_err(|error| error.to_string())
        });
        Ok(validate(payload, &cluster).into_bytes())
    });
    register_function("validate_settings", |payload| Ok(validate_settings(payload).into_bytes()));
    register_function("protocol_version", protocol_version_guest);
}
