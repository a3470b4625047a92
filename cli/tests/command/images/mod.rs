//! Reading images, and starting them.

mod access;
#[cfg(target_os = "linux")]
mod kernel;
mod layers;
pub mod made_up;
mod manifest_alone;
pub mod pods;
#[cfg(feature = "network")]
mod registries;
mod repairs;
mod sources;
mod trying;
mod unread;
