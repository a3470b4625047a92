//! YAML and JSON as kubectl reads them, with the position of every value.

mod build;
mod editor;
mod events;
mod json;
mod limits;
mod lists;
mod node;
mod piece;
pub mod print;
mod rewrite;
mod scalar;
mod split;
mod spot;
mod syntax_error;
mod trivia;

use anyhow::Result;

pub use self::limits::Growth;
pub(super) use self::lists::survivors;
pub use self::node::{Data, Entry, Node};
pub use self::piece::{Piece, Syntax};
pub use self::rewrite::rewrite;
pub use self::split::split;
pub use self::spot::{Spot, SpotChange, SpotId};
pub use self::syntax_error::UNRENDERED;
use super::source::Source;

/// The documents of a YAML stream, or of JSON values that follow one another as `jq` prints them.
pub fn parse(source: &Source) -> Result<Vec<Node>> {
    let growth = Growth::allowed_for(source);
    split(source)?.iter().map(|piece| piece.parse(source, &growth)).collect()
}

/// The document that counts in a file which holds one map, such as a kustomization or a `Chart.yaml`.
pub fn first_map(source: &Source) -> Result<Option<Node>> {
    Ok(parse(source)?.into_iter().find(Node::is_map))
}
