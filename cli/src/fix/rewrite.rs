//! Turns edits into the smallest replacements of YAML or JSON text.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use clusterfit_policy::json::{Change, Edit, Step, Value};
use clusterfit_policy::text::{Quoted, Yaml};

use crate::source::Source;
use crate::yaml::{Data, Entry, Node, Style};

pub(super) struct Rewrite<'s> {
    source: &'s Source,
    /// By start and end. Edits that reach one place through aliases come to the same entry.
    replacements: BTreeMap<(usize, usize), String>,
}

/// The children to take out of each collection, by where the collection and the child start.
type Removals<'n> = BTreeMap<usize, (&'n Node, BTreeSet<usize>)>;

impl<'s> Rewrite<'s> {
    pub fn new(source: &'s Source) -> Self {
        Self { source, replacements: BTreeMap::new() }
    }

    pub fn edit(&mut self, root: &Node, edits: &[Edit]) {
        let mut removals = Removals::new();
        let mut lost_anchors = BTreeSet::new();
        for Edit { path, change } in edits {
            if let Change::Set(value) = change {
                self.set(root, None, path.steps(), value);
                continue;
            }
            let Some(parent) = root.at(&path.ancestor(1)) else { continue };
            for (collection, start, value) in written_at(parent, path.steps().last()) {
                removals.entry(collection.span.start).or_insert((collection, BTreeSet::new())).1.insert(start);
                lost_anchors.extend(matches!(value.data, Data::Anchored(_)).then_some(value.span.start));
            }
        }
        removals.into_values().for_each(|(collection, starts)| self.remove(collection, &starts));
        if !lost_anchors.is_empty() {
            self.inline_aliases(root, &lost_anchors);
        }
    }

    pub fn finish(self) -> String {
        let (mut result, mut done) = (String::new(), 0);
        for ((start, end), replacement) in &self.replacements {
            // One that lies inside an earlier one went with it.
            if *start >= done {
                result.extend([&self.source.text[done..*start], replacement]);
            }
            done = done.max(*end);
        }
        result + &self.source.text[done..]
    }

    fn text(&self) -> &'s str {
        &self.source.text
    }

    fn replace(&mut self, span: Range<usize>, replacement: String) {
        self.replacements.insert((span.start, span.end), replacement);
    }

    fn line_before(&self, offset: usize) -> &'s str {
        &self.text()[self.source.whole_line(offset).start..offset]
    }

    /// A line end as this part of the file has them, and the indentation that leads back to this column.
    fn break_to(&self, offset: usize) -> String {
        let line = self.source.whole_line(offset);
        let line_end = if self.text()[..line.start].ends_with("\r\n") || self.text()[line].ends_with("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        format!("{line_end}{}", self.line_before(offset).replace(|c| c != '\t', " "))
    }

    fn set(&mut self, node: &Node, holder: Option<&Entry>, steps: &[Step], value: &Value) {
        if let Some((child, step, rest)) =
            steps.split_first().and_then(|(step, rest)| Some((node.child(step)?, step, rest)))
        {
            let holder = if let Step::Key(key) = step { node.entry(key) } else { None };
            return self.set(child, holder, rest, value);
        }
        let node = if steps.is_empty() { node } else { node.resolved() };
        match (&node.data, keys(steps).next()) {
            (Data::Map(style, entries), Some(key)) if !entries.is_empty() => {
                let at = entries[0].key_span.start;
                let entry = match style {
                    Style::Block => block(&Vec::from_iter(keys(steps)), value, &self.break_to(at)) + &self.break_to(at),
                    Style::Flow if self.line_before(at).trim().is_empty() => {
                        format!("{}: {},{}", Quoted(key), flow(&steps[1..], value), self.break_to(at))
                    }
                    Style::Flow => format!("{}: {}, ", Quoted(key), flow(&steps[1..], value)),
                };
                self.replace(at..at, entry);
            }
            // A key with nothing after its colon.
            (Data::Null, _) if node.span.is_empty() => {
                let key_end = holder.map_or(node.span.start, |entry| entry.key_span.end);
                let at = self.text()[key_end..].find(':').map_or(key_end, |colon| key_end + colon + 1);
                self.replace(at..at, format!(" {}", flow(steps, value)));
            }
            _ => self.replace(node.span.clone(), flow(steps, value)),
        }
    }

    fn remove(&mut self, collection: &Node, starts: &BTreeSet<usize>) {
        let (style, children, empty): (_, Vec<Range<usize>>, _) = match &collection.data {
            Data::Map(style, entries) => (*style, entries.iter().map(Entry::span).collect(), "{}"),
            Data::List(style, items) => (*style, items.iter().map(|item| item.span.clone()).collect(), "[]"),
            _ => return,
        };
        let last_kept = children.iter().rfind(|child| !starts.contains(&child.start));
        let mut removed = children.iter().filter(|child| starts.contains(&child.start)).cloned();
        if style == Style::Block && last_kept.is_none() && !self.put_after_key(collection, empty) {
            removed.next().into_iter().for_each(|first| self.replace(first, empty.to_owned()));
        }
        for mut span in removed {
            match (style, &collection.data) {
                (Style::Block, Data::List(..)) => {
                    span.start = self.text()[..span.start].rfind('-').unwrap_or(span.start)
                }
                (Style::Flow, _) => span.end = self.comma_after(span.end).map_or(span.end, |comma| comma.end),
                _ => {}
            }
            self.cut(span);
        }
        // JSON allows no comma after the last child.
        if let (Style::Flow, Some(kept), Some(last)) = (style, last_kept, children.last())
            && kept != last
            && self.comma_after(last.end).is_none()
            && let Some(comma) = self.comma_after(kept.end)
        {
            let end =
                if self.source.line(comma.start) == self.source.line(last.start) { last.start } else { comma.end };
            self.replace(comma.start..end, String::new());
        }
    }

    /// Writes `{}` at the end of the line before a block that loses everything, unless a comment is there.
    fn put_after_key(&mut self, collection: &Node, empty: &str) -> bool {
        let at = self.text()[..collection.span.start].trim_end().len();
        let is_free = !self.line_before(at).contains('#');
        if is_free {
            self.replace(at..at, format!(" {empty}"));
        }
        is_free
    }

    fn comma_after(&self, offset: usize) -> Option<Range<usize>> {
        let rest = self.text()[offset..].trim_start();
        let at = self.text().len() - rest.len();
        rest.starts_with(',').then_some(at..at + 1)
    }

    /// Takes out the span, and its lines if nothing else is on them. A comment beside it stays.
    fn cut(&mut self, span: Range<usize>) {
        let last_line = self.source.whole_line(span.end);
        let after = &self.text()[span.end..last_line.end];
        let span = if after.trim().is_empty() && self.line_before(span.start).trim().is_empty() {
            self.source.whole_line(span.start).start..last_line.end
        } else if after.trim_start().starts_with(['}', ']']) {
            span
        } else {
            span.start..last_line.end - after.trim_start_matches([' ', '\t']).len()
        };
        self.replace(span, String::new());
    }

    /// `runAsGroup: *uid` keeps its value when `runAsUser: &uid 1000` goes.
    fn inline_aliases(&mut self, node: &Node, anchors: &BTreeSet<usize>) {
        match &node.data {
            Data::Alias(target) if anchors.contains(&target.span.start) => {
                self.replacements.entry((node.span.start, node.span.end)).or_insert_with(|| target.to_json());
            }
            Data::Anchored(inner) => self.inline_aliases(inner, anchors),
            Data::List(_, items) => items.iter().for_each(|item| self.inline_aliases(item, anchors)),
            Data::Map(_, entries) => entries.iter().for_each(|entry| self.inline_aliases(&entry.value, anchors)),
            _ => {}
        }
    }
}

/// Every place that gives `parent` this child, as the collection, the child's start and its value.
/// A key may be repeated or merged in, and removing only the prevailing one would uncover the next.
fn written_at<'n>(parent: &'n Node, step: Option<&Step>) -> Vec<(&'n Node, usize, &'n Node)> {
    match step {
        Some(Step::Key(key)) => {
            let entries = parent.written_entries().into_iter().filter(|(_, entry)| entry.key.as_deref() == Some(key));
            entries.map(|(map, entry)| (map, entry.key_span.start, &entry.value)).collect()
        }
        Some(Step::Index(index)) => {
            Vec::from_iter(parent.items().get(*index).map(|item| (parent.resolved(), item.span.start, item)))
        }
        None => Vec::new(),
    }
}

fn keys(steps: &[Step]) -> impl DoubleEndedIterator<Item = &str> {
    steps.iter().filter_map(|step| if let Step::Key(key) = step { Some(key.as_ref()) } else { None })
}

/// The value under these steps, as JSON.
pub(super) fn flow(steps: &[Step], value: &Value) -> String {
    keys(steps).rev().fold(value.to_string(), |inner, key| format!("{{{}: {inner}}}", Quoted(key)))
}

fn block(keys: &[&str], value: &Value, line_break: &str) -> String {
    match (keys, value) {
        ([], Value::Text(text)) => Yaml(text).to_string(),
        ([], _) => value.to_string(),
        ([key], _) => format!("{}: {}", Yaml(key), block(&[], value, line_break)),
        ([key, rest @ ..], _) => {
            format!("{}:{line_break}  {}", Yaml(key), block(rest, value, &format!("{line_break}  ")))
        }
    }
}
