//! Writes a value in one of the many ways that YAML allows.

use clusterfit_policy::text::Quoted;
use serde_json::{Map, Value};

use super::values::Dice;

pub fn spell(dice: &mut Dice, value: &Value) -> String {
    if dice.one_in(12) {
        return dice.pick(&[value.to_string(), format!("{value:#}\n").replace("  ", "\t")]);
    }
    let (start, line_end) = (
        dice.pick(&["", "---\n", "--- # a\n", "# a\n---# b\n"]),
        dice.pick(&["\n", "\n", "\n", "\r\n", "\r", "\u{85}"]),
    );
    let mut speller = Speller { dice, anchors: Vec::new(), comments: 0 };
    let body = speller.block(value, 0) + speller.dice.pick(&["\n", "\n", "", "\n...\n"]);
    start.to_owned() + &body.replace('\n', line_end)
}

struct Speller<'d> {
    dice: &'d mut Dice,
    anchors: Vec<Value>,
    comments: usize,
}

/// What an entry has after its colon.
enum Member {
    Value(Value),
    Text(String),
}

impl Speller<'_> {
    fn comment(&mut self) -> String {
        self.comments += 1;
        format!("#note{}: - [a, \"b!", self.comments)
    }

    /// To the next line at this indentation, perhaps past comments and blank lines.
    fn new_line(&mut self, indent: usize) -> String {
        let blanks = " ".repeat(indent);
        match self.dice.below(12) {
            0 => format!(" {}\n{blanks}", self.comment()),
            1 => format!("\n{blanks}{}\n{blanks}", self.comment()),
            2 => format!("  \n\n{blanks}"),
            _ => format!("\n{blanks}"),
        }
    }

    fn alias(&mut self, value: &Value) -> Option<String> {
        let position = self.anchors.iter().position(|anchored| anchored == value)?;
        (!self.dice.one_in(4)).then(|| format!("*a{position}"))
    }

    /// The anchor for a value that has just been spelt, with a space before it.
    fn anchor(&mut self, value: &Value) -> String {
        if !self.dice.one_in(3) {
            return String::new();
        }
        self.anchors.push(value.clone());
        format!(" &a{}", self.anchors.len() - 1)
    }

    /// The map's entries, some of them merged in or written twice.
    fn entries(&mut self, members: &Map<String, Value>) -> Vec<(String, Member)> {
        let mut entries =
            Vec::from_iter(members.iter().map(|(key, value)| (key.clone(), Member::Value(value.clone()))));
        let has_only_known_keys =
            |value: &Value| value.as_object().is_some_and(|map| map.keys().all(|key| members.contains_key(key)));
        if let Some(position) = self.anchors.iter().rposition(has_only_known_keys).filter(|_| self.dice.one_in(2)) {
            entries.retain(|(key, _)| self.anchors[position].get(key) != members.get(key));
            let alias = self.dice.pick(&[format!("*a{position}"), format!("[*a{position}, {{}}]")]);
            entries.insert(0, ("<<".into(), Member::Text(alias)));
        } else if let Some((key, value)) = members.iter().next().filter(|_| self.dice.one_in(4)) {
            let merged = Value::from_iter([(key.clone(), value.clone())]);
            entries[0].1 = Member::Text("hidden".into());
            let (key, value) = self.dice.pick(&[(key.as_str(), value), ("<<", &merged)]);
            entries.push((key.into(), Member::Value(value.clone())));
        }
        entries
    }

    fn key(&mut self, key: &str) -> String {
        if key == "<<" || (key != "on" && !self.dice.one_in(6)) { key.into() } else { Quoted(key).to_string() }
    }

    /// A map or a list with children, from its first child on.
    fn block(&mut self, value: &Value, indent: usize) -> String {
        let mut children =
            Vec::from_iter(value.as_array().into_iter().flatten().map(|item| (None, Member::Value(item.clone()))));
        children.extend(
            value
                .as_object()
                .map(|map| self.entries(map))
                .into_iter()
                .flatten()
                .map(|(key, member)| (Some(key), member)),
        );
        let (mut text, mut is_after_literal) = (String::new(), false);
        for (key, member) in children {
            if !text.is_empty() {
                text += &if is_after_literal { format!("\n{:indent$}", "") } else { self.new_line(indent) };
            }
            text += &match &key {
                Some(key) if self.dice.one_in(25) => format!("? {}\n{:indent$}:", self.key(key), ""),
                Some(key) => self.key(key) + ":",
                None => "-".into(),
            };
            text += &match member {
                Member::Text(text) => format!(" {text}"),
                Member::Value(value) => self.after_indicator(&value, indent, key.is_some()),
            };
            is_after_literal = text.ends_with("two");
        }
        text
    }

    /// What follows a colon or a dash.
    fn after_indicator(&mut self, value: &Value, indent: usize, is_entry: bool) -> String {
        if let Some(alias) = self.alias(value) {
            return format!(" {alias}");
        }
        let has_children = value.as_array().is_some_and(|items| !items.is_empty())
            || value.as_object().is_some_and(|map| !map.is_empty());
        let text = match value {
            _ if has_children && !is_entry && self.dice.one_in(2) => {
                return format!(" {}", self.block(value, indent + 2));
            }
            _ if has_children && !self.dice.one_in(3) => {
                let indent = indent + self.dice.pick(if is_entry && value.is_array() { &[0, 2] } else { &[2, 3] });
                self.new_line(indent) + &self.block(value, indent)
            }
            Value::Null if self.dice.one_in(2) => String::new(),
            Value::String(text) if text == "one\ntwo\n" && self.dice.one_in(2) => {
                format!(" | {}\n{1:indent$}  one\n{1:indent$}  two", self.comment(), "")
            }
            _ => format!(" {}", self.flow(value, indent + 1)),
        };
        self.anchor(value) + &text
    }

    fn flow(&mut self, value: &Value, indent: usize) -> String {
        let (children, brackets): (Vec<_>, _) = match value {
            Value::Array(items) => (items.iter().map(|item| (None, Member::Value(item.clone()))).collect(), ["[", "]"]),
            Value::Object(map) => {
                (self.entries(map).into_iter().map(|(key, member)| (Some(key), member)).collect(), ["{", "}"])
            }
            _ => return self.scalar(value),
        };
        let (mut text, count) = (brackets[0].to_owned(), children.len());
        for (position, (key, member)) in children.into_iter().enumerate() {
            text += &self.flow_space(indent);
            text.extend(key.as_deref().map(|key| self.key(key) + ": "));
            text += &match member {
                Member::Text(text) => text,
                Member::Value(Value::Null) if key.is_some() && self.dice.one_in(2) => String::new(),
                Member::Value(value) => self.alias(&value).unwrap_or_else(|| {
                    let text = self.flow(&value, indent);
                    format!("{} {text}", self.anchor(&value)).trim_start().to_owned()
                }),
            };
            if position + 1 < count || self.dice.one_in(5) {
                text += &if self.dice.one_in(8) { self.new_line(indent) + "," } else { ",".into() };
            }
        }
        text + &self.flow_space(indent) + brackets[1]
    }

    fn flow_space(&mut self, indent: usize) -> String {
        if self.dice.one_in(4) { self.new_line(indent) } else { self.dice.pick(&["", " ", " ", "\t"]).into() }
    }

    fn scalar(&mut self, value: &Value) -> String {
        let spellings = match value {
            Value::Null => ["null", "~", "!!null ''"].map(String::from).to_vec(),
            Value::Bool(true) => ["true", "yes", "On", "!!bool 'y'"].map(String::from).to_vec(),
            Value::Bool(false) => ["false", "NO", "off"].map(String::from).to_vec(),
            Value::String(text) if text == "web" => {
                ["web", "'web'", "!!binary d2Vi", "!x web", "\"w\\x65b\""].map(String::from).to_vec()
            }
            Value::String(text) if ["two words", "-f", "a:b"].contains(&text.as_str()) => vec![text.clone()],
            Value::String(text) if ["no", "0644"].contains(&text.as_str()) => {
                vec![format!("'{text}'"), format!("!!str {text}")]
            }
            Value::String(text) => vec![Quoted(text).to_string()],
            _ => match value.as_u64() {
                Some(n) => vec![
                    format!("{n}"),
                    format!("+{n}"),
                    format!("0{n:o}"),
                    format!("{n:#x}"),
                    format!("{:e}", n as f64),
                    format!("0_{n:o}"),
                ],
                None => vec![value.to_string()],
            },
        };
        self.dice.pick(&spellings)
    }
}
