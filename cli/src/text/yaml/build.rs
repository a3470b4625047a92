//! Builds a YAML document from the parser's events, within limits.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use libyaml_safer::{EventData, MappingStyle, ScalarStyle, SequenceStyle};

use super::events::{Events, Masked, Spanned};
use super::limits::{Growth, MAX_DEPTH, too_deep};
use super::node::{Data, Entry, Node, Style};
use super::scalar;
use super::syntax_error::UNRENDERED;
use super::trivia::{holds_nothing, is_space, line_end, skip_comments, skip_properties};
use crate::text::source::Source;

const UNKNOWN_ALIAS: &str = "this is not valid YAML: a word that starts with * is an alias, and no anchor before it has its name; put text in quotes";

pub(super) fn document(source: &Source, span: Range<usize>, growth: &Growth) -> Result<Node> {
    let (masked, text) = (Masked::new(source, span.clone())?, &source.text[..span.end]);
    let mut builder = Builder { source, text, events: masked.events(), anchors: HashMap::new(), growth };
    let root = loop {
        match builder.events.next()? {
            (EventData::StreamStart { .. } | EventData::DocumentStart { .. }, _) => {}
            (EventData::StreamEnd, _) => return Ok(Node { span, data: Data::Null }),
            first => break builder.node(first, 0)?.0,
        }
    };
    let (_, end) = builder.events.next()?;
    if holds_nothing(&text[end.start..]) {
        return Ok(root);
    }
    if text[root.span.start..].starts_with("{{") {
        return Err(source.error(end.start, UNRENDERED));
    }
    let cure = match &text[end.start..] {
        rest if rest.starts_with("---") => "save the file with LF or CRLF line ends",
        rest if rest.starts_with("...") => "put a line of --- before the next one",
        _ => "indent all top-level keys alike, or put a line of --- before the next one",
    };
    Err(source.error(end.start, format!("kubectl takes the document to end here, and would ignore the rest; {cure}")))
}

/// What a value comes to with its aliases followed.
#[derive(Clone, Copy)]
struct Extent {
    bytes: usize,
    depth: usize,
}

impl Extent {
    fn include(&mut self, child: Self) {
        self.bytes += child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

enum Anchor {
    /// Its value starts at this byte, and has not ended yet.
    Open(usize),
    Closed(Arc<Node>, Extent),
}

struct Builder<'s> {
    source: &'s Source,
    /// Up to the end of the document.
    text: &'s str,
    events: Events<'s>,
    anchors: HashMap<String, Anchor>,
    growth: &'s Growth,
}

impl Builder<'_> {
    fn node(&mut self, (mut event, mut span): Spanned, depth: usize) -> Result<(Node, Extent)> {
        if depth > MAX_DEPTH {
            return Err(too_deep(self.source, span.start));
        }
        let anchor = match &mut event {
            EventData::Scalar { anchor, .. }
            | EventData::SequenceStart { anchor, .. }
            | EventData::MappingStart { anchor, .. } => anchor.take(),
            _ => None,
        };
        if let Some(name) = &anchor {
            self.anchors.insert(name.clone(), Anchor::Open(span.start));
        }
        let mut extent = Extent { bytes: Growth::PER_VALUE, depth: 0 };
        let style = |is_flow| if is_flow { Style::Flow } else { Style::Block };
        let data = match event {
            EventData::Alias { anchor } => return self.alias(&anchor, span, depth),
            EventData::Scalar { value, style, tag, .. } => {
                extent.bytes += value.len();
                if matches!(style, ScalarStyle::Literal | ScalarStyle::Folded) {
                    span.end = self.end_of_block_scalar(span.clone(), &value);
                }
                scalar::read(value, tag.as_deref(), style == ScalarStyle::Plain)
                    .map_err(|problem| self.source.error(span.start, problem))?
            }
            EventData::SequenceStart { style: written, .. } => {
                self.list(style(written == SequenceStyle::Flow), &mut span, &mut extent, depth)?
            }
            EventData::MappingStart { style: written, .. } => {
                self.map(style(written == MappingStyle::Flow), &mut span, &mut extent, depth)?
            }
            _ => return Err(self.source.error(span.start, "this is not valid YAML: a value is missing")),
        };
        let Some(name) = anchor else { return Ok((Node { span, data }, extent)) };
        let inner = Arc::new(Node { span: skip_properties(self.text, span.start).min(span.end)..span.end, data });
        // Of two anchors with one name, the one that starts later counts.
        if matches!(self.anchors.get(&name), Some(Anchor::Open(start)) if *start == span.start) {
            self.anchors.insert(name, Anchor::Closed(inner.clone(), extent));
        }
        Ok((Node { span, data: Data::Anchored(inner) }, extent))
    }

    /// The parser counts the blank lines after it, and the indentation of whatever follows.
    fn end_of_block_scalar(&self, span: Range<usize>, value: &str) -> usize {
        let written = &self.text[span.clone()];
        if value.ends_with("\n\n") {
            let last_break = written.rfind('\n').unwrap_or(written.len());
            return span.start + written[..last_break].trim_end_matches('\r').len();
        }
        line_end(self.text, span.start + written.trim_end_matches(is_space).len())
    }

    fn alias(&mut self, name: &str, span: Range<usize>, depth: usize) -> Result<(Node, Extent)> {
        let error = |problem: &str| self.source.error(span.start, problem);
        let (node, extent) = match self.anchors.get(name) {
            Some(Anchor::Closed(node, extent)) => (node.clone(), *extent),
            Some(Anchor::Open(_)) => return Err(error("this alias refers to a value that holds it")),
            // The name is not quoted, since it is most often a password that starts with a star.
            None => return Err(error(UNKNOWN_ALIAS)),
        };
        if depth + extent.depth > MAX_DEPTH {
            return Err(too_deep(self.source, span.start));
        }
        self.growth.spend(extent.bytes, "aliases").map_err(|problem| error(&problem))?;
        Ok((Node { span, data: Data::Alias(node) }, extent))
    }

    /// The next child's first event. At the end of a flow collection, the span takes in its bracket.
    fn next_child(&mut self, style: Style, span: &mut Range<usize>) -> Result<Option<Spanned>> {
        let (event, at) = self.events.next()?;
        if !matches!(event, EventData::SequenceEnd | EventData::MappingEnd) {
            return Ok(Some((event, at)));
        }
        if style == Style::Flow && !at.is_empty() {
            span.end = at.end;
        }
        Ok(None)
    }

    fn list(&mut self, style: Style, span: &mut Range<usize>, extent: &mut Extent, depth: usize) -> Result<Data> {
        let mut items = Vec::new();
        while let Some(first) = self.next_child(style, span)? {
            let (item, size) = self.node(first, depth + 1)?;
            extent.include(size);
            span.end = span.end.max(item.span.end);
            items.push(item);
        }
        Ok(Data::List(style, items.into()))
    }

    fn map(&mut self, style: Style, span: &mut Range<usize>, extent: &mut Extent, depth: usize) -> Result<Data> {
        let mut entries = Vec::new();
        while let Some(first) = self.next_child(style, span)? {
            let is_merge = matches!(&first.0, EventData::Scalar { value, tag, plain_implicit, .. }
                if value == "<<" && (*plain_implicit || tag.as_deref() == Some("tag:yaml.org,2002:merge")));
            let (key, key_size) = self.node(first, depth + 1)?;
            if matches!(key.resolved().data, Data::Map(..) | Data::List(..)) {
                // `{{ .Values.x }}` is valid YAML: a map whose key is a map.
                let is_action = self.text[span.start..].starts_with("{{");
                let problem = if is_action { UNRENDERED } else { "a key must be a plain value" };
                return Err(self.source.error(key.span.start, problem));
            }
            let first = self.events.next()?;
            let (mut value, size) = self.node(first, depth + 1)?;
            if value.span.is_empty() {
                value.span = self.place_of_omitted_value(key.span.end);
            }
            extent.include(key_size);
            extent.include(size);
            let entry = Entry { key_span: key.span, key: (!is_merge).then(|| key.data.into_key()), value };
            if !entry.merged().iter().all(Node::is_map) {
                return Err(self.source.error(entry.key_span.start, "<< merges a map, or a list of maps"));
            }
            span.end = span.end.max(entry.span().end);
            entries.push(entry);
        }
        Ok(Data::Map(style, entries.into()))
    }

    /// Right after the colon, or after a key that has none. The parser says where the next token is.
    fn place_of_omitted_value(&self, key_end: usize) -> Range<usize> {
        let next = skip_comments(self.text, key_end);
        let at = if self.text[next..].starts_with(':') { next + 1 } else { key_end };
        at..at
    }
}
