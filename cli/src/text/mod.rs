//! Files, places in them, and YAML: parse, print and edit in place.

mod batches;
pub mod denials;
mod drafts;
mod edits;
mod expression;
mod failure;
mod file_name;
pub(crate) mod grouping;
pub mod json_patch;
mod patterns;
mod repository;
pub mod secrets;
mod source;
pub mod template;
pub mod terminal;
pub mod tree;
pub mod yaml;

pub use self::batches::BATCH;
pub(crate) use self::batches::map_in_batches;
pub use self::drafts::Drafts;
pub(crate) use self::edits::{add_edit, edited, make_place, spliced, to_json};
pub(crate) use self::expression::pattern;
pub use self::failure::{Failure, Failures};
pub use self::file_name::shown_path;
pub use self::patterns::Patterns;
pub use self::repository::{Repository, real_path, shortened};
pub use self::source::{Source, SourceId};
pub use self::terminal::{print, print_styled, say};
