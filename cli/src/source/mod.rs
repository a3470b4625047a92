//! Files: finding them, reading them and replacing them.

mod name;
mod repository;
mod text;
mod walk;

pub use name::shown_path;
pub use repository::{Repository, real_path};
pub use text::Source;
pub use walk::{distinct, files_below, walk};
