//! What is wrong with a field. An error never quotes a value, which may be a secret.

use std::fmt::{self, Display};

use super::path::Path;

/// Boxed, so that results on the accepting path stay one word wide.
#[derive(Debug, PartialEq)]
pub struct ReadError(Box<Fault>);

#[derive(Debug, PartialEq)]
struct Fault {
    path: Path,
    problem: String,
    wants_text: bool,
}

impl ReadError {
    #[cold]
    pub fn new(problem: impl Into<String>) -> Self {
        Self::at(Path::default(), problem)
    }

    #[cold]
    pub fn at(path: Path, problem: impl Into<String>) -> Self {
        Self(Box::new(Fault { path, problem: problem.into(), wants_text: false }))
    }

    /// The same error, about a field that must be a string.
    pub fn wanting_text(mut self) -> Self {
        self.0.wants_text = true;
        self
    }

    pub fn wants_text(&self) -> bool {
        self.0.wants_text
    }

    pub fn missing(key: &'static str) -> Self {
        Self::at(Path::of(&[key]), "is missing")
    }

    pub fn moved_to(mut self, path: Path) -> Self {
        self.0.path = path;
        self
    }

    /// The same error, seen from an enclosing value.
    #[cold]
    pub fn under(mut self, parent: Path) -> Self {
        self.0.path = parent.join(&self.0.path);
        self
    }

    #[cold]
    #[inline(never)]
    pub(super) fn in_member(self, key: &str) -> Self {
        self.under(Path::default().key(key.to_owned()))
    }

    #[cold]
    #[inline(never)]
    pub(super) fn in_item(self, index: usize) -> Self {
        self.under(Path::default().index(index))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    #[cold]
    pub(super) fn syntax() -> Self {
        Self::new("is not valid JSON")
    }
}

impl Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path().steps() {
            [] => write!(f, "the document {}", self.problem()),
            _ => write!(f, "{} {}", self.path(), self.problem()),
        }
    }
}

impl std::error::Error for ReadError {}
