//! One document of a file. Its tree takes ten times the memory of its text, and so is parsed again when it is needed.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use super::provenance::ChartTemplate;
use crate::text::Source;
use crate::text::yaml::{Growth, Node, Piece};

/// A larger document may be a list, which must not be parsed again for each of its objects.
const SMALL_BYTES: usize = 32 << 10;

thread_local! {
    /// The findings of one object are located one after the other.
    static LAST_PARSED: Cell<Option<(Arc<Document>, Node)>> = const { Cell::new(None) };
}

pub struct Document {
    pub source: Arc<Source>,
    pub piece: Piece,
    /// From the `# Source:` comment above it.
    pub(crate) template: Option<ChartTemplate>,
    /// Whether any document of its file has such a comment.
    pub(crate) is_from_helm: bool,
    kept: OnceLock<Box<Node>>,
}

impl Document {
    pub(crate) fn new(source: Arc<Source>, piece: Piece, root: &Node, is_from_helm: bool) -> Self {
        // The comment may share the separator's line.
        let separator =
            source.text[..piece.span.start].strip_suffix('\n').map(|before| before.rfind('\n').map_or(0, |at| at + 1));
        let comments = source.text.get(separator.unwrap_or(piece.span.start)..root.span.start).unwrap_or_default();
        Self { template: ChartTemplate::in_comments(comments), source, piece, is_from_helm, kept: OnceLock::new() }
    }

    fn parse(&self) -> Node {
        self.piece.parse(&self.source, &Growth::allowed_for(&self.source)).expect("it has been parsed before")
    }

    /// The tree, which is kept from now on.
    pub fn root(&self) -> &Node {
        self.kept.get_or_init(|| self.parse().into())
    }

    pub fn with_root<T>(self: &Arc<Self>, read: impl FnOnce(&Node) -> T) -> T {
        if self.kept.get().is_some() || self.piece.span.len() > SMALL_BYTES {
            return read(self.root());
        }
        let last = LAST_PARSED.take().filter(|(document, _)| Arc::ptr_eq(document, self));
        let parsed = last.unwrap_or_else(|| (self.clone(), self.parse()));
        let result = read(&parsed.1);
        LAST_PARSED.set(Some(parsed));
        result
    }
}
