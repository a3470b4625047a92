//! Finds the values that may be a chart's own switch for OpenShift. Only a rendering shows whether one is.

use clusterfit_policy::json::Path;
use serde_json::Value;

use super::judged_rendering::JudgedRendering;
use crate::read::charts::{Chart, ValuesEdit, is_visible, spelled};
use crate::text::tree::{descendants, last_name, names};
use crate::trace::{Author, all_actions, references};

#[derive(Clone, PartialEq)]
pub struct Switch {
    key: Path,
    value: Value,
}

impl Switch {
    pub fn change(&self) -> ValuesEdit {
        ValuesEdit::Set(self.key.clone(), self.value.clone())
    }

    fn assignment(&self) -> String {
        format!("{}={}", spelled(&self.key), self.value.as_str().map_or(self.value.to_string(), str::to_owned))
    }
}

/// The candidates that a failing object's templates can read, the most general first.
pub fn candidates(chart: &Chart, judged: &JudgedRendering) -> Vec<Switch> {
    let values = chart.values();
    let turn_on = |key: Path| Switch { key, value: true.into() };
    let is_off = |value: &Value| value.is_null() || *value == false;
    let declared =
        descendants(&values.merged).into_iter().filter(|(key, value)| is_off(value) && is_about_openshift(key));
    let mut switches = Vec::from_iter(declared.map(|(key, _)| turn_on(key)));

    let mut undeclared = Vec::new();
    for (prefix, action) in all_actions(&chart.package).filter(|(_, action)| mentions_openshift(action)) {
        let compared = Vec::from_iter(comparisons(action, &prefix));
        let is_flag = |key: &Path| is_about_openshift(key) && compared.iter().all(|switch| switch.key != *key);
        undeclared
            .extend(references(action, &prefix).into_iter().filter(|key| is_flag(key) && values.get(key).is_none()));
        let is_other_text = |switch: &Switch| match values.get(&switch.key) {
            Some(present @ Value::String(_)) => *present != switch.value,
            present => present.is_none_or(Value::is_null),
        };
        switches.extend(compared.into_iter().filter(is_other_text));
    }
    let is_leaf = |key: &&Path| undeclared.iter().all(|other| other == *key || !other.steps().starts_with(key.steps()));
    switches.extend(undeclared.iter().filter(is_leaf).cloned().map(turn_on));

    let prefixes = Vec::from_iter(judged.failing().map(|object| Author::of(&chart.package, object).prefix));
    switches.retain(|switch| prefixes.iter().any(|prefix| is_visible(&switch.key, prefix)));
    switches.sort_by_key(|switch| (switch.key.steps().len(), last_name(&switch.key) != "enabled", switch.assignment()));
    switches.dedup();
    switches
}

/// Such as `eq .Values.platform "openshift"` or `eq .Values.openshift.adapt "force"`.
fn comparisons<'a>(action: &'a str, prefix: &'a Path) -> impl Iterator<Item = Switch> + 'a {
    let operands = ["eq ", "ne "].into_iter().flat_map(move |operator| action.split(operator).skip(1));
    operands.filter_map(move |operands| {
        let key = references(operands, prefix).into_iter().next()?;
        let literals = Vec::from_iter(operands.split('"').skip(1).step_by(2).filter(|literal| !literal.is_empty()));
        let named = literals.iter().find(|literal| mentions_openshift(literal) && !literal.contains(['/', '.']));
        let literal = named.or(literals.first().filter(|_| is_about_openshift(&key)))?;
        Some(Switch { key, value: (*literal).into() })
    })
}

fn is_about_openshift(key: &Path) -> bool {
    names(key).any(mentions_openshift)
}

fn mentions_openshift(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    // An abbreviation counts only as a word of its own, as in `sccEnabled` or `createSCC`.
    let starts_word = |at: usize| {
        let (before, after) = (text[..at].chars().next_back(), text[at..].chars().next());
        before.zip(after).is_none_or(|(before, after)| {
            !before.is_alphabetic() || !after.is_alphabetic() || (before.is_lowercase() && after.is_uppercase())
        })
    };
    let has_word = |word: &str| {
        let ends_word = |end: usize| starts_word(end) || text[end..].starts_with(char::is_uppercase);
        lower.match_indices(word).any(|(at, _)| starts_word(at) && ends_word(at + word.len()))
    };
    lower.contains("openshift")
        || lower.contains("securitycontextconstraint")
        || ["scc", "ocp", "okd"].into_iter().any(has_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abbreviation_counts_only_as_a_word() {
        for name in ["isOpenShift", "sccEnabled", "createSCC", "use_scc", "OCP", "securityContextConstraints"] {
            assert!(mentions_openshift(name), "{name}");
        }
        for name in ["miscConfig", "docPath", "procPath", "securityContext"] {
            assert!(!mentions_openshift(name), "{name}");
        }
    }

    #[test]
    fn a_comparison_gives_the_text_to_set() {
        let action = r#"if or (eq (.Values.platform | default "k8s") "OpenShift") (eq .Values.ocp.mode "force") (eq .Values.a "b")"#;
        let found = Vec::from_iter(comparisons(action, &Path::default()).map(|switch| switch.assignment()));
        assert_eq!(found, ["platform=OpenShift", "ocp.mode=force"]);
    }
}
