//! Argo CD's ApplicationSet, with the generators that need nothing but the repository.

use std::path::Path as FilePath;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use clusterfit_policy::json::Path;
use globset::GlobBuilder;
use regex::{Captures, Regex};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::application::{self, git_source};
use super::installs::Installs;
use super::request::{Request, items, scalar, text};
use crate::read::charts::{DEFAULT_NAME, Release};
use crate::text::tree::{descendants, merge, put};
use crate::text::{Source, pattern, yaml};

const MAX_APPLICATIONS: usize = 2000;
const INSTEAD: &str = "Pipe `argocd appset generate -o yaml` into `clusterfit check -`";

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{\s*(.*?)\s*\}\}"));

pub fn plan(request: &Request<'_>) -> Result<Vec<Installs>> {
    let spec = &request.object["spec"];
    let mut all = Vec::new();
    for generator in items(&spec["generators"]) {
        all.extend(parameters(request, generator)?);
        ensure!(all.len() <= MAX_APPLICATIONS, "it makes more than the limit of {MAX_APPLICATIONS} Applications");
    }
    let template = json!({ "application": spec["template"], "patch": spec["templatePatch"] });
    let texts = descendants(&template).into_iter().filter_map(|(key, value)| Some((key, value.as_str()?)));
    let (keys, texts): (Vec<_>, Vec<_>) = texts.filter(|(_, text)| text.contains("{{")).unzip();
    let filled = if spec["goTemplate"] == true {
        fill_as_go_does(request, &texts, &all).with_context(|| format!("its template was not read. {INSTEAD}"))?
    } else {
        all.iter().map(|parameters| texts.iter().map(|text| fill(text, parameters)).collect()).collect()
    };
    let spots = request.written.below(&Path::of(&["spec", "template"]));
    let mut installs = Vec::new();
    for texts in filled {
        let mut made = template.clone();
        keys.iter().zip(texts).for_each(|(key, text)| put(&mut made, key, text.into()));
        let patch = Source::new("templatePatch", scalar(&made["patch"]).unwrap_or_default());
        yaml::parse(&patch)?
            .iter()
            .filter(|it| it.is_map())
            .for_each(|it| merge(&mut made["application"], it.to_value()));
        installs.extend(application::plan(request, &made["application"], &spots)?);
    }
    Ok(installs)
}

/// One set for each Application.
fn parameters(request: &Request<'_>, generator: &Value) -> Result<Vec<Value>> {
    let (list, git) = (&generator["list"], &generator["git"]);
    let is_plain = generator["selector"].is_null() && list["template"].is_null() && git["template"].is_null();
    if is_plain && list["elements"].is_array() && list["elementsYaml"].is_null() {
        Ok(items(&list["elements"]).to_vec())
    } else if is_plain && git["directories"].is_array() {
        directories(request, git)
    } else {
        bail!("only the generators for a list and for Git directories are read. {INSTEAD}")
    }
}

fn directories(request: &Request<'_>, git: &Value) -> Result<Vec<Value>> {
    let pattern = |entry: &Value| text(&entry["path"]).unwrap_or_default().trim_start_matches("./").to_owned();
    let matcher =
        |entry: &Value| Ok(GlobBuilder::new(&pattern(entry)).literal_separator(true).build()?.compile_matcher());
    let (excluding, including): (Vec<_>, Vec<_>) =
        items(&git["directories"]).iter().partition(|it| it["exclude"] == true);
    let first = including.first().map(|entry| pattern(entry)).unwrap_or_default();
    let fixed = Vec::from_iter(first.split('/').take_while(|part| !part.contains(['*', '?', '['])));
    let checkout = request.checkouts.of(&git_source(git, "revision")?, &fixed.join("/"), request.origin)?;
    let depth = including.iter().map(|entry| pattern(entry).split('/').count()).max().unwrap_or_default();
    let [including, excluding] =
        [including, excluding].map(|all| Result::<Vec<_>>::from_iter(all.into_iter().map(matcher)));
    let (including, excluding) = (including?, excluding?);
    let walk = WalkDir::new(&checkout.root).min_depth(1).max_depth(depth).sort_by_file_name().into_iter();
    let mut all = Vec::new();
    for entry in walk.filter_entry(|it| it.file_type().is_dir() && !it.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let folder = entry?.path().strip_prefix(&checkout.root)?.to_owned();
        if including.iter().any(|it| it.is_match(&folder)) && !excluding.iter().any(|it| it.is_match(&folder)) {
            let own = json!({ "path": path_parameters(&folder), "values": git["values"] });
            all.push(
                text(&git["pathParamPrefix"])
                    .map_or(own.clone(), |prefix| json!({ prefix: own, "values": git["values"] })),
            );
        }
    }
    Ok(all)
}

fn path_parameters(folder: &FilePath) -> Value {
    let segments = Vec::from_iter(folder.iter().map(|part| part.to_string_lossy()));
    let name = segments.last().cloned().unwrap_or_default();
    let normalized = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    let normalized = normalized.trim_matches(['-', '.']);
    json!({ "path": segments.join("/"), "basename": name, "basenameNormalized": normalized, "segments": segments })
}

/// Without Go's templates, `path` and `path[0]` are short forms, and an unknown name stays as it is.
fn fill(text: &str, parameters: &Value) -> String {
    let replace = |found: &Captures<'_>| {
        let name = found[1].replace('[', ".segments.").replace(']', "");
        let value = parameters.get(&name).or(parameters.pointer(&format!("/{}", name.replace('.', "/"))));
        value
            .and_then(|it| it.as_str().map(str::to_owned).or(scalar(it)).or(scalar(&it["path"])))
            .unwrap_or(found[0].to_owned())
    };
    PLACEHOLDER.replace_all(text, replace).into_owned()
}

/// Helm has the same language and nearly the same functions, so it fills in all the texts in one run.
fn fill_as_go_does(request: &Request<'_>, texts: &[&str], all: &[Value]) -> Result<Vec<Vec<String>>> {
    let define = |(index, text)| format!("{{{{ define \"{index}\" }}}}{text}{{{{ end }}}}");
    let definitions = String::from_iter(texts.iter().enumerate().map(define));
    let (count, sets) = (texts.len(), Value::from(json!({ "all": all }).to_string()));
    let template = format!(
        "{definitions}{{{{ $all := list }}}}{{{{ range $set := (fromJson {sets}).all }}}}{{{{ $own := list }}}}\
         {{{{ range until {count} }}}}{{{{ $own = append $own (include (toString .) $set) }}}}{{{{ end }}}}\
         {{{{ $all = append $all $own }}}}{{{{ end }}}}\nvalues: {{{{ toJson $all }}}}"
    );
    let release = Release { name: DEFAULT_NAME.into(), namespace: "default".into(), ..Release::default() };
    Ok(serde_json::from_value(release.evaluate(&template, &*request.shelf.helm()?)?)?)
}
