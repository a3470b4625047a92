//! Tests of the `clusterfit` binary, run as a user runs it.

mod additions;
mod admission;
mod alternatives;
mod broad_grant;
mod cases;
mod charts;
mod check;
mod children;
mod corpus;
mod cures;
mod custom;
mod data;
mod encrypted;
mod faults;
#[cfg(unix)]
mod files;
mod finalizers;
mod fix;
#[cfg(unix)]
mod foreign;
mod formats;
mod gate;
mod grant;
mod images;
mod input;
mod installers;
mod kustomize;
mod least_grant;
#[cfg(feature = "network")]
mod live;
mod necessities;
mod node;
mod plain;
#[cfg(unix)]
mod programs;
mod rbac_vectors;
mod source;
mod spellings;
mod subresources;
mod support;
#[cfg(unix)]
mod walk;
