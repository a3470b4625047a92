//! Reads templates as text: where a rendered field is written, and which values a line refers to.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use clusterfit_policy::json::{Path, Step};

use super::outline::{end_of_item, keys_around};
use crate::model::{ChartTemplate, Manifest, Place};
use crate::read::charts::{ObjectKey, Package, is_global};
use crate::text::tree::last_name;
use crate::text::{Source, template};

/// How far the calls that lead to a helper are followed. A helper may call itself.
const MAX_CALLS: usize = 4;

type Region<'p> = (&'p Arc<Source>, Range<usize>);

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
        let rendered = manifest.source();
        let rendered_line = rendered.text[rendered.whole_line(manifest.locate(path).start)].trim();
        let key = format!("{}:", last_name(path));
        self.line_like(manifest, path, |line| {
            let has_value = |(_, rest): (&str, &str)| text.as_ref().is_some_and(|text| has_word(rest, text));
            line == rendered_line || (!line.starts_with('#') && line.split_once(&key).is_some_and(has_value))
        })
    }

    /// The line that holds or names a field, or else the nearest field around it.
    pub fn nearest_place(&self, manifest: &Manifest, path: &Path) -> Option<Place> {
        let paths = (0..path.steps().len()).map(|levels| path.ancestor(levels));
        paths.filter(|path| manifest.node().at(path).is_some()).find_map(|path| {
            let Some(Step::Key(key)) = path.steps().last() else { return self.literal_place(manifest, &path) };
            let names_it = |line: &str| line.trim_start_matches(['-', ' ']).split(':').next() == Some(key);
            self.literal_place(manifest, &path).or_else(|| self.line_like(manifest, &path, names_it))
        })
    }

    /// The line that fits and stands where the rendered field does.
    fn line_like(&self, manifest: &Manifest, path: &Path, fits: impl Fn(&str) -> bool) -> Option<Place> {
        let (rendered, at) = (manifest.source(), manifest.locate(path).start);
        let keys = keys_around(&rendered.text, at);
        let lines_in = |source, range: Range<usize>| {
            let lines = Place::lines_in(source, range).filter(|(_, line)| fits(line));
            Vec::from_iter(lines.filter(|(at, _)| keys.starts_with(&keys_around(&source.text, *at))))
        };
        let item = self.named_item(manifest, path);
        if let Some((source, line)) =
            item.as_ref().and_then(|it| Some((&it.source, *lines_in(&it.source, it.span.clone()).first()?)))
        {
            return Some(Place::of_line(source, line));
        }
        // The same line may stand in a template several times, such as once for each container.
        let start = manifest.node().span.start;
        let earlier = lines_in(rendered, start..rendered.whole_line(at).start.max(start)).len();
        self.regions().into_iter().find_map(|region| {
            let lines = lines_in(region.0, region.1);
            lines.get(earlier).or(lines.last()).map(|line| Place::of_line(region.0, *line))
        })
    }

    /// The container or volume that a field is in, from its name on, if a template spells that name out.
    fn named_item(&self, manifest: &Manifest, path: &Path) -> Option<Place> {
        let levels = path.steps().iter().rev().position(|step| matches!(step, Step::Index(_)))?;
        let is_inside = levels > 0 && last_name(path) != "name";
        let name = is_inside.then(|| self.literal_place(manifest, &path.ancestor(levels).key("name")))??;
        Some(Place { span: name.span.start..end_of_item(&name.source.text, name.span.start), ..name })
    }

    /// Where the object may be written, the likeliest first: its part of its template, the helpers that this calls,
    /// and then all the rest, since a helper's name may be computed.
    fn regions(&self) -> Vec<Region<'p>> {
        let family = self.package.family().into_iter().filter(|(prefix, _)| prefix.steps().is_empty());
        let helpers = family.flat_map(|(_, member)| &member.templates).filter(|(path, _)| path.contains("/_"));
        let files = Vec::from_iter(self.template.into_iter().chain(helpers.map(|(_, helper)| helper)));
        let mut uncalled = BTreeMap::from_iter(files.iter().rev().flat_map(|file| definitions(file)));
        let mut regions = Vec::from_iter(self.template.map(|template| {
            let start = self.object_place().span.start;
            (template, start..template.text[start..].find("\n---").map_or(template.text.len(), |end| start + end))
        }));
        let mut next = 0;
        while let Some((source, range)) = regions.get(next).cloned() {
            regions.extend(source.text[range].split('"').filter_map(|name| uncalled.remove(name)));
            next += 1;
        }
        regions.extend(files.into_iter().map(|file| (file, 0..file.text.len())));
        regions
    }

    /// The values that decide whether a line is rendered, from the innermost condition outwards. Those that decide
    /// on the whole object are left out.
    pub fn conditions(&self, place: &Place) -> Vec<Path> {
        let around_object = self.all_conditions(&self.object_place());
        let callers = std::iter::successors(Some(place.clone()), |place| self.caller(place)).take(MAX_CALLS);
        callers.flat_map(|place| self.all_conditions(&place)).filter(|key| !around_object.contains(key)).collect()
    }

    /// For a line of a helper, the line that calls it.
    fn caller(&self, place: &Place) -> Option<Place> {
        let (name, _) =
            definitions(&place.source).into_iter().find(|(_, (_, range))| range.contains(&place.span.start))?;
        let name = format!("\"{name}\"");
        self.regions().into_iter().find_map(|(source, range)| {
            let line =
                Place::lines_in(source, range).find(|(_, line)| line.contains(&name) && !line.contains("define "));
            line.and_then(|(at, line)| Some(Place::of_line(source, (at + line.find(&name)?, &name))))
        })
    }

    fn all_conditions(&self, place: &Place) -> Vec<Path> {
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

/// Each `define` by its name. It is taken to reach as far as the next.
fn definitions(file: &Arc<Source>) -> Vec<(&str, Region<'_>)> {
    let starts = Vec::from_iter(file.text.match_indices("define \"").map(|(at, word)| at + word.len()));
    let ends = starts.iter().skip(1).map(|next| next - 1).chain([file.text.len()]);
    let named = |(start, end): (&usize, usize)| Some((file.text[*start..].split('"').next()?, (file, *start..end)));
    starts.iter().zip(ends).filter_map(named).collect()
}

fn has_word(text: &str, word: &str) -> bool {
    text.split([' ', '"', '\'', ',', '[', ']', '{', '}', '(', ')']).any(|found| found == word)
}

/// The code of each action.
fn actions(text: &str) -> impl Iterator<Item = &str> {
    template::actions(text).filter_map(|action| Some(&text[action.code()?]))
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

/// The APIs of OpenShift that the templates look for in `.Capabilities`.
pub fn openshift_apis(root: &Package) -> impl Iterator<Item = &str> {
    let templates = root.family().into_iter().flat_map(|(_, member)| member.templates.values());
    let questions = templates.flat_map(|template| actions(&template.text)).filter(|it| it.contains("APIVersions.Has"));
    let is_api =
        |text: &&str| text.contains(".openshift.io/v") && text.chars().all(|c| c.is_alphanumeric() || "./".contains(c));
    questions.flat_map(|action| action.split('"')).filter(is_api)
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
