//! A document as it is written, and as it reads once aliases and merge keys are followed.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use clusterfit_policy::json::{Path, Step};
use serde::{Serialize, Serializer};

#[derive(Debug)]
pub struct Node {
    pub span: Range<usize>,
    pub data: Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Block,
    Flow,
}

#[derive(Debug)]
pub enum Data {
    Null,
    Bool(bool),
    Number(serde_json::Number),
    Text(Box<str>),
    List(Style, Box<[Node]>),
    Map(Style, Box<[Entry]>),
    /// A value that aliases may refer to, at the place where it is written.
    Anchored(Arc<Node>),
    Alias(Arc<Node>),
}

#[derive(Debug)]
pub struct Entry {
    /// None for the merge key `<<`.
    pub key: Option<Box<str>>,
    pub key_span: Range<usize>,
    pub value: Node,
}

impl Entry {
    pub fn span(&self) -> Range<usize> {
        self.key_span.start..self.value.span.end.max(self.key_span.end)
    }
}

impl Node {
    /// The value behind an anchor or an alias.
    pub fn resolved(&self) -> &Node {
        match &self.data {
            Data::Anchored(node) | Data::Alias(node) => node,
            _ => self,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.resolved().data, Data::Map(..))
    }

    pub fn items(&self) -> &[Node] {
        match &self.resolved().data {
            Data::List(_, items) => items,
            _ => &[],
        }
    }

    /// Each written entry with the map that holds it, the prevailing ones first: later keys before
    /// earlier ones, and a map's own before those that it merges.
    pub fn written_entries(&self) -> Vec<(&Node, &Entry)> {
        let map = self.resolved();
        let Data::Map(_, entries) = &map.data else { return Vec::new() };
        let mut written: Vec<_> =
            entries.iter().rev().filter(|entry| entry.key.is_some()).map(|entry| (map, entry)).collect();
        for Entry { value, .. } in entries.iter().filter(|entry| entry.key.is_none()) {
            written.extend(value.written_entries());
            written.extend(value.items().iter().flat_map(Node::written_entries));
        }
        written
    }

    /// The entries that count, in the order of the text.
    pub fn entries(&self) -> Vec<(&str, &Entry)> {
        let mut seen = HashSet::new();
        let keyed = self.written_entries().into_iter().filter_map(|(_, entry)| Some((entry.key.as_deref()?, entry)));
        let mut entries: Vec<_> = keyed.filter(|(key, _)| seen.insert(*key)).collect();
        entries.reverse();
        entries
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.written_entries().into_iter().map(|(_, entry)| entry).find(|entry| entry.key.as_deref() == Some(key))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn child(&self, step: &Step) -> Option<&Node> {
        match step {
            Step::Key(key) => self.get(key),
            Step::Index(index) => self.items().get(*index),
        }
    }

    pub fn at(&self, path: &Path) -> Option<&Node> {
        path.steps().iter().try_fold(self, Node::child)
    }

    /// A scalar as text, whatever its type.
    pub fn text(&self) -> Option<String> {
        match &self.resolved().data {
            Data::Text(text) => Some(text.to_string()),
            Data::Bool(value) => Some(value.to_string()),
            Data::Number(value) => Some(value.to_string()),
            _ => None,
        }
    }

    pub fn text_at(&self, keys: &[&str]) -> Option<String> {
        keys.iter().try_fold(self, |node, key| node.get(key))?.text()
    }

    /// Where the path is written, or as much of it as exists.
    pub fn locate(&self, path: &Path) -> Range<usize> {
        let (mut node, mut span) = (self, self.span.clone());
        for step in path.steps() {
            let Some(child) = node.child(step) else { break };
            span = match step {
                Step::Key(key) => node.entry(key).map_or(span, Entry::span),
                Step::Index(_) => child.span.clone(),
            };
            node = child;
        }
        span
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key is a string")
    }

    pub fn to_value(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("every key is a string")
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.data {
            Data::Null => serializer.serialize_unit(),
            Data::Bool(value) => value.serialize(serializer),
            Data::Number(value) => value.serialize(serializer),
            Data::Text(value) => value.serialize(serializer),
            Data::List(_, items) => items.serialize(serializer),
            Data::Map(..) => serializer.collect_map(self.entries().into_iter().map(|(key, entry)| (key, &entry.value))),
            Data::Anchored(node) | Data::Alias(node) => node.serialize(serializer),
        }
    }
}
