//! The dependencies that a chart lists and does not hold.

use serde_json::{Value, json};

use super::contents::Contents;
use crate::text::{Source, yaml};
use crate::tools::helm::Remote;

/// The files that list them, each with the one that locks their versions.
const LISTINGS: [(&str, &str); 2] = [("requirements.yaml", "requirements.lock"), ("Chart.yaml", "Chart.lock")];
const STAND_IN_VERSION: &str = "0.0.0";

pub struct Dependency {
    pub remote: Remote,
    /// Why it is not at hand.
    pub problem: String,
}

impl Dependency {
    /// Its path in the chart. It counts as packed, since its files are not there to be edited.
    pub fn folder(&self) -> String {
        format!("charts/{}.tgz", self.remote.name.replace(['/', '\\', '.', '_'], "-"))
    }
}

fn document(contents: &Contents, path: &str) -> Option<Value> {
    Some(yaml::first_map(&Source::decode(path, contents.0.get(path)?).0).ok()??.to_value())
}

fn entries(listing: &Value) -> impl Iterator<Item = &Value> {
    listing["dependencies"].as_array().into_iter().flatten()
}

pub fn missing(contents: &Contents) -> Vec<Dependency> {
    let read = |(file, lock)| Some((document(contents, file)?, document(contents, lock).unwrap_or_default()));
    let Some((listing, lock)) = LISTINGS.into_iter().find_map(read) else { return Vec::new() };
    let is_subchart = |path: &&String| matches!(Vec::from_iter(path.split('/'))[..], ["charts", _, "Chart.yaml"]);
    let subcharts = contents.0.keys().filter(is_subchart).filter_map(|path| document(contents, path));
    let mut names = Vec::from_iter(subcharts.map(|metadata| metadata["name"].clone()));
    let mut missing = Vec::new();
    for entry in entries(&listing) {
        if !names.contains(&entry["name"]) {
            names.push(entry["name"].clone());
            let locked = entries(&lock).find(|locked| locked["name"] == entry["name"]).unwrap_or(entry);
            let text = |value: &Value| value.as_str().map(str::to_owned);
            let (name, repository) = (text(&entry["name"]).unwrap_or_default(), text(&entry["repository"]));
            let (repository, version) = (repository.unwrap_or_default(), text(&locked["version"]));
            let remote = Remote { repository, name, version, is_plain_http: false };
            missing.push(Dependency { remote, problem: String::new() });
        }
    }
    missing
}

/// Helm insists on every dependency, even one that is switched off. So each gets a chart that fails if it is rendered.
pub fn stand_in_for(lacking: &[Dependency], contents: &mut Contents) {
    let listed = LISTINGS.into_iter().find_map(|(file, _)| Some((file, document(contents, file)?)));
    let Some((file, mut listing)) = listed.filter(|_| !lacking.is_empty()) else { return };
    for dependency @ Dependency { remote: Remote { name, .. }, problem } in lacking {
        let entries = listing["dependencies"].as_array_mut().into_iter().flatten();
        entries.filter(|entry| entry["name"] == **name).for_each(|entry| entry["version"] = STAND_IN_VERSION.into());
        let metadata = json!({ "apiVersion": "v2", "name": name, "version": STAND_IN_VERSION });
        let message = Value::from(format!("the dependency {name} is missing in charts/ directory: {problem}"));
        let folder = dependency.folder();
        contents.0.insert(format!("{folder}/Chart.yaml"), metadata.to_string().into());
        contents.0.insert(format!("{folder}/templates/missing.yaml"), format!("{{{{ fail {message} }}}}").into());
    }
    contents.0.insert(file.into(), listing.to_string().into());
}
