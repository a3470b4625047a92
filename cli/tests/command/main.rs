//! Tests of the `clusterfit` binary, run as a user runs it.

mod cases;
mod check;
mod corpus;
mod finalizers;
mod fix;
mod formats;
mod grant;
mod input;
mod rbac_vectors;
mod support;
