//! Turns the paths on the command line into manifests: files, charts and kustomizations.

mod errors;
mod find;
mod gathered;
mod kustomization;
mod left_out;
mod overlay;
mod overlay_trace;
mod rounds;

pub use errors::EmptyStream;
pub use gathered::Sources;
pub(crate) use kustomization::file_in as kustomization_in;
