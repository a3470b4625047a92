//! The place of a value in an object.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::sync::Arc;

use crate::text::{Quoted, clip};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Key(Cow<'static, str>),
    Index(usize),
}

/// Clones share their steps until one of them is extended.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(Arc<Vec<Step>>);

fn steps_of(keys: &[&'static str]) -> impl Iterator<Item = Step> {
    keys.iter().map(|key| Step::Key(Cow::Borrowed(key)))
}

impl Path {
    pub fn of(keys: &[&'static str]) -> Self {
        steps_of(keys).collect()
    }

    /// The path of one of the object's own annotations.
    pub fn annotation(key: &'static str) -> Self {
        Self::of(&["metadata", "annotations", key])
    }

    pub fn key(mut self, key: impl Into<Cow<'static, str>>) -> Self {
        self.own_steps().push(Step::Key(key.into()));
        self
    }

    pub fn keys(mut self, keys: &[&'static str]) -> Self {
        self.own_steps().extend(steps_of(keys));
        self
    }

    pub fn index(mut self, index: usize) -> Self {
        self.own_steps().push(Step::Index(index));
        self
    }

    pub fn join(mut self, tail: &Path) -> Self {
        self.own_steps().extend_from_slice(&tail.0);
        self
    }

    fn own_steps(&mut self) -> &mut Vec<Step> {
        Arc::make_mut(&mut self.0)
    }

    /// The last key, with the indexes after it.
    pub fn field(&self) -> Self {
        let last_key = self.steps().iter().rposition(|step| matches!(step, Step::Key(_)));
        self.steps().iter().skip(last_key.unwrap_or_default()).cloned().collect()
    }

    /// The path without its last `levels` steps.
    pub fn ancestor(&self, levels: usize) -> Self {
        self.0.iter().take(self.0.len().saturating_sub(levels)).cloned().collect()
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The path as an RFC 6901 pointer.
    pub fn pointer(&self) -> String {
        let segment = |step: &Step| match step {
            Step::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            Step::Index(index) => format!("/{index}"),
        };
        self.0.iter().map(segment).collect()
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(Arc::new(steps.into_iter().collect()))
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const KEY_BYTES: usize = 120;
        let is_plain = |key: &str| {
            (1..=KEY_BYTES).contains(&key.len())
                && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
        };
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if !is_plain(key) => write!(f, "[{}]", Quoted(&clip(key, KEY_BYTES)))?,
                Step::Key(key) if position == 0 => f.write_str(key)?,
                Step::Key(key) => f.write_str(".").and_then(|()| f.write_str(key))?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}
