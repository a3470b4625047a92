//! Finds the values key behind a rendered field, by marking the values that could be it and rendering again.

use std::collections::BTreeMap;
use std::sync::Arc;

use clusterfit_policy::json::Path;
use serde_json::Value;

use super::templates::{Author, references};
use crate::read::charts::{Chart, Field, Rendering, ValuesEdit, is_visible};
use crate::text::tree::{descendants, last_name, names};

/// Marks count up from here. They pass for IDs and ports, and Helm prints them without an exponent.
const FIRST_MARK: usize = 41_300;
/// A member that no chart knows, so it shows where a whole map is copied.
const BLOCK_MARK: &str = "clusterfitMark";
/// Parts of the names that charts give to IDs.
const ID_WORDS: [&str; 4] = ["user", "uid", "gid", "group"];

#[derive(Clone, Debug, PartialEq)]
pub struct ValueOrigin {
    pub key: Path,
    /// If the value is a text that the chart reads as YAML, the line in it.
    pub line: Option<String>,
}

impl ValueOrigin {
    /// The change that puts this value in place of the present one. Null removes it.
    pub fn change_to(&self, value: Value) -> ValuesEdit {
        let Some(line) = self.line.clone() else { return ValuesEdit::Set(self.key.clone(), value) };
        let by = line.split_once(':').filter(|_| !value.is_null()).map(|(name, _)| format!("{name}: {value}"));
        ValuesEdit::Line { key: self.key.clone(), line, by }
    }
}

/// A scalar in or below a field whose origin is sought.
struct Sought<'f> {
    field: &'f Field,
    path: Path,
    text: String,
    is_flag: bool,
    /// The keys that its line of the template reads.
    read: Vec<Path>,
    /// Whether that line holds the value too, as in `runAsUser: {{ .Values.uid | default 100 }}`.
    is_default: bool,
    prefix: Path,
}

impl Sought<'_> {
    fn value(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or(self.text.clone().into())
    }

    /// The keys that may be behind it though they are unset.
    fn defaulted(&self, values: &Value) -> Vec<(Path, Suspect)> {
        let is_unset = |key: &&Path| self.is_default && values.pointer(&key.pointer()).is_none_or(Value::is_null);
        let suspect = |key: &Path| {
            (
                key.clone(),
                Suspect { origin: ValueOrigin { key: key.clone(), line: None }, value: self.value(), is_likely: true },
            )
        };
        self.read.iter().filter(is_unset).map(suspect).collect()
    }
}

/// A value that equals something sought.
struct Suspect {
    origin: ValueOrigin,
    value: Value,
    /// Whether its name says so too.
    is_likely: bool,
}

/// The values that a rendering was made with: the user's, and then `changes`.
pub struct Probe<'p> {
    pub chart: &'p Chart,
    pub changes: &'p [ValuesEdit],
    pub rendering: &'p Rendering,
}

impl Probe<'_> {
    /// One rendering finds all numbers and texts. Flags take one more for each doubling of their number.
    pub fn origins(&self, fields: &[Field]) -> BTreeMap<Field, ValueOrigin> {
        let sought = Vec::from_iter(fields.iter().flat_map(|field| self.scalars_in(field)));
        let values = self.chart.values().with(self.changes);
        let suspects = descendants(&values).into_iter().flat_map(|(key, value)| suspects_in(&key, value, &sought));
        let defaulted = BTreeMap::from_iter(sought.iter().flat_map(|sought| sought.defaulted(&values)));
        let suspects = suspects.chain(defaulted.into_values());
        let (flags, mut others): (Vec<_>, Vec<_>) = suspects.partition(|suspect| suspect.value.is_boolean());
        let mut origins = self.by_flipping(&flags, &sought);
        let mut marked = self.by_marking(&others, &sought);
        if marked.is_none() && others.iter().any(|suspect| !suspect.is_likely) {
            // The chart refuses a mark on some value that only happens to be equal.
            others.retain(|suspect| suspect.is_likely);
            marked = self.by_marking(&others, &sought);
        }
        origins.extend(marked.unwrap_or_default());
        origins
    }

    fn scalars_in<'f>(&self, field: &'f Field) -> Vec<Sought<'f>> {
        let value = self.rendering.value(&field.object, &field.path).unwrap_or_default();
        let author = Author::of(&self.chart.package, &field.object);
        let sought = |(rest, value): (Path, &Value)| {
            let (text, path, is_flag) = (text_of(value)?, field.path.clone().join(&rest), value.is_boolean());
            let place = author.nearest_place(self.rendering.object(&field.object)?, &path);
            let mut read = Vec::from_iter(place.iter().flat_map(|place| references(place.text(), &author.prefix)));
            // A flag is mostly written out, under a condition.
            read.extend(place.filter(|_| is_flag).and_then(|place| author.conditions(&place).into_iter().next()));
            let is_default = !is_flag && author.literal_place(self.rendering.object(&field.object)?, &path).is_some();
            Some(Sought { field, path, text, is_flag, is_default, read, prefix: author.prefix.clone() })
        };
        // The name of a volume or a sysctl's entry is not what makes it a finding, but its other members are.
        let members = descendants(&value).into_iter().filter(|(rest, _)| last_name(rest) != "name");
        members.filter_map(sought).collect()
    }

    fn render(&self, marks: impl Iterator<Item = ValuesEdit>) -> Option<Arc<Rendering>> {
        self.chart.render_probe(&Vec::from_iter(self.changes.iter().cloned().chain(marks)))
    }

    fn by_marking(&self, suspects: &[Suspect], sought: &[Sought<'_>]) -> Option<BTreeMap<Field, ValueOrigin>> {
        let mark = |(position, suspect): (usize, &Suspect)| match &suspect.value {
            Value::String(text) if text.parse::<i64>().is_err() => format!("{text}{}", FIRST_MARK + position).into(),
            Value::String(_) => (FIRST_MARK + position).to_string().into(),
            _ => Value::from(FIRST_MARK + position),
        };
        let marks = Vec::from_iter(suspects.iter().enumerate().map(mark));
        let changes = suspects.iter().zip(&marks).map(|(suspect, mark)| suspect.origin.change_to(mark.clone()));
        let marked = if suspects.is_empty() { return None } else { self.render(changes)? };
        let origin = |sought: &Sought<'_>| {
            let text =
                text_of(&marked.value(&sought.field.object, &sought.path)?).filter(|text| *text != sought.text)?;
            let position = marks.iter().position(|mark| text_of(mark).is_some_and(|mark| text.contains(&mark)))?;
            Some((sought.field.clone(), suspects[position].origin.clone()))
        };
        Some(sought.iter().rev().filter_map(origin).collect())
    }

    /// A flag has no room for a mark. Each gets a number, and is flipped in the rounds whose bit that number has.
    fn by_flipping(&self, flags: &[Suspect], sought: &[Sought<'_>]) -> BTreeMap<Field, ValueOrigin> {
        let mut numbers = vec![0_usize; sought.len()];
        for bit in (0..usize::BITS - flags.len().leading_zeros()).map(|round| 1 << round) {
            let chosen = flags.iter().zip(1_usize..).filter(|(_, number)| number & bit != 0);
            let flips = chosen.map(|(flag, _)| flag.origin.change_to((flag.value == false).into()));
            let Some(flipped) = self.render(flips) else { return BTreeMap::new() };
            for (sought, number) in sought.iter().zip(&mut numbers).filter(|(sought, _)| sought.is_flag) {
                let now = flipped.value(&sought.field.object, &sought.path);
                if now.as_ref().and_then(text_of).as_ref() != Some(&sought.text) {
                    *number |= bit;
                }
            }
        }
        let origin = |(sought, number): (&Sought<'_>, usize)| {
            let flag = flags.get(number.checked_sub(1)?).filter(|flag| is_likely_for(&flag.origin.key, sought))?;
            Some((sought.field.clone(), flag.origin.clone()))
        };
        sought.iter().zip(numbers).rev().filter_map(origin).collect()
    }

    /// The keys of fields that have no value to mark, such as `seLinuxOptions: {}`, by the map that they are copied with.
    pub fn origins_in_blocks(&self, fields: &[Field]) -> BTreeMap<Field, ValueOrigin> {
        let origin = |(field, (block, map)): (Field, (Path, Path))| {
            let key = block.join(&Path::from_iter(field.path.steps().get(map.steps().len()).cloned()));
            self.chart.values().is_set(&key).then_some((field, ValueOrigin { key, line: None }))
        };
        let blocks = if fields.is_empty() { BTreeMap::new() } else { self.blocks(fields) };
        blocks.into_iter().filter_map(origin).collect()
    }

    /// For each field, the values key whose whole map is copied around it, and the path of that map in the object.
    pub fn blocks(&self, fields: &[Field]) -> BTreeMap<Field, (Path, Path)> {
        let values = self.chart.values().with(self.changes);
        let is_block = |key: &Path, value: &Value| {
            let has = |name: &str| {
                ["securitycontext", "podspec", "extraspec"].iter().any(|word| name.to_lowercase().contains(word))
            };
            let is_part = matches!(last_name(key), "pod" | "container" | "containers");
            (value.is_object() || value.is_null()) && names(key).rev().take(if is_part { 2 } else { 1 }).any(has)
        };
        let keys = descendants(&values).into_iter().filter(|(key, value)| is_block(key, value));
        let keys = Vec::from_iter(keys.map(|(key, _)| key));
        let marks = keys.iter().enumerate().map(|(at, key)| ValuesEdit::Set(key.clone().key(BLOCK_MARK), at.into()));
        let Some(marked) = (!keys.is_empty()).then(|| self.render(marks)).flatten() else { return BTreeMap::new() };
        let block = |field: &Field| {
            (1..=2).map(|levels| field.path.ancestor(levels)).find_map(|map| {
                let mark = marked.value(&field.object, &map.clone().key(BLOCK_MARK))?.as_u64()?;
                Some((field.clone(), (keys.get(usize::try_from(mark).ok()?)?.clone(), map)))
            })
        };
        fields.iter().filter_map(block).collect()
    }
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        // Helm prints a large number with an exponent, and this spells it out again.
        Value::Number(number) => Some(number.as_f64()?.to_string()),
        Value::Bool(flag) => Some(flag.to_string()),
        _ => None,
    }
}

/// The template reads it there, or it has a name such as `useHostNetwork` for `hostNetwork` or `uid` for `runAsUser`.
fn is_likely_for(key: &Path, sought: &Sought<'_>) -> bool {
    let field = last_name(&sought.path).to_lowercase();
    let has_id_word = |name: &str| ID_WORDS.iter().any(|word| name.contains(word));
    let is_like = |name: String| name.contains(&field) || (has_id_word(&name) && has_id_word(&field));
    sought.read.contains(key) || names(key).rev().take(2).map(str::to_lowercase).any(is_like)
}

fn suspects_in(key: &Path, value: &Value, sought: &[Sought<'_>]) -> Vec<Suspect> {
    let Some(text) = text_of(value) else { return Vec::new() };
    let visible = || sought.iter().filter(|sought| is_visible(key, &sought.prefix));
    if text.contains('\n') {
        let in_line = |sought: &Sought<'_>| {
            let line = format!("{}: {}", last_name(&sought.path), sought.text);
            text.lines().any(|written| written.trim() == line).then_some(())?;
            let value = sought.value();
            Some((
                line.clone(),
                Suspect { origin: ValueOrigin { key: key.clone(), line: Some(line) }, value, is_likely: true },
            ))
        };
        return BTreeMap::from_iter(visible().filter_map(in_line)).into_values().collect();
    }
    let is_image_name = matches!(last_name(key), "repository" | "image");
    let is_in_image =
        |sought: &Sought<'_>| is_image_name && last_name(&sought.path) == "image" && sought.text.contains(&text);
    let equal = Vec::from_iter(visible().filter(|sought| sought.text == text || is_in_image(sought)));
    let is_likely = equal.iter().any(|sought| is_likely_for(key, sought));
    // These are everywhere, and changing them all would change what the chart renders.
    let is_common = matches!(text.as_str(), "0" | "1" | "true" | "false");
    let is_suspect = is_likely || (!equal.is_empty() && !is_common);
    let suspect = || Suspect { origin: ValueOrigin { key: key.clone(), line: None }, value: value.clone(), is_likely };
    Vec::from_iter(is_suspect.then(suspect))
}
