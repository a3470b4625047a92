//! YAML and JSON as kubectl reads them, with the position of every value.

mod node;
mod parse;
mod scalar;

pub use node::{Data, Entry, Node, Style};
pub use parse::{UNRENDERED, parse};
