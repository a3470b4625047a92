//! Fills in the parameters of an OpenShift Template, as `oc process` does.

use std::collections::HashMap;

use clusterfit_policy::json::{Path, Step};
use serde_json::Value;

use crate::text::yaml::{Growth, Node};

const CULPRITS: &str = "the Template's parameters";

pub(crate) struct Parameters<'g> {
    /// None for one that is generated, or given when the Template is processed.
    defaults: HashMap<String, Option<String>>,
    growth: &'g Growth,
}

/// A place where a parameter without a default is used.
pub(crate) struct Unfilled {
    pub name: String,
    pub path: Path,
    /// Written as `${{NAME}}`, so that it may stand for a number, a list or a map.
    pub is_json: bool,
}

impl<'g> Parameters<'g> {
    pub fn of(template: &Node, growth: &'g Growth) -> Self {
        let declared = template.get("parameters").map_or(&[][..], Node::items);
        let default =
            |item: &Node| Some((item.text_at(&["name"])?, item.text_at(&["value"]).filter(|value| !value.is_empty())));
        Self { defaults: declared.iter().filter_map(default).collect(), growth }
    }

    /// `${NAME}` without a default stays as it is written, and `${{NAME}}` becomes null. The error is a sentence.
    pub fn fill(&self, value: &mut Value) -> Result<Vec<Unfilled>, String> {
        let mut filling = Filling { parameters: self, steps: Vec::new(), unfilled: Vec::new() };
        filling.value(value).map(|()| filling.unfilled)
    }
}

struct Filling<'p> {
    parameters: &'p Parameters<'p>,
    steps: Vec<Step>,
    unfilled: Vec<Unfilled>,
}

impl Filling<'_> {
    fn value(&mut self, value: &mut Value) -> Result<(), String> {
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.child(Step::Index(index), item)?;
                }
            }
            Value::Object(members) => {
                for (key, mut member) in std::mem::take(members) {
                    let key = self.text(&key)?;
                    self.child(Step::Key(key.clone().into()), &mut member)?;
                    members.insert(key, member);
                }
            }
            Value::String(text) => *value = self.json(text)?.map_or_else(|| self.text(text).map(Value::from), Ok)?,
            _ => {}
        }
        Ok(())
    }

    fn child(&mut self, step: Step, child: &mut Value) -> Result<(), String> {
        self.steps.push(step);
        self.value(child)?;
        self.steps.pop();
        Ok(())
    }

    fn note(&mut self, name: &str, is_json: bool) -> Result<(), String> {
        let key_length = |step: &Step| if let Step::Key(key) = step { key.len() + 1 } else { 1 };
        self.parameters.growth.spend(self.steps.iter().map(key_length).sum(), CULPRITS)?;
        self.unfilled.push(Unfilled { name: name.to_owned(), path: self.steps.iter().cloned().collect(), is_json });
        Ok(())
    }

    /// `${{NAME}}` as the whole value stands for JSON, which is how a Template sets a UID. None for any other text.
    fn json(&mut self, text: &str) -> Result<Option<Value>, String> {
        let name = text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}"));
        match name.and_then(|name| self.parameters.defaults.get_key_value(name)) {
            Some((_, Some(default))) => {
                let value = serde_json::from_str(default).unwrap_or_else(|_| default.as_str().into());
                self.parameters.growth.spend(Growth::size_of(&value).max(default.len()), CULPRITS)?;
                Ok(Some(value))
            }
            Some((name, None)) => self.note(name, true).map(|()| Some(Value::Null)),
            None => Ok(None),
        }
    }

    fn text(&mut self, text: &str) -> Result<String, String> {
        let mut pieces = text.split("${");
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let used =
                piece.split_once('}').and_then(|(name, rest)| Some((name, self.parameters.defaults.get(name)?, rest)));
            match used {
                Some((_, Some(default), rest)) => {
                    self.parameters.growth.spend(default.len(), CULPRITS)?;
                    result.extend([default, rest]);
                    continue;
                }
                Some((name, None, _)) => self.note(name, false)?,
                None => {}
            }
            result.extend(["${", piece]);
        }
        Ok(result)
    }
}
