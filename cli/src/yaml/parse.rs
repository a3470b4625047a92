//! Builds documents from the parser's events, within limits.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, StructureStyle};
use serde::de::IgnoredAny;

use super::{Data, Entry, Node, Style, scalar};
use crate::source::Source;

/// With aliases followed. Kubewarden's host has the same limit.
const MAX_DEPTH: usize = 128;
/// How many bytes aliases may add to one file, beyond ten times its size.
const MAX_ALIAS_GROWTH: usize = 32 << 20;
pub const UNRENDERED: &str =
    "this is an unrendered template; render it first: helm template CHART | clusterfit check -";

/// The documents of a YAML stream, or of JSON values that follow one another as `jq` prints them.
pub fn parse(source: &Source) -> Result<Vec<Node>> {
    let mut documents = Vec::new();
    let mut growth_left = MAX_ALIAS_GROWTH + source.text.len() * 10;
    // Files joined with `cat` keep their byte-order marks. Line breaks of the same length keep every offset.
    let text = source.text.replace("\n\u{feff}", "\n\n\n\n");
    for piece in json_values(&text).unwrap_or_else(|| Vec::from_iter(Some(0..text.len()))) {
        let parser = Parser::new_from_str(&text[piece.clone()]);
        let mut builder = Builder { source, parser, base: piece.start, anchors: HashMap::new(), growth_left };
        builder.documents(&mut documents)?;
        growth_left = builder.growth_left;
    }
    Ok(documents)
}

fn json_values(text: &str) -> Option<Vec<Range<usize>>> {
    text.trim_start().starts_with('{').then_some(())?;
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut pieces: Vec<Range<usize>> = Vec::new();
    while values.next().transpose().ok()?.is_some() {
        pieces.push(pieces.last().map_or(0, |last| last.end)..values.byte_offset());
    }
    Some(pieces)
}

/// What a value comes to with its aliases followed.
#[derive(Clone, Copy, Default)]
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

struct Builder<'s> {
    source: &'s Source,
    parser: Parser<'s, StrInput<'s>>,
    base: usize,
    anchors: HashMap<usize, (Arc<Node>, Extent)>,
    growth_left: usize,
}

type Spanned<'s> = (Event<'s>, Range<usize>);

impl<'s> Builder<'s> {
    fn documents(&mut self, documents: &mut Vec<Node>) -> Result<()> {
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(()),
                (event, span) if event.is_node() => documents.push(self.node((event, span), 0)?.0),
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<Spanned<'s>> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                let range = span.byte_range().unwrap_or_default();
                Ok((event, self.base + range.start..self.base + range.end))
            }
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => Ok((Event::stream_end(), 0..0)),
        }
    }

    fn syntax_error(&self, error: &ScanError) -> anyhow::Error {
        let text = &self.source.text;
        let at = (self.base + error.marker().byte_offset().unwrap_or_default()).min(text.len());
        let line = self.source.whole_line(at);
        // A template's action breaks the line that it is on, or the one after it.
        let previous = self.source.whole_line(line.start.saturating_sub(1));
        let action = text[previous.clone()].trim_start().starts_with("{{").then_some(previous.start);
        match action.or(text[line].contains("{{").then_some(at)) {
            Some(at) => self.source.error(at, UNRENDERED),
            None => self.source.error(at, format!("this is not valid YAML: {}", error.info())),
        }
    }

    fn too_deep(&self, at: usize) -> anyhow::Error {
        self.source.error(at, format!("values are nested deeper than the limit of {MAX_DEPTH} levels"))
    }

    fn node(&mut self, (event, mut span): Spanned<'s>, depth: usize) -> Result<(Node, Extent)> {
        if depth > MAX_DEPTH {
            return Err(self.too_deep(span.start));
        }
        let anchor = event.anchor_id();
        let mut extent = Extent { bytes: 8, depth: 0 };
        let data = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, span, depth),
            Event::Scalar { value, style, tag, .. } => {
                extent.bytes += value.len();
                match tag.as_ref().and_then(|tag| tag.core_suffix()) {
                    Some("int" | "bool" | "float" | "null") => scalar::resolve(&value),
                    None if matches!(style, ScalarStyle::Plain { .. }) => scalar::resolve(&value),
                    _ => Data::Text(value.into()),
                }
            }
            Event::SequenceStart { style, .. } => self.list(style.into(), &mut span, &mut extent, depth)?,
            Event::MappingStart { style, .. } => self.map(style.into(), &mut span, &mut extent, depth)?,
            _ => return Err(self.source.error(span.start, "this is not valid YAML: a value is missing")),
        };
        let node = Node { span: span.clone(), data };
        let Some(anchor) = anchor else { return Ok((node, extent)) };
        let node = Arc::new(node);
        self.anchors.insert(anchor, (node.clone(), extent));
        Ok((Node { span, data: Data::Anchored(node) }, extent))
    }

    fn alias(&mut self, anchor: usize, span: Range<usize>, depth: usize) -> Result<(Node, Extent)> {
        let error = |problem: &str| self.source.error(span.start, problem);
        let (node, extent) =
            self.anchors.get(&anchor).cloned().ok_or_else(|| error("this alias refers to a value that holds it"))?;
        if depth + extent.depth > MAX_DEPTH {
            return Err(self.too_deep(span.start));
        }
        let limit = || {
            error(&format!("aliases expand past the limit of ten times the file plus {} MiB", MAX_ALIAS_GROWTH >> 20))
        };
        self.growth_left = self.growth_left.checked_sub(extent.bytes).ok_or_else(limit)?;
        Ok((Node { span, data: Data::Alias(node) }, extent))
    }

    /// The next child's first event. At the end of a flow collection, the span takes in its bracket.
    fn next_child(&mut self, style: Style, span: &mut Range<usize>) -> Result<Option<Spanned<'s>>> {
        let (event, at) = self.next()?;
        if event.is_node() {
            return Ok(Some((event, at)));
        }
        if style == Style::Flow && self.source.text[at.start..].starts_with([']', '}']) {
            span.end = at.start + 1;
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
            let is_merge = matches!(first.0.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let (key, key_size) = self.node(first, depth + 1)?;
            if matches!(key.resolved().data, Data::Map(..) | Data::List(..)) {
                // `{{ .Values.x }}` is valid YAML: a map whose key is a map.
                let is_action = self.source.text[span.start..].starts_with("{{");
                return Err(self
                    .source
                    .error(key.span.start, if is_action { UNRENDERED } else { "a key must be a plain value" }));
            }
            let first = self.next()?;
            let (value, size) = self.node(first, depth + 1)?;
            extent.include(key_size);
            extent.include(size);
            let entry =
                Entry { key: (!is_merge).then(|| key.text().unwrap_or_default().into()), key_span: key.span, value };
            span.end = span.end.max(entry.span().end);
            entries.push(entry);
        }
        Ok(Data::Map(style, entries.into()))
    }
}

impl From<StructureStyle> for Style {
    fn from(style: StructureStyle) -> Self {
        if style == StructureStyle::Flow { Self::Flow } else { Self::Block }
    }
}
