//! Files: finding them and reading them.

mod failure;
mod ignored;
mod name;
mod passed_over;
mod patterns;
mod repository;
mod text;
mod walk;

pub use failure::{Failure, Failures};
pub use ignored::IgnoreRules;
pub use name::shown_path;
pub use passed_over::{PassedOver, Reason};
pub use patterns::Patterns;
pub use repository::{Repository, real_path};
pub use text::Source;
pub use walk::{Walk, Walked};
