//! Container images: where they come from, and what they hold.

mod accounts;
mod cache;
mod capabilities;
mod catalog;
mod configuration;
mod file;
mod image;
mod layer;
mod limits;
mod local;
mod location;
mod pax;
mod permissions;
#[cfg(feature = "network")]
mod registry;
mod store;
mod stream;
mod table;

pub use self::capabilities::Capabilities;
pub use self::catalog::Images;
pub use self::file::{File, Kind, base_name, is_shell};
pub use self::image::Image;
pub use self::location::{Location, Packaging};
pub use self::permissions::{Access, Process};
pub use self::table::{FileId, FileTable, Resolved};
