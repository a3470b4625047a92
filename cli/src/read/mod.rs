//! Turns the paths on the command line into objects: files, charts, overlays, and what Flux and Argo CD install. It never judges.

mod alternatives;
pub mod authorship;
pub mod charts;
mod errors;
mod find;
mod follow;
mod forest;
mod gathered;
mod gitops;
mod inflation;
mod install;
mod kinship;
mod kustomization;
mod load;
pub mod manifests;
mod mirror;
mod overlay;
mod passed_over;
mod plain;
mod rivals;
pub mod settings;
mod unjudged;
mod variables;
mod walk;

pub use self::alternatives::{Alternative, Choice, choices};
pub use self::errors::EmptyStream;
pub use self::gathered::Sources;
pub use self::kinship::{includer_of, user_of};
pub use self::kustomization::{Kustomization, folder_of as kustomization_folder};
pub use self::load::Reach;
pub use self::overlay::Overlay;
pub use self::passed_over::{PassedOver, Reason};
pub use self::plain::{objects_in, texts_in};
pub use self::rivals::rivals;
pub use self::unjudged::Unjudged;
