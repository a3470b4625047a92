//! The annotation `clusterfit/repaired`: entries of the form `VERB SUBJECT=VALUE`, with `; ` between them.

use super::object::Object;

pub(crate) const REPAIRED_ANNOTATION: &str = "clusterfit/repaired";
const SEPARATOR: &str = "; ";
const MOST_ENTRIES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Removed,
    /// An ID that the profile would fill in is written out.
    Assigned,
    Set,
    Pinned,
}

impl Verb {
    const ALL: [Self; 4] = [Self::Removed, Self::Assigned, Self::Set, Self::Pinned];

    fn word(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Assigned => "assigned",
            Self::Set => "set",
            Self::Pinned => "pinned",
        }
    }
}

#[derive(PartialEq, Eq)]
pub(crate) struct Entry {
    pub verb: Verb,
    pub subject: String,
    pub value: String,
}

impl Entry {
    fn parse(text: &str) -> Option<Self> {
        let (word, rest) = text.split_once(' ')?;
        let (subject, value) = rest.split_once('=')?;
        let verb = Verb::ALL.into_iter().find(|verb| verb.word() == word)?;
        Some(Self { verb, subject: subject.to_owned(), value: value.to_owned() })
    }
}

#[derive(Default)]
pub(crate) struct RepairRecord(pub Vec<Entry>);

impl RepairRecord {
    /// The record of the stored object, on UPDATE.
    pub fn of(stored: Option<&Object<'_>>) -> Self {
        let text = stored.and_then(|object| object.metadata.annotations.get(REPAIRED_ANNOTATION)).unwrap_or_default();
        Self(text.split(SEPARATOR).take(MOST_ENTRIES).filter_map(Entry::parse).collect())
    }

    /// Whether a repair has handed a field of this name to the cluster.
    pub fn has_reassigned(&self, field: &str) -> bool {
        self.0
            .iter()
            .any(|entry| matches!(entry.verb, Verb::Removed | Verb::Assigned) && entry.subject.ends_with(field))
    }

    pub fn has_assigned(&self, id: i64) -> bool {
        self.0.iter().any(|entry| entry.verb == Verb::Assigned && entry.value == id.to_string())
    }

    /// Adds what an earlier record says of other subjects.
    pub fn after(mut self, mut earlier: Self) -> Self {
        earlier.0.retain(|old| self.0.iter().all(|new| (new.verb, &new.subject) != (old.verb, &old.subject)));
        self.0.extend(earlier.0);
        self
    }

    pub fn text(&self) -> String {
        let entry = |Entry { verb, subject, value }: &Entry| format!("{} {subject}={value}", verb.word());
        let more = (self.0.len() > MOST_ENTRIES).then(|| "and more".to_owned());
        Vec::from_iter(self.0.iter().take(MOST_ENTRIES).map(entry).chain(more)).join(SEPARATOR)
    }
}
