//! Tests of the built `policy.wasm`. They share one binary, so that the module is compiled once.

mod agreement;
mod cases;
mod cost;
mod cures;
mod faults;
mod harm;
mod images;
mod imports;
mod lasting;
mod manual;
mod modes;
mod namespaces;
mod owner_vectors;
mod owners;
mod packaging;
mod pods;
mod profiles;
mod properties;
mod repair;
mod robustness;
mod scc_vectors;
mod settings;
mod stories;
mod support;
mod templates;
