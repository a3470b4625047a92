//! The text of one file, and positions in it.
//!
//! A file's bytes become text only here. Other bytes, such as a log or a name in an archive, are never written back,
//! and go through `String::from_utf8_lossy`.

use std::fmt::Display;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, bail, ensure};
use clusterfit_policy::text::is_invisible;
use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::failure::Failure;
use super::file_name::shown_path;
use super::repository::real_path;

const MAX_BYTES: u64 = 512 << 20;

/// Tells sources apart, since a name or a path may stand for several, such as two renderings of one chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceId(u64);

#[derive(Clone)]
pub struct Source {
    pub id: SourceId,
    pub name: String,
    /// None for standard input.
    pub path: Option<PathBuf>,
    pub text: String,
    /// The encoding that a byte-order mark announced, so that a rewrite keeps both.
    marked_as: Option<&'static Encoding>,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    pub fn new(name: &str, text: String) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let id = SourceId(COUNT.fetch_add(1, Ordering::Relaxed));
        Self {
            id,
            name: name.replace(is_invisible, "?"),
            path: None,
            text,
            marked_as: None,
            line_starts: OnceLock::new(),
        }
    }

    /// As UTF-8, or as a byte-order mark says. What is malformed is replaced, and the second value says whether any is.
    pub fn decode(name: &str, bytes: &[u8]) -> (Self, bool) {
        let (text, _, is_malformed) = UTF_8.decode(bytes);
        let marked_as = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        (Self { marked_as, ..Self::new(name, text.into_owned()) }, is_malformed)
    }

    /// One file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { shown_path(path) };
        let bytes = read_bytes((!is_stdin).then_some(path))
            .map_err(|cause| Failure::at(path, format!("cannot read {name}: {cause:#}")))?;
        let (mut source, is_malformed) = Self::decode(&name, &bytes);
        source.path = (!is_stdin).then(|| path.to_owned());
        if is_malformed {
            let at = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
            return Err(source.error(at, "this line is not UTF-8; save the file as UTF-8"));
        }
        Ok(source)
    }

    pub fn real_path(&self) -> Option<PathBuf> {
        self.path.as_deref().map(real_path)
    }

    pub fn with_text(&self, text: String) -> Self {
        Self { path: self.path.clone(), marked_as: self.marked_as, ..Self::new(&self.name, text) }
    }

    /// With these parts replaced. They come in the order of the text, and do not overlap.
    pub fn replacing(&self, parts: impl IntoIterator<Item = (Range<usize>, String)>) -> Self {
        let (mut text, mut done) = (String::with_capacity(self.text.len()), 0);
        for (span, new) in parts {
            text.extend([&self.text[done..span.start], &new]);
            done = span.end;
        }
        self.with_text(text + &self.text[done..])
    }

    /// The text in the encoding that it came in.
    pub fn bytes(&self) -> Vec<u8> {
        let marked = || format!("\u{feff}{}", self.text);
        match self.marked_as {
            None => self.text.clone().into_bytes(),
            Some(encoding) if encoding == UTF_8 => marked().into_bytes(),
            Some(encoding) if encoding == UTF_16BE => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Some(_) => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr2_iter(b'\n', b'\r', self.text.as_bytes());
            let ends = breaks.filter(|at| !self.text[*at..].starts_with("\r\n"));
            [0].into_iter().chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    /// The number of the line that holds this byte, from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start as usize <= offset)
    }

    /// The line that holds this byte, with its line end.
    pub fn whole_line(&self, offset: usize) -> Range<usize> {
        let (starts, line) = (self.line_starts(), self.line(offset));
        starts[line - 1] as usize..starts.get(line).map_or(self.text.len(), |next| *next as usize)
    }

    /// On one line, even if a library has quoted the file in the problem.
    pub fn error(&self, offset: usize, problem: impl Display) -> anyhow::Error {
        let line = self.line(offset);
        let message = format!("{}:{line}: {}", self.name, problem.to_string().replace(is_invisible, "?"));
        Failure { file: self.name.clone(), path: self.path.clone(), line: Some(line), message }.into()
    }
}

fn read_bytes(path: Option<&Path>) -> Result<Vec<u8>> {
    let too_large = || format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20);
    let reader: Box<dyn Read> = match path {
        Some(path) if path.metadata()?.len() > MAX_BYTES => bail!(too_large()),
        Some(path) => Box::new(std::fs::File::open(path)?),
        None => Box::new(std::io::stdin()),
    };
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, too_large());
    Ok(bytes)
}
