//! clusterfit's engine, and the waPC entry points that make it a Kubewarden policy.
//!
//! [`admission::decide`] is the one way through: a request and settings go in, the checks ask a
//! [`cluster::Cluster`] for facts, and findings and edits come out as data.

#![deny(unsafe_code)]

pub mod admission;
pub mod cluster;
pub mod decision;
pub mod grant;
pub mod ids;
pub mod json;
pub mod message;
pub mod model;
pub mod namespaces;
pub mod object;
pub mod owners;
pub mod pods;
pub mod protocol;
pub mod request;
pub mod rule;
pub mod settings;
pub mod text;

#[cfg(target_arch = "wasm32")]
#[expect(unsafe_code, reason = "the host finds this function by its name")]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    use kubewarden_policy_sdk::wapc_guest::{host_call, register_function};

    register_function("validate", |payload| {
        let cluster = cluster::Kubewarden::new(|namespace, operation, body| {
            host_call("kubewarden", namespace, operation, body).map_err(|error| error.to_string())
        });
        Ok(protocol::validate(payload, &cluster).into_bytes())
    });
    register_function("validate_settings", |payload| Ok(protocol::validate_settings(payload).into_bytes()));
    register_function("protocol_version", |_| Ok(protocol::VERSION.into()));
}
