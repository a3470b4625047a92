//! Tests of the `clusterfit` binary, run as a user runs it.

mod admission;
mod broad_grant;
mod cases;
mod charts;
mod check;
mod corpus;
mod custom;
mod faults;
mod finalizers;
mod fix;
mod formats;
mod gate;
mod grant;
mod images;
mod input;
#[cfg(feature = "network")]
mod live;
mod rbac_vectors;
mod spellings;
mod support;
