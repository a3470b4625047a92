//! The `clusterfit` command: manifests in, the policy's own engine against an offline cluster, reports out.
//!
//! The command line is the interface. The library exists for the binary and for this workspace's tests.

pub mod access;
mod admission;
pub mod batches;
mod broad_grant;
pub mod charts;
pub mod check;
pub mod config;
mod custom;
mod edits;
mod engine;
pub mod explain;
pub mod fix;
pub mod grant;
mod ids;
pub mod images;
pub mod input;
pub mod installation;
pub mod judged;
pub mod lints;
#[cfg(feature = "network")]
pub mod live;
pub mod offline;
pub mod options;
mod overlay_trace;
pub mod owners;
pub mod pod;
pub mod report;
mod rounds;
pub mod runtime;
mod secrets;
pub mod settings;
mod severity;
pub mod source;
pub mod sources;
pub mod terminal;
mod tools;
pub mod traced;
pub mod trial;
pub mod typed;
#[cfg(feature = "network")]
pub mod why;
pub mod yaml;
