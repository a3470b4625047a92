//! Runs `policy.wasm` as Kubewarden does: a new instance for each request, with host calls answered from files.

#[cfg(feature = "wasmtime")]
pub mod bench;
mod cluster;
#[cfg(feature = "wasmtime")]
mod freshness;
#[cfg(feature = "wasmtime")]
pub mod generated;
mod interpreter;
mod module;
mod repository;
pub mod requests;
pub mod story;

pub use cluster::{Call, Exchange, FileCluster};
pub use module::{Module, Verdict};
pub use repository::{documents, in_repository, read_documents};
