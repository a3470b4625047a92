//! Turns the paths on the command line into manifests: files, charts and kustomizations.

mod find;
mod gathered;
mod kustomization;
mod overlay;
mod overlay_trace;
mod rounds;

pub use gathered::{EmptyStream, Sources};
