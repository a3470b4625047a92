//! What refuses a pod besides its SCC, on each release.

mod authority;
mod csi;
mod escalation;
mod helm;
pub mod objects;
mod pod_security;
mod releases;
mod removed_api;
mod sccs;
mod unconfined;
mod vectors;
