//! Tests of the built `policy.wasm`. They share one binary, so that the module is compiled once.

mod owner_vectors;
mod scc_vectors;
mod support;
