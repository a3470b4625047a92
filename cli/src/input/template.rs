//! The objects of an OpenShift Template, with its parameters' defaults filled in.

use std::collections::HashMap;

use clusterfit_policy::json::Path;
use serde_json::Value;

use super::Manifest;
use crate::yaml::Node;

/// Room for any default, and none for a template that multiplies one without end.
const MAX_TEXT_BYTES: usize = 1 << 16;

/// Each parameter's default, if it has one.
struct Parameters(HashMap<String, Option<String>>);

pub(super) fn objects(template: &Manifest, node: &Node) -> Vec<Manifest> {
    let items = |key| node.get(key).map_or(&[][..], Node::items);
    let parameter =
        |item: &Node| Some((item.text_at(&["name"])?, item.text_at(&["value"]).filter(|value| !value.is_empty())));
    let parameters = Parameters(items("parameters").iter().filter_map(parameter).collect());
    let object = |(index, item): (usize, &Node)| {
        let mut object = item.to_value();
        // `oc process` drops a namespace that does not come from a parameter.
        if let Some(namespace) = object.pointer_mut("/metadata/namespace").filter(|value| !parameters.sets(value)) {
            namespace.take();
        }
        parameters.fill(&mut object);
        template.derive(Path::of(&["objects"]).index(index), &object)
    };
    items("objects").iter().enumerate().filter(|(_, item)| item.is_map()).map(object).collect()
}

impl Parameters {
    fn sets(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|text| text.contains("${") && !self.substitute(text).contains("${"))
    }

    fn fill(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.fill(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.fill(member)),
            Value::String(text) => {
                // `${{NAME}}` as the whole value stands for JSON, which is how a template sets a UID.
                let typed = text.strip_prefix("${{").and_then(|rest| self.0.get(rest.strip_suffix("}}")?));
                *value = match typed {
                    Some(Some(default)) if default.len() <= MAX_TEXT_BYTES => {
                        serde_json::from_str(default).unwrap_or_else(|_| default.as_str().into())
                    }
                    Some(_) => Value::Null,
                    None => self.substitute(text).into(),
                };
            }
            _ => {}
        }
    }

    /// A parameter without a default stays as it is written.
    fn substitute(&self, text: &str) -> String {
        let mut pieces = text.split("${");
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}').and_then(|(name, rest)| Some((self.0.get(name)?.as_deref()?, rest))) {
                Some((default, rest)) if result.len() + default.len() <= MAX_TEXT_BYTES => {
                    result.extend([default, rest])
                }
                _ => result.extend(["${", piece]),
            }
        }
        result
    }
}
