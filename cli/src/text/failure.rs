//! A file that could not be read, as an error that knows its place.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::Error;

use super::file_name::shown_path;

#[derive(Clone, Debug)]
pub struct Failure {
    pub file: String,
    /// None for standard input, and for what a tool has rendered.
    pub path: Option<PathBuf>,
    pub line: Option<usize>,
    /// Names the file too.
    pub message: String,
}

impl Failure {
    /// The error of reading this path, or of a file that the path leads to.
    pub fn of(path: &Path, error: &Error) -> Self {
        let message = format!("{error:#}");
        match error.downcast_ref::<Self>() {
            Some(inner) if inner.path.is_some() || !path.exists() => Self { message, ..inner.clone() },
            _ => Self::at(path, message),
        }
    }

    pub fn at(path: &Path, message: String) -> Self {
        Self { file: shown_path(path), path: Some(path.to_owned()), line: None, message }
    }

    /// Those that an error consists of. There are none if it is not about a file.
    pub fn all_in(error: &Error) -> Vec<Self> {
        match (error.downcast_ref::<Failures>(), error.downcast_ref::<Self>()) {
            (Some(Failures(all)), _) => all.clone(),
            (None, one) => Vec::from_iter(one.map(|one| Self { message: format!("{error:#}"), ..one.clone() })),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// Several, each printed as it would be alone.
#[derive(Debug)]
pub struct Failures(pub Vec<Failure>);

impl Display for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(|failure| failure.message.as_str())).join("\nerror: "))
    }
}

impl std::error::Error for Failures {}
