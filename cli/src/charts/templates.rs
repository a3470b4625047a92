//! Reads templates as text: where a rendered field is written, and which values a line refers to.

use std::sync::Arc;

use clusterfit_policy::json::Path;

use super::package::Package;
use super::place::Place;
use super::rendering::ObjectKey;
use super::values::{is_global, last_name};
use crate::input::{ChartTemplate, Manifest};
use crate::source::Source;

/// The chart or subchart that rendered an object.
pub struct Author<'p> {
    pub package: &'p Package,
    /// The key that its values are under.
    pub prefix: Path,
    template: Option<&'p Arc<Source>>,
    object: &'p ObjectKey,
}

impl<'p> Author<'p> {
    pub fn of(root: &'p Package, object: &'p ObjectKey) -> Self {
        let (mut package, mut prefix) = (root, Path::default());
        let mut path = object.template.as_ref().map_or("", ChartTemplate::path_in_chart);
        while let Some((name, rest)) = path.strip_prefix("charts/").and_then(|rest| rest.split_once('/')) {
            let Some((key, subchart)) = package.subchart(name) else { break };
            (package, prefix, path) = (subchart, prefix.key(key.clone()), rest);
        }
        Self { package, prefix, template: package.templates.get(path), object }
    }

    /// The line with the object's kind, or else the start of its template.
    pub fn object_place(&self) -> Place {
        let source = self.template.unwrap_or(&self.package.metadata);
        let is_kind = |line: &str| line.strip_prefix("kind:").is_some_and(|kind| kind.trim() == self.object.kind);
        let line = Place::lines(source).filter(|(_, line)| is_kind(line)).take(self.object.ordinal + 1).last();
        line.map_or_else(|| Place::find(source, |line| line.starts_with("kind:")), |line| Place::of_line(source, line))
    }

    /// The line that holds a rendered field with its value, in the object's template or in a helper.
    pub fn literal_place(&self, manifest: &Manifest, path: &Path) -> Option<Place> {
        let text = manifest.node().at(path)?.text();
        let (rendered, at) = (manifest.source(), manifest.locate(path).start);
        let rendered_line = rendered.text[rendered.whole_line(at)].trim();
        let key = format!("{}:", last_name(path));
        let is_literal = |line: &str| {
            let has_value = |(_, rest): (&str, &str)| text.as_ref().is_some_and(|text| has_word(rest, text));
            line == rendered_line || (!line.starts_with('#') && line.split_once(&key).is_some_and(has_value))
        };
        // The same line may stand in a template several times, such as once for each container.
        let earlier = rendered.text.get(manifest.node().span.start..rendered.whole_line(at).start).unwrap_or_default();
        self.line_where(earlier.lines().filter(|line| is_literal(line.trim())).count(), is_literal)
    }

    /// The line that names a field, whatever fills it.
    pub fn key_place(&self, path: &Path) -> Option<Place> {
        let key = format!("{}:", last_name(path));
        self.line_where(0, |line| line.trim_start_matches(['-', ' ']).starts_with(&key))
    }

    /// The line that fits after `skipped` others that do, or the last that fits.
    fn line_where(&self, skipped: usize, fits: impl Fn(&str) -> bool) -> Option<Place> {
        let own = self.template.map(|template| (template, self.object_place().span.start));
        let family = self.package.family().into_iter().filter(|(prefix, _)| prefix.steps().is_empty());
        let helpers = family.flat_map(|(_, member)| &member.templates).filter(|(path, _)| path.contains("/_"));
        own.into_iter().chain(helpers.map(|(_, helper)| (helper, 0))).find_map(|(source, start)| {
            let lines = Place::lines(source).filter(|(at, line)| *at >= start && fits(line));
            lines.take(skipped + 1).last().map(|line| Place::of_line(source, line))
        })
    }

    /// The values that decide whether a line is rendered, from the innermost condition outwards.
    pub fn conditions(&self, place: &Place) -> Vec<Path> {
        let mut open: Vec<Vec<Path>> = Vec::new();
        for action in actions(&place.source.text[..place.span.start]) {
            match action.split(|c: char| !c.is_alphabetic()).next() {
                Some("if" | "with" | "range" | "define" | "block") => open.push(references(action, &self.prefix)),
                Some("else") => {
                    open.last_mut().into_iter().for_each(|keys| keys.extend(references(action, &self.prefix)))
                }
                Some("end") => drop(open.pop()),
                _ => {}
            }
        }
        open.into_iter().rev().flatten().collect()
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.split([' ', '"', '\'', ',', '[', ']', '{', '}', '(', ')']).any(|found| found == word)
}

/// What stands between each `{{` and `}}`.
pub fn actions(text: &str) -> impl Iterator<Item = &str> {
    let inside = text.split("{{").skip(1).filter_map(|rest| rest.split_once("}}"));
    inside.map(|(action, _)| action.trim_matches('-').trim()).filter(|action| !action.starts_with("/*"))
}

/// The keys that a piece of a template reads from `.Values`, in a chart whose values are under `prefix`.
pub fn references(text: &str, prefix: &Path) -> Vec<Path> {
    // `(.Values.a).b` is how a template reads a key whose parent may be absent.
    let text = text.split(')').collect::<Vec<_>>().concat();
    let key = |rest: &str| {
        let dotted = rest.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).next().unwrap_or_default();
        let key = dotted.split('.').fold(Path::default(), |key, name| key.key(name.to_owned()));
        if is_global(&key) { key } else { prefix.clone().join(&key) }
    };
    text.split(".Values.").skip(1).map(key).collect()
}

/// Every action of every template, with the key that its chart's values are under.
pub fn all_actions(root: &Package) -> impl Iterator<Item = (Path, &str)> {
    root.family().into_iter().flat_map(|(prefix, member)| {
        let actions = member.templates.values().flat_map(|template| actions(&template.text));
        actions.filter(|action| action.contains(".Values.")).map(move |action| (prefix.clone(), action))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_lead_into_the_subchart_unless_they_are_global() {
        let found = references(r#"or $.Values.a.b (eq ((.Values.global).c).d "x")"#, &Path::of(&["db"]));
        assert_eq!(found, [Path::of(&["db", "a", "b"]), Path::of(&["global", "c", "d"])]);
    }
}
