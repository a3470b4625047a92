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

impl Data {
    /// A scalar as the key of a map.
    pub(super) fn into_key(self) -> Box<str> {
        match self {
            Self::Text(text) => text,
            data => Node { span: 0..0, data }.text().unwrap_or_default().into(),
        }
    }
}

impl Entry {
    /// The maps that a merge key brings in. Of these, an earlier one prevails.
    pub fn merged(&self) -> &[Node] {
        match &self.value.data {
            _ if self.key.is_some() => &[],
            Data::List(_, items) => items,
            Data::Anchored(inner) if matches!(inner.data, Data::List(..)) => inner.items(),
            _ => std::slice::from_ref(&self.value),
        }
    }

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

    /// As written, with merge keys and repeated keys.
    pub fn own_entries(&self) -> &[Entry] {
        match &self.resolved().data {
            Data::Map(_, entries) => entries,
            _ => &[],
        }
    }

    /// The entries that count, in the order of the text.
    pub fn entries(&self) -> Vec<(&str, &Entry)> {
        let mut entries = Vec::new();
        self.gather_entries(&mut HashSet::new(), &mut entries);
        entries.reverse();
        entries
    }

    /// From the back, since for kubectl a later entry prevails, even if it is merged in.
    fn gather_entries<'n>(&'n self, seen: &mut HashSet<&'n str>, found: &mut Vec<(&'n str, &'n Entry)>) {
        for entry in self.own_entries().iter().rev() {
            found.extend(entry.key.as_deref().filter(|key| seen.insert(key)).map(|key| (key, entry)));
            entry.merged().iter().for_each(|map| map.gather_entries(seen, found));
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.own_entries().iter().rev().find_map(|entry| match &entry.key {
            Some(own) => (**own == *key).then_some(entry),
            None => entry.merged().iter().find_map(|map| map.entry(key)),
        })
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
            Data::Map(_, entries) if is_plainly_unique(entries) => {
                serializer.collect_map(entries.iter().filter_map(|entry| Some((entry.key.as_deref()?, &entry.value))))
            }
            Data::Map(..) => serializer.collect_map(self.entries().into_iter().map(|(key, entry)| (key, &entry.value))),
            Data::Anchored(node) | Data::Alias(node) => node.serialize(serializer),
        }
    }
}

/// Whether a small map has no merge key and no key twice, which saves nearly every map from being hashed.
fn is_plainly_unique(entries: &[Entry]) -> bool {
    let is_new =
        |(at, entry): (usize, &Entry)| entry.key.is_some() && entries[..at].iter().all(|seen| seen.key != entry.key);
    entries.len() <= 24 && entries.iter().enumerate().all(is_new)
}
