//! A chart's values: what they come to, where each is written, and changes to them.
//!
//! Helm has the last word on merging. This picture only suggests what to try, and every suggestion is rendered.

use std::sync::Arc;

use anyhow::{Result, ensure};
use clusterfit_policy::json::{Path, Step};
use serde_json::{Map, Value};

use super::layer::ValuesLayer;
use super::package::Package;
use crate::model::Place;
use crate::text::Source;
use crate::text::tree::{descendants, merge, names, put, without_null_members, without_nulls};
use crate::text::yaml;
use crate::tools::helm::Assignment;

const GLOBAL: &str = "global";
/// The values file that changes nothing.
pub const NO_VALUES: &str = "{}\n";

/// One values file, and the key that its values are under.
struct Layer {
    file: Arc<ValuesLayer>,
    prefix: Path,
    required_at: Option<Place>,
}

impl Layer {
    fn value(&self) -> Value {
        let mut own = self.file.value.clone();
        let global = own.as_object_mut().and_then(|members| members.shift_remove(GLOBAL));
        let mut value = Value::Null;
        put(&mut value, &self.prefix, own);
        if let Some(global) = global {
            put(&mut value, &Path::of(&[GLOBAL]), global);
        }
        value
    }

    fn place(&self, key: &Path, is_set: bool) -> Option<Place> {
        let steps = if is_global(key) { key.steps() } else { key.steps().strip_prefix(self.prefix.steps())? };
        self.file.place_of(&steps.iter().cloned().collect(), is_set)
    }
}

pub struct Values {
    pub merged: Value,
    /// The prevailing one first.
    layers: Vec<Layer>,
    /// What the chart's own files come to.
    defaults: Value,
    assigned: Value,
}

/// One change to the values. Removing a key is setting it to null.
#[derive(Clone, Debug, PartialEq)]
pub enum ValuesEdit {
    Set(Path, Value),
    /// In a text that the chart reads as YAML: replaces each such line, or removes it.
    Line {
        key: Path,
        line: String,
        by: Option<String>,
    },
}

impl ValuesEdit {
    pub fn key(&self) -> &Path {
        let (Self::Set(key, _) | Self::Line { key, .. }) = self;
        key
    }
}

impl Values {
    /// A chart's own file that we cannot parse is left out, since Helm has accepted it.
    pub fn new(package: &Package, user_files: &[Arc<ValuesLayer>], assigned: Value) -> Self {
        let defaults = package.family().into_iter().filter_map(|(prefix, member)| {
            let file = ValuesLayer::parse(member.values.clone().filter(|_| !member.is_library)?).ok()?;
            Some(Layer { file: Arc::new(file), prefix, required_at: member.required_at.clone() })
        });
        Self::from_layers(user_files, defaults, assigned)
    }

    fn from_layers(user_files: &[Arc<ValuesLayer>], defaults: impl Iterator<Item = Layer>, assigned: Value) -> Self {
        let user_layer = |file: &Arc<_>| Layer { file: Arc::clone(file), prefix: Path::default(), required_at: None };
        let layers = Vec::from_iter(user_files.iter().rev().map(user_layer).chain(defaults));
        let mut merged = Value::Object(Map::new());
        let (own, defaults) = layers.split_at(user_files.len());
        // Helm 4 lets no null in a chart's own file unset a subchart's default. Where Helm 3 does, nothing asks for it.
        let defaults = || defaults.iter().rev().map(Layer::value);
        defaults().chain(defaults().map(without_null_members)).for_each(|value| merge(&mut merged, value));
        let defaults = merged.clone();
        let given = own.iter().rev().map(Layer::value).chain(Some(assigned.clone()).filter(Value::is_object));
        given.for_each(|value| merge(&mut merged, value));
        Self { merged, layers, defaults, assigned }
    }

    pub fn has_default(&self, key: &Path) -> bool {
        self.defaults.pointer(&key.pointer()).is_some_and(|value| !value.is_null())
    }

    /// Where the values of the chart itself are written, with its defaults. The prevailing one is first.
    pub fn spots(&self) -> impl Iterator<Item = &yaml::Spot> {
        self.layers.iter().filter(|layer| layer.prefix.steps().is_empty()).flat_map(|layer| &layer.file.spots)
    }

    pub fn get(&self, key: &Path) -> Option<&Value> {
        self.merged.pointer(&key.pointer())
    }

    pub fn is_set(&self, key: &Path) -> bool {
        self.get(key).is_some_and(|value| !value.is_null())
    }

    /// Whether `--set` or a sibling gives this key, so that no values file can change it.
    pub fn is_assigned(&self, key: &Path) -> bool {
        self.assigned.pointer(&key.pointer()).is_some()
    }

    /// The line that prevails among the files and, if that is in a packed subchart, the line that asks for it.
    pub fn place(&self, key: &Path) -> Option<(Place, Option<&Place>)> {
        self.layers.iter().find_map(|layer| Some((layer.place(key, self.is_set(key))?, layer.required_at.as_ref())))
    }

    pub fn with(&self, changes: &[ValuesEdit]) -> Value {
        let mut values = self.merged.clone();
        for change in changes {
            match change {
                ValuesEdit::Set(key, value) => put(&mut values, key, value.clone()),
                ValuesEdit::Line { key, line, by } => {
                    if let Some(Value::String(text)) = values.pointer_mut(&key.pointer()) {
                        let change = |old: &str| match by {
                            _ if old.trim() != line => old.to_owned(),
                            Some(new) => old.replace(line, new),
                            None => String::new(),
                        };
                        *text = text.split_inclusive('\n').map(change).collect();
                    }
                }
            }
        }
        values
    }

    /// The values file that makes these changes, when it is passed last.
    pub fn file_for(&self, changes: &[ValuesEdit]) -> String {
        match difference(Some(&self.merged), self.with(changes)) {
            Some(values) => yaml::print::block(&values, "\n") + "\n",
            None => NO_VALUES.into(),
        }
    }

    /// What that file holds, key by key. A list counts as one value.
    pub fn set_by(&self, changes: &[ValuesEdit]) -> Vec<(Path, Value)> {
        let file = difference(Some(&self.merged), self.with(changes)).unwrap_or_default();
        let is_whole = |(key, value): &(Path, &Value)| {
            names(key).count() == key.steps().len() && value.as_object().is_none_or(Map::is_empty)
        };
        let keys = descendants(&file).into_iter().skip(1).filter(is_whole);
        keys.map(|(key, value)| (key, value.clone())).collect()
    }
}

/// Helm merges maps and replaces lists, so a changed list is given whole, without what was removed from it.
fn difference(old: Option<&Value>, new: Value) -> Option<Value> {
    match new {
        _ if old == Some(&new) => None,
        Value::Object(members) => {
            let changed = |(key, value): (String, Value)| {
                difference(old.and_then(|old| old.get(&key)), value).map(|value| (key, value))
            };
            Some(members.into_iter().filter_map(changed).collect())
        }
        other => Some(without_nulls(other)),
    }
}

pub fn is_global(key: &Path) -> bool {
    names(key).next() == Some(GLOBAL)
}

/// Whether the templates of the chart whose values are under `prefix` can read this key.
pub fn is_visible(key: &Path, prefix: &Path) -> bool {
    is_global(key) || key.steps().starts_with(prefix.steps())
}

/// A key as `--set` takes it.
pub fn spelled(key: &Path) -> String {
    let escaped = |c: char| if r".,=[\".contains(c) { format!("\\{c}") } else { c.into() };
    let step = |(position, step): (usize, &Step)| match step {
        Step::Key(name) => {
            (if position == 0 { "" } else { "." }).to_owned() + &String::from_iter(name.chars().map(escaped))
        }
        Step::Index(index) => format!("[{index}]"),
    };
    String::from_iter(key.steps().iter().enumerate().map(step)).replace(clusterfit_policy::text::is_invisible, "?")
}

/// The flag with which Helm gives the key this value, of this type.
pub fn assignment(key: &Path, value: &Value) -> Assignment {
    let is_word = |text: &str| {
        text.starts_with(char::is_alphabetic)
            && text.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
            && !["true", "false", "null"].contains(&text.to_lowercase().as_str())
    };
    let (flag, text) = match value {
        Value::String(text) if is_word(text) => ("--set", text.clone()),
        Value::Null | Value::Bool(_) => ("--set", value.to_string()),
        Value::Number(number) if number.is_i64() => ("--set", number.to_string()),
        _ => ("--set-json", value.to_string()),
    };
    Assignment { flag, text: format!("{}={text}", spelled(key)) }
}

/// For fuzzing. Checks that each key of a values file is found in its text, and that the same values, printed as
/// `fix --format values` prints them, read back unchanged. Text that is no values file passes.
pub fn round_trip(text: &str) -> Result<()> {
    let read = |text: &str| {
        let file = Arc::new(ValuesLayer::parse(Arc::new(Source::new("values.yaml", text.to_owned())))?);
        anyhow::Ok(Values::from_layers(&[file], std::iter::empty(), Value::Null))
    };
    let Ok(values) = read(text) else { return Ok(()) };
    for (key, _) in descendants(&values.merged).iter().skip(1) {
        ensure!(values.place(key).is_some(), "{} is not found", spelled(key));
    }
    let wanted = without_nulls(values.merged);
    let printed = read("")?.file_for(&[ValuesEdit::Set(Path::default(), wanted.clone())]);
    ensure!(read(&printed)?.merged == wanted, "this reads back as other values:\n{printed}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn file(name: &str, text: &str) -> Arc<ValuesLayer> {
        Arc::new(ValuesLayer::parse(Arc::new(Source::new(name, text.into()))).unwrap())
    }

    fn umbrella() -> Values {
        let subchart = file("db.yaml", "uid: 1\ngid: 2\nglobal: {fsGroup: 3}\nsidecars: [{name: a, uid: 4}]\n");
        let defaults = [Layer { file: subchart, prefix: Path::of(&["db"]), required_at: None }];
        Values::from_layers(
            &[file("a.yaml", "db: {uid: 5}"), file("b.yaml", "\ndb: {uid: 6}")],
            defaults.into_iter(),
            json!({}),
        )
    }

    #[test]
    fn a_key_is_found_in_the_file_that_prevails() {
        let place = |keys| umbrella().place(&Path::of(keys)).unwrap().0.to_string();
        assert_eq!(umbrella().get(&Path::of(&["db", "uid"])), Some(&json!(6)));
        assert_eq!(place(&["db", "uid"]), "b.yaml:2");
        assert_eq!(place(&["db", "gid"]), "db.yaml:2");
        assert_eq!(place(&["global", "fsGroup"]), "db.yaml:3");
    }

    #[test]
    fn a_changed_list_is_given_whole_and_a_changed_map_is_not() {
        let keys = [Path::of(&["db", "gid"]), Path::of(&["db", "sidecars"]).index(0).key("uid")];
        let printed = umbrella().file_for(&keys.map(|key| ValuesEdit::Set(key, Value::Null)));
        let printed = file("", &printed).value.clone();
        assert_eq!(printed, json!({"db": {"gid": null, "sidecars": [{"name": "a"}]}}));
    }

    #[test]
    fn a_key_is_spelled_as_set_takes_it() {
        assert_eq!(spelled(&Path::of(&["a", "b.c/d"]).index(1).key("e")), r"a.b\.c/d[1].e");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_printed_as_that_text(text in "y|no|On|~|null|0o7|010|1_000|1e3|0x1|<<|---a|\\.\\.\\.|a{1100}|[ -~\n\t]{0,12}") {
            round_trip(&json!({ &text: [&text, { "key": &text }] }).to_string()).unwrap();
        }
    }
}
