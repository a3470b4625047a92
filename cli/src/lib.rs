//! The `clusterfit` command: manifests in, the policy's own engine against an offline cluster, reports out.
//!
//! The command line is the interface. The library exists for the binary and for this workspace's tests.

pub mod cluster;
pub mod commands;
pub mod cure;
#[cfg(feature = "network")]
pub mod diagnose;
pub mod judge;
pub mod model;
pub mod read;
pub mod report;
pub mod text;
pub mod tools;
pub mod trace;
