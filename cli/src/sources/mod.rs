//! Turns the paths on the command line into manifests: files, charts and kustomizations.

mod alternatives;
mod errors;
mod find;
mod gathered;
mod kustomization;
mod load;
mod mirror;
mod overlay;
mod overlay_trace;
mod rounds;

pub use errors::EmptyStream;
pub use gathered::Sources;
pub use kustomization::{folder_of as kustomization_folder, user_of as kustomization_using};
pub use overlay::Overlay;
