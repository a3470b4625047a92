//! The part of a file that holds one document.

use std::ops::Range;

use anyhow::Result;

use super::limits::Growth;
use super::node::Node;
use super::{build, json};
use crate::text::source::Source;

#[derive(Clone, Debug)]
pub struct Piece {
    /// With the comments around the document.
    pub span: Range<usize>,
    pub syntax: Syntax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Yaml,
}

impl Piece {
    pub fn parse(&self, source: &Source, growth: &Growth) -> Result<Node> {
        match self.syntax {
            Syntax::Json => json::document(source, self.span.clone()),
            Syntax::Yaml => build::document(source, self.span.clone(), growth),
        }
    }

    /// What this text would come to as a piece of its own. None if it is not valid.
    pub fn value_of(text: &str, syntax: Syntax) -> Option<serde_json::Value> {
        let source = Source::new("", text.to_owned());
        let root = Self { span: 0..text.len(), syntax }.parse(&source, &Growth::allowed_for(&source));
        root.ok().map(|root| root.to_value())
    }
}
