//! Changes a document until it reads as a wanted value, and no further.
//!
//! An anchor's value is changed where it is written. An alias that must not follow it is spelt out.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Map, Value};

use super::editor::{Addition, Editor, Place};
use super::lists::survivors;
use super::node::{Data, Entry, Node, Style};
use super::piece::{Piece, Syntax};
use super::print;
use crate::text::source::Source;

pub struct Rewritten {
    /// What takes the place of the piece.
    pub text: String,
    /// False if no small edit would do, so that the document was written anew below its comments.
    pub keeps_layout: bool,
}

/// `root` is the piece's document. The result has been read again and compared with `wanted`.
pub fn rewrite(source: &Source, piece: &Piece, root: &Node, wanted: &Value) -> Result<Rewritten> {
    let editor = || Editor::new(&source.text, piece.span.clone());
    let mut rewriter = Rewriter { editor: editor(), root, anchors: HashMap::new(), lost: BTreeMap::new() };
    rewriter.reconcile(root, wanted);
    let is_right = |text: &str| Piece::value_of(text, piece.syntax).as_ref() == Some(wanted);
    let text = rewriter.editor.finish();
    if is_right(&text) {
        return Ok(Rewritten { text, keeps_layout: true });
    }
    let text = editor().written_anew(root, wanted);
    if piece.syntax == Syntax::Yaml && is_right(&text) {
        return Ok(Rewritten { text, keeps_layout: false });
    }
    Err(source.error(root.span.start, "cannot repair this document without changing other values; nothing was written"))
}

struct Rewriter<'s> {
    editor: Editor<'s>,
    root: &'s Node,
    /// What each anchor that has been passed stands for now.
    anchors: HashMap<*const Node, Value>,
    /// The start and end of what has been removed or replaced, with any anchors in it.
    lost: BTreeMap<usize, usize>,
}

/// Of two places in a map that give the same key, the greater prevails.
type Rank = (usize, std::cmp::Reverse<usize>);

/// The lowest and the highest place that gives each key.
struct Ranks<'n>(HashMap<&'n str, (Rank, Rank)>);

impl<'n> Ranks<'n> {
    fn of(entries: &'n [Entry]) -> Self {
        let mut ranks = HashMap::new();
        let mut note = |key: &'n str, rank: Rank| {
            let (lowest, highest) = ranks.entry(key).or_insert((rank, rank));
            (*lowest, *highest) = (rank.min(*lowest), rank.max(*highest));
        };
        for (position, entry) in entries.iter().enumerate() {
            entry.key.iter().for_each(|key| note(key, rank(position, 0)));
            for (index, map) in entry.merged().iter().enumerate() {
                map.entries().into_iter().for_each(|(key, _)| note(key, rank(position, index)));
            }
        }
        Self(ranks)
    }

    fn is_hidden(&self, key: &str, rank: Rank) -> bool {
        self.0.get(key).is_some_and(|(_, highest)| *highest > rank)
    }

    fn hides_another(&self, key: &str, rank: Rank) -> bool {
        !self.is_hidden(key, rank) && self.0.get(key).is_some_and(|(lowest, _)| *lowest < rank)
    }
}

fn rank(entry: usize, merged_map: usize) -> Rank {
    (entry, std::cmp::Reverse(merged_map))
}

impl Rewriter<'_> {
    fn reconcile(&mut self, node: &Node, wanted: &Value) {
        match (&node.data, wanted) {
            (Data::Anchored(inner), _) if is_editable(inner, wanted) || inner.to_value() == *wanted => {
                self.anchors.insert(Arc::as_ptr(inner), wanted.clone());
                self.reconcile(inner, wanted);
            }
            (Data::Map(style, entries), Value::Object(members)) if is_editable(node, wanted) => {
                self.map(node, *style, entries, members)
            }
            (Data::List(_, items), Value::Array(wanted)) => self.list(node, items, wanted),
            (Data::Alias(target), _) if self.now(target).as_ref() == Some(wanted) => {}
            (data, _) if !matches!(data, Data::Alias(_)) && node.to_value() == *wanted => {}
            _ => {
                self.lose(node);
                self.editor.replace_value(node, wanted);
            }
        }
    }

    /// What an alias of this value reads as after the changes so far. None if its anchor is gone.
    fn now(&self, target: &Arc<Node>) -> Option<Value> {
        let is_lost = self.lost.range(..=target.span.start).next_back().is_some_and(|(_, end)| target.span.end <= *end);
        self.anchors.get(&Arc::as_ptr(target)).cloned().or_else(|| (!is_lost).then(|| target.to_value()))
    }

    fn lose(&mut self, node: &Node) {
        self.lost.insert(node.span.start, node.span.end);
    }

    fn list(&mut self, list: &Node, items: &[Node], wanted: &[Value]) {
        let counterparts = survivors(items.len(), wanted, |index| items[index].to_value());
        for (item, counterpart) in items.iter().zip(&counterparts) {
            match counterpart {
                Some(value) => self.reconcile(item, value),
                None => self.lose(item),
            }
        }
        if items.len() != wanted.len() {
            let added = Vec::from_iter(wanted.iter().skip(items.len()).map(|value| Addition { key: None, value }));
            self.editor.change_children(
                list,
                &Vec::from_iter(counterparts.iter().map(Option::is_none)),
                &added,
                Place::Last,
            );
        }
    }

    fn map(&mut self, map: &Node, style: Style, entries: &[Entry], wanted: &Map<String, Value>) {
        let (ranks, mut given, mut removed) = (Ranks::of(entries), HashSet::new(), Vec::new());
        for (position, entry) in entries.iter().enumerate() {
            let is_kept = match entry.key.as_deref().map(|key| wanted.get_key_value(key)) {
                None => self.merge(entry, position, &ranks, wanted, &mut given),
                Some(None) => false,
                Some(Some((key, _))) if ranks.is_hidden(key, rank(position, 0)) => {
                    self.reconcile(&entry.value, &entry.value.to_value());
                    true
                }
                // `patches: []` is written again as a block.
                Some(Some((_, value)))
                    if style == Style::Block && is_empty(&entry.value) && print::needs_block(value) =>
                {
                    false
                }
                Some(Some((key, value))) => {
                    self.reconcile(&entry.value, value);
                    given.insert(key.clone());
                    true
                }
            };
            if !is_kept {
                self.lose(&entry.value);
            }
            removed.push(!is_kept);
        }
        let missing = wanted.iter().filter(|(key, _)| !given.contains(*key));
        let added = Vec::from_iter(missing.map(|(key, value)| Addition { key: Some(key), value }));
        if !added.is_empty() || removed.contains(&true) {
            // A document keeps its `apiVersion` and `kind` at the top, and an item its name.
            let is_named = entries.first().is_some_and(|first| first.key.as_deref() == Some("name"));
            let has_head = (std::ptr::eq(map, self.root) || is_named) && style == Style::Block;
            self.editor.change_children(map, &removed, &added, if has_head { Place::Last } else { Place::First });
        }
    }

    /// Adds the keys that the merge key brings in to `given`. False if it has nothing left to bring.
    fn merge(
        &mut self,
        entry: &Entry,
        position: usize,
        ranks: &Ranks<'_>,
        wanted: &Map<String, Value>,
        given: &mut HashSet<String>,
    ) -> bool {
        for (index, merged) in entry.merged().iter().enumerate() {
            let rank = rank(position, index);
            let share = Map::from_iter(merged.entries().into_iter().filter_map(|(key, own)| {
                let value = wanted.get(key)?;
                Some((key.to_owned(), if ranks.is_hidden(key, rank) { own.value.to_value() } else { value.clone() }))
            }));
            if let Data::Alias(target) = &merged.data {
                let is_welcome = |(key, value): (&String, &Value)| {
                    wanted.get(key).is_some_and(|own| own == value || ranks.is_hidden(key, rank))
                };
                if let Some(Value::Object(now)) = self.now(target)
                    && now.iter().all(is_welcome)
                    && share.keys().all(|key| now.contains_key(key) || !ranks.hides_another(key, rank))
                {
                    given.extend(now.into_iter().map(|(key, _)| key));
                    continue;
                }
                if share.is_empty() && std::ptr::eq(merged, &entry.value) {
                    return false;
                }
            }
            given.extend(share.keys().cloned());
            self.reconcile(merged, &share.into());
        }
        true
    }
}

/// Whether the node can become the value by changes to its children. The map in `[a: 1]` has no braces to add to.
fn is_editable(node: &Node, wanted: &Value) -> bool {
    match &node.data {
        Data::Map(Style::Flow, entries) if entries.last().is_some_and(|last| last.span().end == node.span.end) => false,
        Data::Map(..) => wanted.is_object(),
        Data::List(..) => wanted.is_array(),
        _ => false,
    }
}

fn is_empty(node: &Node) -> bool {
    matches!(&node.data, Data::Null) || matches!(&node.data, Data::List(_, items) if items.is_empty())
}
