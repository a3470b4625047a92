//! What refuses a pod besides its SCC, on each release.

mod authority;
mod csi;
mod escalation;
mod helm;
pub mod objects;
mod pod_security;
mod releases;
mod sccs;
mod vectors;
