//! A list of names in a profile.

use std::collections::BTreeSet;

use crate::json::{Read, ReadError, Reader};
use crate::text::{Shown, list};

/// Built-in profiles are made anew for every request, so their lists must cost no allocation.
#[derive(Clone, Debug, Default)]
pub struct Names {
    fixed: &'static [&'static str],
    read: Vec<String>,
}

impl Names {
    pub const fn fixed(fixed: &'static [&'static str]) -> Self {
        Self { fixed, read: Vec::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.fixed.iter().copied().chain(self.read.iter().map(String::as_str))
    }

    pub fn count(&self) -> usize {
        self.fixed.len().saturating_add(self.read.len())
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    pub fn has(&self, name: &str) -> bool {
        self.iter().any(|listed| listed == name)
    }

    /// Whether the name or `*` is listed.
    pub fn covers(&self, name: &str) -> bool {
        self.iter().any(|listed| listed == name || listed == "*")
    }

    /// Adds the name unless it is listed.
    pub(crate) fn add(&mut self, name: &str) {
        if !self.has(name) {
            self.read.push(name.to_owned());
        }
    }

    pub fn shown(&self) -> String {
        list(self.iter().map(Shown))
    }
}

impl<T: Into<String>> FromIterator<T> for Names {
    fn from_iter<I: IntoIterator<Item = T>>(names: I) -> Self {
        Self { fixed: &[], read: names.into_iter().map(Into::into).collect() }
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        BTreeSet::from_iter(self.iter()) == BTreeSet::from_iter(other.iter())
    }
}

impl<'a> Read<'a> for Names {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        Vec::read(reader).map(|read| Self { fixed: &[], read })
    }
}
