//! The smallest changes to the text of one document, in the style that is around them. No comment is lost.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use super::node::{Data, Node, Style};
use super::print;
use super::trivia::{self, BLANKS, LINE_BREAKS, is_space, line_end, skip_comments, skip_properties};

pub(crate) struct Editor<'s> {
    /// The file, up to the end of the document.
    text: &'s str,
    start: usize,
    line_break: &'static str,
    /// By start and end.
    replacements: BTreeMap<(usize, usize), String>,
}

/// A new entry of a map, or without a key, a new item of a list.
pub(crate) struct Addition<'v> {
    pub key: Option<&'v str>,
    pub value: &'v Value,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    First,
    Last,
}

/// An entry or an item, with its `?` or its dash.
struct Child {
    span: Range<usize>,
    is_removed: bool,
    /// Its keys and scalars, if it is removed.
    scalars: Vec<Range<usize>>,
}

impl<'s> Editor<'s> {
    pub fn new(text: &'s str, document: Range<usize>) -> Self {
        let own = &text[document.clone()];
        let line_break = match own.find(['\r', '\n']).map(|at| &own[at..]) {
            Some(rest) if rest.starts_with("\r\n") => "\r\n",
            Some(rest) if rest.starts_with('\r') => "\r",
            _ => "\n",
        };
        Self { text: &text[..document.end], start: document.start, line_break, replacements: BTreeMap::new() }
    }

    pub fn finish(self) -> String {
        let (mut result, mut done) = (String::new(), self.start);
        for ((start, end), replacement) in &self.replacements {
            result.extend([&self.text[done..done.max(*start)], replacement]);
            done = done.max(*end);
        }
        result + &self.text[done..]
    }

    /// The whole document in block style, below all of its comments.
    pub fn written_anew(&self, root: &Node, wanted: &Value) -> String {
        let mut scalars = Vec::new();
        trivia::scalars_in(root, &mut scalars);
        let separator = self.text[self.start..].starts_with("---").then_some("---");
        let (comments, body) =
            (trivia::comments(self.text, self.start..self.text.len(), &scalars), print::block(wanted, self.line_break));
        separator.into_iter().chain(comments).chain([body.as_str()]).flat_map(|part| [part, self.line_break]).collect()
    }

    pub fn replace_value(&mut self, node: &Node, value: &Value) {
        let lead = match self.text[..node.span.start].ends_with([':', '-']) {
            // A list may stand in the column of its key, but nothing else may.
            _ if matches!(node.data, Data::List(Style::Block, _)) => "  ",
            _ if !node.span.is_empty() => "",
            true => " ",
            false => ": ",
        };
        let mut scalars = Vec::new();
        trivia::scalars_in(node, &mut scalars);
        let comments = trivia::comments(self.text, node.span.clone(), &scalars).into_iter();
        let comments =
            String::from_iter(comments.map(|comment| format!(" {comment}{}", self.new_line_to(node.span.start))));
        self.replace(node.span.clone(), format!("{lead}{}{comments}", print::flow(value)));
    }

    /// `removed` has a flag for each child as it is written.
    pub fn change_children(&mut self, collection: &Node, removed: &[bool], added: &[Addition<'_>], place: Place) {
        let (Data::Map(style, _) | Data::List(style, _)) = collection.data else { return };
        let children = self.children(collection, removed);
        let mut kept = children.iter().filter(|child| !child.is_removed);
        let neighbour = if place == Place::First { kept.next() } else { kept.next_back() };
        match (neighbour, style) {
            (None, Style::Block) => return self.replace_block(collection, &children, added),
            (None, Style::Flow) => {
                let inside = skip_properties(self.text, collection.span.start) + 1;
                self.replace(inside..inside, Vec::from_iter(added.iter().map(Addition::flow)).join(", "));
            }
            (Some(_), _) if added.is_empty() => {}
            (Some(neighbour), Style::Block) => self.add_to_block(neighbour, added, place),
            (Some(neighbour), Style::Flow) => self.add_to_flow(neighbour, added, place),
        }
        let runs = Vec::from_iter(children.chunk_by(|one, next| one.is_removed == next.is_removed));
        for (position, run) in runs.iter().enumerate().filter(|(_, run)| run[0].is_removed) {
            let (previous, next) =
                (runs[..position].last().and_then(|run| run.last()), runs.get(position + 1).map(|run| &run[0]));
            match style {
                Style::Block => self.cut_from_block(run, next),
                Style::Flow => self.cut_from_flow(run, previous),
            }
        }
    }

    fn children(&self, collection: &Node, removed: &[bool]) -> Vec<Child> {
        let child = |span, key: Option<Range<usize>>, value: &Node, is_removed: bool| {
            let mut scalars = Vec::from_iter(key);
            if is_removed {
                trivia::scalars_in(value, &mut scalars);
            }
            Child { span, is_removed, scalars }
        };
        let mut children = Vec::new();
        for (entry, is_removed) in collection.own_entries().iter().zip(removed) {
            let before = self.text[..entry.key_span.start].trim_end_matches(BLANKS);
            let start = before.strip_suffix('?').map_or(entry.key_span.start, str::len);
            children.push(child(start..entry.span().end, Some(entry.key_span.clone()), &entry.value, *is_removed));
        }
        for (item, is_removed) in collection.items().iter().zip(removed) {
            let dash = || {
                skip_properties(self.text, children.last().map_or(collection.span.start, |last: &Child| last.span.end))
            };
            let start = if matches!(collection.data, Data::List(Style::Block, _)) { dash() } else { item.span.start };
            children.push(child(start..item.span.end, None, item, *is_removed));
        }
        children
    }

    fn add_to_block(&mut self, neighbour: &Child, added: &[Addition<'_>], place: Place) {
        let new_line = self.new_line_to(neighbour.span.start);
        let lines = Vec::from_iter(added.iter().map(|addition| addition.block(&new_line))).join(&new_line);
        let (at, text) = match place {
            Place::First => (neighbour.span.start, lines + &new_line),
            Place::Last => (line_end(self.text, neighbour.span.end), new_line + &lines),
        };
        // A comment stays right above the key that it is about.
        let at = if place == Place::First { self.above_comments(at) } else { at };
        self.replace(at..at, text);
    }

    /// Where the comments start that stand right above this byte, in its column.
    fn above_comments(&self, mut at: usize) -> usize {
        let indentation = self.line_before(at);
        while let Some(end) = self.text[self.start..at - indentation.len()]
            .strip_suffix(self.line_break)
            .map(|above| self.start + above.len())
            && let Some(comment) = self.line_before(end).strip_prefix(indentation).filter(|rest| rest.starts_with('#'))
            && self.starts_line(at)
            && self.replacements.range((end - comment.len(), 0)..(at, 0)).next().is_none()
        {
            at = end - comment.len();
        }
        at
    }

    fn add_to_flow(&mut self, neighbour: &Child, added: &[Addition<'_>], place: Place) {
        let Range { start, end } = neighbour.span;
        let comma = if self.starts_line(start) { format!(",{}", self.new_line_to(start)) } else { ", ".into() };
        let text = Vec::from_iter(added.iter().map(Addition::flow)).join(&comma);
        match place {
            Place::First => self.replace(start..start, text + &comma),
            Place::Last => self.replace(end..end, comma + &text),
        }
    }

    /// A block that keeps none of its children.
    fn replace_block(&mut self, collection: &Node, children: &[Child], added: &[Addition<'_>]) {
        let (span, mut lines) = self.span_and_comments(children);
        let new_line = self.new_line_to(span.start);
        let empty = if collection.is_map() { "{}" } else { "[]" };
        let key_end = self.start + self.text[self.start..span.start].trim_end_matches(is_space).len();
        if !added.is_empty() {
            lines.extend(added.iter().map(|addition| addition.block(&new_line)));
        } else if self.starts_line(span.start) && !self.line_before(key_end).contains('#') {
            self.replace(key_end..key_end, format!(" {empty}"));
            return self.cut_from_block(children, None);
        } else {
            // A list may stand in the column of its key, but `[]` may not.
            lines.push(if collection.is_map() { empty.into() } else { format!("  {empty}") });
        }
        self.replace(span, lines.join(&new_line));
    }

    fn cut_from_block(&mut self, run: &[Child], next: Option<&Child>) {
        let (span, comments) = self.span_and_comments(run);
        let new_line = self.new_line_to(span.start);
        match next {
            // The next key moves up to the dash.
            Some(next)
                if !self.starts_line(span.start)
                    && comments.is_empty()
                    && self.text[span.end..next.span.start].chars().all(is_space) =>
            {
                self.replace(span.start..next.span.start, String::new());
            }
            _ if comments.is_empty() => self.cut(span),
            _ => {
                let end = self.skip_blanks(span.end);
                let before_own_comment = if self.text[end..].starts_with('#') { new_line.as_str() } else { "" };
                self.replace(span.start..end, comments.join(&new_line) + before_own_comment);
            }
        }
    }

    fn cut_from_flow(&mut self, run: &[Child], previous: Option<&Child>) {
        let (mut span, comments) = self.span_and_comments(run);
        let comma_after = |at| Some(skip_comments(self.text, at)).filter(|at| self.text[*at..].starts_with(','));
        match (comma_after(span.end), previous.and_then(|previous| comma_after(previous.span.end))) {
            (Some(comma), _) if comma == self.skip_blanks(span.end) => span.end = comma + 1,
            (None, Some(comma)) if self.skip_blanks(comma + 1) == span.start && comments.is_empty() => {
                span.start = comma
            }
            // JSON allows no comma after the last child.
            (Some(comma), _) | (None, Some(comma)) => self.replace(comma..comma + 1, String::new()),
            (None, None) => {}
        }
        if comments.is_empty() {
            return self.cut(span);
        }
        let (lead, new_line) =
            (if self.text[..span.start].ends_with(is_space) { "" } else { " " }, self.new_line_to(span.start));
        self.replace(span, format!("{lead}{}{new_line}", comments.join(&new_line)));
    }

    /// Takes out the span, and its lines if nothing else is on them. A comment beside it stays.
    fn cut(&mut self, span: Range<usize>) {
        let end = self.skip_blanks(span.end);
        let rest = &self.text[end..];
        let next_line =
            rest.strip_prefix("\r\n").or(rest.strip_prefix(LINE_BREAKS)).or(rest.is_empty().then_some(rest));
        let span = match next_line {
            Some(next_line) if self.starts_line(span.start) => {
                span.start - self.line_before(span.start).len()..self.text.len() - next_line.len()
            }
            _ if rest.starts_with(['}', ']']) => span,
            _ if rest.starts_with('#') && !self.text[..span.start].ends_with(is_space) => span,
            _ => span.start..end,
        };
        self.replace(span, String::new());
    }

    fn span_and_comments(&self, run: &[Child]) -> (Range<usize>, Vec<String>) {
        let span = run.first().map_or(0, |first| first.span.start)..run.last().map_or(0, |last| last.span.end);
        let scalars = Vec::from_iter(run.iter().flat_map(|child| child.scalars.iter().cloned()));
        (span.clone(), trivia::comments(self.text, span, &scalars).into_iter().map(str::to_owned).collect())
    }

    fn replace(&mut self, span: Range<usize>, replacement: String) {
        self.replacements.entry((span.start, span.end)).or_default().push_str(&replacement);
    }

    fn skip_blanks(&self, at: usize) -> usize {
        self.text.len() - self.text[at..].trim_start_matches(BLANKS).len()
    }

    fn starts_line(&self, at: usize) -> bool {
        let before = self.text[self.start..at].trim_end_matches(BLANKS);
        before.is_empty() || before.ends_with(LINE_BREAKS)
    }

    fn line_before(&self, at: usize) -> &'s str {
        self.text[self.start..at].rsplit(LINE_BREAKS).next().unwrap_or_default()
    }

    /// A line end as the document has them, and the indentation that leads back to this column.
    fn new_line_to(&self, at: usize) -> String {
        format!("{}{}", self.line_break, self.line_before(at).replace(|c| c != '\t', " "))
    }
}

impl Addition<'_> {
    fn flow(&self) -> String {
        self.key.map_or_else(|| print::flow(self.value), |key| print::flow_entry(key, self.value))
    }

    fn block(&self, new_line: &str) -> String {
        match self.key {
            Some(key) => print::block_entry(key, self.value, new_line),
            None => print::block_item(self.value, new_line),
        }
    }
}
