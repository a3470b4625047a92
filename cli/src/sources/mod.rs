//! Turns the paths on the command line into manifests: files, charts and kustomizations.

mod alternatives;
mod errors;
mod find;
mod gathered;
mod kustomization;
mod load;
mod mirror;
mod overlay;

pub use alternatives::{Alternative, Choice, choices};
pub use errors::EmptyStream;
pub use gathered::Sources;
pub use kustomization::Kustomization;
pub use kustomization::{folder_of as kustomization_folder, user_of as kustomization_using};
pub use overlay::Overlay;
