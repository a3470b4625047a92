//! Files: finding them, reading them and replacing them.

mod name;
mod text;
mod walk;

pub use name::shown_path;
pub use text::Source;
pub use walk::{distinct, files_below, walk};
