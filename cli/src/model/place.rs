//! A place in one of the user's files.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use crate::text::Source;
use crate::text::yaml::Spot;

#[derive(Clone)]
pub struct Place {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Place {
    pub fn of(spot: &Spot) -> Self {
        Self { source: spot.source.clone(), span: spot.span() }
    }

    /// The lines of a file without their indentation, each with its offset.
    pub fn lines(source: &Source) -> impl Iterator<Item = (usize, &str)> {
        Self::lines_in(source, 0..source.text.len())
    }

    pub fn lines_in(source: &Source, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        source.text[range.clone()].split_inclusive('\n').scan(range.start, |end, line| {
            *end += line.len();
            Some((*end - line.trim_start().len(), line.trim()))
        })
    }

    pub fn of_line(source: &Arc<Source>, (start, line): (usize, &str)) -> Self {
        Self { source: source.clone(), span: start..start + line.len() }
    }

    pub fn line_around(source: &Arc<Source>, offset: usize) -> Self {
        Self::of_line(source, Self::lines_in(source, source.whole_line(offset)).next().unwrap_or_default())
    }

    /// The first line that fits, or else the first line.
    pub fn find(source: &Arc<Source>, fits: impl Fn(&str) -> bool) -> Self {
        let line = Self::lines(source).find(|(_, line)| fits(line)).or_else(|| Self::lines(source).next());
        Self::of_line(source, line.unwrap_or_default())
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.span.clone()]
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.source.id == other.source.id && self.span == other.span
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source.name, self.source.line(self.span.start))
    }
}
