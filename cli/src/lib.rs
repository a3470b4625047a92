//! The `clusterfit` command: manifests in, the policy's own engine against an offline cluster, reports out.
//!
//! The command line is the interface. The library exists for the binary and for this workspace's tests.

pub mod check;
pub mod explain;
pub mod fix;
pub mod grant;
pub mod input;
pub mod lints;
pub mod offline;
pub mod report;
pub mod settings;
pub mod source;
pub mod yaml;
