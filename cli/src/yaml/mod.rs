//! YAML and JSON as kubectl reads them, with the position of every value.

mod build;
mod events;
mod json;
mod limits;
mod node;
mod piece;
pub mod print;
mod scalar;
mod split;
mod syntax_error;
pub mod trivia;

use anyhow::Result;

pub use limits::Growth;
pub use node::{Data, Entry, Node, Style};
pub use piece::{Piece, Syntax};
pub use split::split;
pub use syntax_error::UNRENDERED;

use crate::source::Source;

/// The documents of a YAML stream, or of JSON values that follow one another as `jq` prints them.
pub fn parse(source: &Source) -> Result<Vec<Node>> {
    let growth = Growth::allowed_for(source);
    split(source)?.iter().map(|piece| piece.parse(source, &growth)).collect()
}
