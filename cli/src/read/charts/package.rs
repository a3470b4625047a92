//! The files of a chart and of its subcharts that decide what its values do.

use std::collections::BTreeMap;
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clusterfit_policy::json::Path;
use serde_json::Value;

use super::contents::{Contents, in_own_chart};
use crate::model::Place;
use crate::text::yaml::{self, Node};
use crate::text::{Source, shown_path};

const CHART_FILE: &str = "Chart.yaml";
/// Where charts of `apiVersion: v1` list their dependencies.
const REQUIREMENTS_FILE: &str = "requirements.yaml";
const VALUES_FILE: &str = "values.yaml";
const SCHEMA_FILE: &str = "values.schema.json";
/// The drafts that Helm has built in. It downloads any other.
const DRAFTS: [&str; 6] = ["", "draft-04/", "draft-06/", "draft-07/", "draft/2019-09/", "draft/2020-12/"];

pub fn is_archive(path: &FilePath) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    (name.ends_with(".tgz") || name.ends_with(".tar.gz")) && !path.is_dir()
}

pub fn is_in_registry(path: &FilePath) -> bool {
    path.to_string_lossy().starts_with("oci://")
}

#[derive(Clone, Copy, PartialEq)]
pub enum ChartFolder {
    Application,
    /// It only lends templates to other charts.
    Library,
}

impl ChartFolder {
    /// None unless the folder has a `Chart.yaml` and something to render.
    pub fn of(folder: &FilePath) -> Option<Self> {
        let file = Some(folder.join(CHART_FILE)).filter(|file| file.is_file())?;
        let metadata = Source::read(&file).and_then(|source| yaml::first_map(&source)).unwrap_or_default();
        let field = |key| metadata.as_ref()?.get(key);
        let has_parts =
            ["templates", "charts", "crds", REQUIREMENTS_FILE].iter().any(|part| folder.join(part).exists());
        let is_library = field("type").and_then(Node::text).is_some_and(|kind| kind == "library");
        (has_parts || field("dependencies").is_some()).then_some(if is_library {
            Self::Library
        } else {
            Self::Application
        })
    }
}

/// By their path in the chart.
type Files<'c> = BTreeMap<&'c str, &'c [u8]>;

pub struct Package {
    pub name: String,
    pub is_library: bool,
    pub metadata: Arc<Source>,
    pub values: Option<Arc<Source>>,
    /// By their path in the chart, such as `templates/web.yaml`.
    pub templates: BTreeMap<String, Arc<Source>>,
    /// Each under the key of its values: its alias, or else its name.
    pub subcharts: Vec<(String, Arc<Package>)>,
    /// For a packed subchart, whose own files are in no repository: the line that asks for it.
    pub required_at: Option<Place>,
    schema: Option<Arc<Source>>,
}

/// Where a chart's files are, for their names.
#[derive(Clone)]
struct Home {
    path: PathBuf,
    is_packed: bool,
    required_at: Option<Place>,
    /// The `Chart.yaml` of the chart that holds this one, if that is a file on disk.
    parent: Option<Arc<Source>>,
}

impl Package {
    /// `shown_as` is the chart as the user named it.
    pub fn of(contents: &Contents, shown_as: &FilePath) -> Result<Self> {
        let files = contents.0.iter().filter(|(path, _)| matters(path)).map(|(path, bytes)| (&path[..], &bytes[..]));
        let home = Home { path: shown_as.to_owned(), is_packed: !shown_as.is_dir(), required_at: None, parent: None };
        Self::new(files.collect(), home)
    }

    fn new(files: Files<'_>, mut home: Home) -> Result<Self> {
        let (mut own, mut folders) = (BTreeMap::new(), BTreeMap::<&str, Files<'_>>::new());
        for (path, bytes) in files {
            match path.strip_prefix("charts/").and_then(|rest| rest.split_once('/')) {
                Some((folder, rest)) => drop(folders.entry(folder).or_default().insert(rest, bytes)),
                None => drop(own.insert(path.to_owned(), home.source(path, bytes))),
            }
        }
        let metadata =
            own.remove(CHART_FILE).with_context(|| format!("{} has no {CHART_FILE}", shown_path(&home.path)))?;
        let fields = yaml::first_map(&metadata).unwrap_or_default();
        let name = fields.as_ref().and_then(|fields| fields.text_at(&["name"])).unwrap_or_default();
        if let Some(parent) = home.parent.as_ref().filter(|_| home.is_packed) {
            home.required_at = Some(Place::find(parent, |line| line.contains("name:") && line.contains(&name)));
        }

        let listing = own.remove(REQUIREMENTS_FILE).unwrap_or(metadata.clone());
        let below = |folder: &str| Home {
            path: home.path.join(format!("charts/{folder}")),
            is_packed: home.is_packed || folder.ends_with(".tgz"),
            required_at: home.required_at.clone(),
            parent: (!home.is_packed).then(|| listing.clone()),
        };
        let subcharts = folders.into_iter().filter(|(_, files)| files.contains_key(CHART_FILE));
        let packages = subcharts.map(|(folder, files)| Self::new(files, below(folder))).collect::<Result<_>>()?;
        Ok(Self {
            is_library: fields.and_then(|fields| fields.text_at(&["type"])).is_some_and(|kind| kind == "library"),
            values: own.remove(VALUES_FILE),
            schema: own.remove(SCHEMA_FILE),
            subcharts: with_aliases(packages, &listing),
            required_at: home.required_at,
            templates: own,
            name,
            metadata,
        })
    }

    /// This chart and every subchart, parents first, each with the key that its values are under.
    pub fn family(&self) -> Vec<(Path, &Self)> {
        let mut family = vec![(Path::default(), self)];
        for (key, subchart) in &self.subcharts {
            // A library's templates run with the values of the chart that uses them.
            let prefix = if subchart.is_library { Path::default() } else { Path::default().key(key.clone()) };
            family.extend(subchart.family().into_iter().map(|(rest, member)| (prefix.clone().join(&rest), member)));
        }
        family
    }

    /// The subchart that Helm names so in `# Source:`, with its key. Helm 3 does not always use the alias there.
    pub fn subchart(&self, name: &str) -> Option<&(String, Arc<Self>)> {
        let by_key = self.subcharts.iter().find(|(key, _)| key == name);
        by_key.or_else(|| self.subcharts.iter().find(|(_, subchart)| subchart.name == name))
    }

    pub fn has_schema(&self) -> bool {
        self.family().iter().any(|(_, member)| member.schema.is_some())
    }

    /// Whether Helm might load part of a schema from the network or from another file.
    pub fn has_remote_schema(&self) -> bool {
        let mut schemas = self.family().into_iter().filter_map(|(_, member)| member.schema.as_ref());
        schemas.any(|schema| match serde_json::from_str(&schema.text) {
            Ok(schema) => refers_elsewhere(&schema),
            // Go reads some JSON that we do not, and a keyword may be spelled with escapes.
            Err(_) => schema.text.contains(['$', '\\']),
        })
    }
}

/// A relative reference counts, since it is resolved against `$id` or against the root of the disk.
fn refers_elsewhere(schema: &Value) -> bool {
    let is_draft = |url: &str| {
        let rest = url.strip_prefix("http://json-schema.org/").or(url.strip_prefix("https://json-schema.org/"));
        rest.and_then(|rest| rest.trim_end_matches('#').strip_suffix("schema")).is_some_and(|it| DRAFTS.contains(&it))
    };
    match schema {
        Value::Array(items) => items.iter().any(refers_elsewhere),
        Value::Object(members) => members.iter().any(|(key, value)| match (key.as_str(), value.as_str()) {
            ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => !target.starts_with('#'),
            ("$schema", Some(url)) => !is_draft(url),
            _ => refers_elsewhere(value),
        }),
        _ => false,
    }
}

impl Home {
    fn source(&self, path: &str, bytes: &[u8]) -> Arc<Source> {
        let path = self.path.join(path);
        // Whether malformed bytes matter is for Helm to say.
        let (mut source, _) = Source::decode(&shown_path(&path), bytes);
        source.path = (!self.is_packed).then_some(path);
        Arc::new(source)
    }
}

fn with_aliases(packages: Vec<Package>, listing: &Source) -> Vec<(String, Arc<Package>)> {
    let listing = yaml::first_map(listing).unwrap_or_default();
    let dependencies = listing.as_ref().and_then(|listing| listing.get("dependencies")).map_or(&[][..], Node::items);
    let mut subcharts = Vec::new();
    for package in packages.into_iter().map(Arc::new) {
        let uses = dependencies.iter().filter(|entry| entry.text_at(&["name"]).as_ref() == Some(&package.name));
        let mut keys = Vec::from_iter(uses.map(|entry| entry.text_at(&["alias"]).unwrap_or(package.name.clone())));
        if keys.is_empty() {
            keys.push(package.name.clone());
        }
        subcharts.extend(keys.into_iter().map(|key| (key, package.clone())));
    }
    subcharts
}

/// Whether a file has a say in what the chart renders from its values.
fn matters(path: &str) -> bool {
    in_own_chart(path).is_some_and(|(own, _)| {
        [CHART_FILE, REQUIREMENTS_FILE, VALUES_FILE, SCHEMA_FILE].contains(&own) || own.starts_with("templates/")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subchart_has_its_values_under_each_alias_and_a_library_has_none_of_its_own() {
        let files = [
            (CHART_FILE, "{name: shop, dependencies: [{name: db, alias: a}, {name: db, alias: b}]}"),
            ("charts/db-1.tgz/Chart.yaml", "name: db"),
            ("charts/db-1.tgz/charts/common-1.tgz/Chart.yaml", "{name: common, type: library}"),
        ];
        let contents = Contents(files.map(|(path, text)| (path.into(), text.into())).into());
        let package = Package::of(&contents, FilePath::new("shop.tgz")).unwrap();
        let family = Vec::from_iter(package.family().iter().map(|(key, member)| format!("{key}:{}", member.name)));
        assert_eq!(family, [":shop", "a:db", "a:common", "b:db", "b:common"]);
    }
}
