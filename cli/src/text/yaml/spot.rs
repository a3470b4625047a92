//! A place in a YAML file where a value is written, or could be. It may be inside a block of text that holds YAML.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clusterfit_policy::json::{Path, Step};
use serde_json::Value;

use super::limits::Growth;
use super::node::Node;
use super::piece::{Piece, Syntax};
use super::rewrite::rewrite;
use super::split::split;
use crate::text::edits::make_place;
use crate::text::source::Source;

#[derive(Clone)]
pub struct Spot {
    pub source: Arc<Source>,
    piece: Piece,
    root: Arc<Node>,
    path: Path,
    /// A null here removes the key from what lies below, and goes no further itself.
    pub swallows_null: bool,
}

/// The same for one spot, however often its file is read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpotId(PathBuf, usize, Path);

#[derive(Clone, PartialEq)]
pub enum SpotChange {
    Set(Value),
    Remove,
    Append(Value),
}

impl Spot {
    pub fn document(source: &Arc<Source>, piece: Piece) -> Result<Self> {
        let root = piece.parse(source, &Growth::allowed_for(source))?.into();
        Ok(Self { source: source.clone(), piece, root, path: Path::default(), swallows_null: false })
    }

    pub fn documents(source: &Arc<Source>) -> Result<Vec<Self>> {
        split(source)?.into_iter().map(|piece| Self::document(source, piece)).collect()
    }

    /// The root of [`first_map`](super::first_map).
    pub fn first_map(source: &Arc<Source>) -> Option<Self> {
        Self::documents(source).ok()?.into_iter().find(|spot| spot.root.is_map())
    }

    pub fn at(&self, path: &Path) -> Self {
        Self { path: self.path.clone().join(path), ..self.clone() }
    }

    pub fn key(&self, key: &'static str) -> Self {
        self.at(&Path::of(&[key]))
    }

    pub fn items(&self) -> impl DoubleEndedIterator<Item = Self> + '_ {
        (0..self.node().map_or(0, |node| node.items().len())).map(|index| self.at(&Path::default().index(index)))
    }

    pub fn swallowing_null(self, swallows_null: bool) -> Self {
        Self { swallows_null: self.swallows_null || swallows_null, ..self }
    }

    /// None if nothing is written here.
    pub fn node(&self) -> Option<&Node> {
        self.root.at(&self.path)
    }

    pub fn text(&self) -> Option<String> {
        self.node()?.text()
    }

    /// Of as much of its path as is written.
    pub fn span(&self) -> Range<usize> {
        self.root.locate(&self.path)
    }

    pub fn id(&self) -> SpotId {
        SpotId(self.source.real_path().unwrap_or_default(), self.piece.span.start, self.path.clone())
    }

    /// The document in a block of text that starts with `|`. Its lines are YAML as they stand in the file.
    pub fn inside(&self) -> Option<Self> {
        let (node, source) = (self.node()?.resolved(), &self.source);
        source.text[node.span.clone()].starts_with('|').then_some(())?;
        let span = source.whole_line(node.span.start).end..source.whole_line(node.span.end - 1).end;
        let inside = Self::document(source, Piece { span, syntax: Syntax::Yaml }).ok()?;
        (Piece::value_of(&node.text()?, Syntax::Yaml)? == inside.root.to_value()).then_some(inside)
    }

    /// One file with these changes, and with its comments and layout.
    pub fn apply<'c>(source: &Source, changes: impl Iterator<Item = (&'c Self, &'c SpotChange)>) -> Result<Source> {
        let mut documents = BTreeMap::<usize, (&Self, Value)>::new();
        for (spot, change) in changes {
            let (_, value) = documents.entry(spot.piece.span.start).or_insert_with(|| (spot, spot.root.to_value()));
            change.make(value, &spot.path).with_context(|| format!("{} has no room for the change", source.name))?;
        }
        let (mut parts, mut done) = (Vec::new(), 0);
        for (Self { piece, root, .. }, wanted) in documents.values() {
            let rewritten = rewrite(source, piece, root, wanted)?;
            ensure!(rewritten.keeps_layout && done <= piece.span.start, "{} cannot be edited in place", source.name);
            parts.push((piece.span.clone(), rewritten.text));
            done = piece.span.end;
        }
        Ok(source.replacing(parts))
    }
}

impl SpotChange {
    fn make(&self, document: &mut Value, path: &Path) -> Option<()> {
        match (self, path.steps().last()) {
            (Self::Set(value), _) => *make_place(document, path)? = value.clone(),
            (Self::Append(item), _) => {
                let count = document.pointer(&path.pointer()).and_then(Value::as_array).map_or(0, Vec::len);
                *make_place(document, &path.clone().index(count))? = item.clone();
            }
            (Self::Remove, Some(Step::Key(key))) => {
                // Its parent may have gone already.
                let parent = document.pointer_mut(&path.ancestor(1).pointer()).and_then(Value::as_object_mut);
                parent.map(|members| members.shift_remove(key.as_ref()));
            }
            (Self::Remove, _) => return None,
        }
        Some(())
    }
}
