//! Argo CD's Application.

use std::path::{Path as FilePath, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;
use globset::Glob;
use serde_json::{Map, Value, json};
use walkdir::WalkDir;

use super::checkouts::{Checkout, GitSource};
use super::installs::{ChartRequest, Content, Installs, Layer, OverlayRequest};
use super::request::{Request, block_in, items, scalar, text};
use crate::model::Place;
use crate::read::charts::{LastWord, Location, ValuesLayer};
use crate::read::kustomization::{file_in, is_named_as_one};
use crate::text::Repository;
use crate::text::tree::{descendants, merge, without_null_members};
use crate::text::yaml::{self, Spot};
use crate::tools::helm::{Assignment, Remote};

const KUSTOMIZE_FIELDS: [&str; 8] =
    ["namespace", "namePrefix", "nameSuffix", "patches", "components", "replicas", "commonLabels", "commonAnnotations"];

/// One source of an Application.
struct Part<'p> {
    request: &'p Request<'p>,
    name: &'p str,
    source: Value,
    siblings: &'p [Value],
    spots: Vec<Spot>,
}

/// `spots` are where `application` is written.
pub fn plan(request: &Request<'_>, application: &Value, spots: &[Spot]) -> Result<Vec<Installs>> {
    let (spec, name) = (&application["spec"], text(&application["metadata"]["name"]).unwrap_or_default());
    let siblings = items(&spec["sources"]);
    let listed = siblings.iter().enumerate().map(|(index, it)| (Path::of(&["spec", "sources"]).index(index), it));
    let single = siblings.is_empty().then(|| (Path::of(&["spec", "source"]), &spec["source"]));
    let is_installed = |it: &Value| text(&it["ref"]).is_none() || text(&it["path"]).or(text(&it["chart"])).is_some();
    let plan = |(path, source): (Path, &Value)| {
        let spots = spots.iter().map(|spot| spot.at(&path)).collect();
        Ok(Installs {
            name: name.to_owned(),
            namespace: scalar(&source["helm"]["namespace"]).or(scalar(&spec["destination"]["namespace"])),
            content: Part { request, name, source: source.clone(), siblings, spots }.content()?,
            is_applied_server_side: items(&spec["syncPolicy"]["syncOptions"]).contains(&json!("ServerSideApply=true")),
        })
    };
    listed.chain(single).filter(|(_, source)| is_installed(source)).map(plan).collect()
}

pub fn git_source(source: &Value, revision_field: &str) -> Result<GitSource> {
    let address = scalar(&source["repoURL"]).context("it names no repository")?;
    Ok(GitSource { address: Some(address), revision: scalar(&source[revision_field]) })
}

impl Part<'_> {
    fn content(mut self) -> Result<Content> {
        let (request, source) = (self.request, self.source.clone());
        let (address, version) = (text(&source["repoURL"]).unwrap_or_default(), scalar(&source["targetRevision"]));
        ensure!(
            source["plugin"].is_null(),
            "a plugin renders it. Pipe `argocd app manifests` into `clusterfit check -`"
        );
        if let Some(name) = scalar(&source["chart"]) {
            // An address without a scheme is a registry's.
            let repository = if address.contains("://") { address.to_owned() } else { format!("oci://{address}") };
            return self.chart(Location::Remote(Remote { repository, name, version, is_plain_http: false }), None);
        } else if address.starts_with("oci://") {
            return self.chart(Location::Remote(Remote::at(address, version, false)), None);
        }
        let (path, git) = (text(&source["path"]).unwrap_or("."), git_source(&source, "targetRevision")?);
        let (location, checkout) = request.checkouts.chart(&git, path, request.origin)?;
        let (Location::Named(folder) | Location::Copied(folder)) = location.clone() else {
            bail!("it names no folder")
        };
        self.add_overrides(&folder, checkout.as_ref())?;
        // Argo CD drops a block that sets nothing.
        let is_set = |(_, value): &(Path, &Value)| scalar(value).is_some() && **value != false;
        let has = |tool: &str| descendants(&self.source[tool]).iter().any(is_set);
        let is_detected = !has("helm") && !has("kustomize") && !has("directory");
        if has("helm") || (is_detected && (folder.is_file() || folder.join("Chart.yaml").is_file())) {
            self.chart(location, checkout.as_ref().map(|checkout| (checkout, folder.as_path())))
        } else if has("kustomize") || (is_detected && file_in(&folder).is_some()) {
            Ok(self.overlay(folder))
        } else {
            self.files(folder, checkout.as_ref())
        }
    }

    /// Argo CD's image updater writes these files.
    fn add_overrides(&mut self, folder: &FilePath, checkout: Option<&Checkout>) -> Result<()> {
        let files =
            [".argocd-source.yaml".into(), format!(".argocd-source-{}.yaml", self.name)].map(|it| folder.join(it));
        for file in files.iter().filter(|file| checkout.is_some_and(|it| it.repository.holds(file))) {
            yaml::parse(&self.request.shelf.drafts.read(file)?)?
                .iter()
                .for_each(|it| merge(&mut self.source, it.to_value()));
        }
        Ok(())
    }

    fn below(&self, keys: &[&'static str]) -> Vec<Spot> {
        self.spots.iter().map(|spot| spot.at(&Path::of(keys))).collect()
    }

    /// Of a list, which a patch replaces as a whole.
    fn list(&self, keys: &[&'static str]) -> Option<Spot> {
        let spots = self.below(keys);
        spots.iter().find(|spot| spot.node().is_some()).or(spots.first()).cloned()
    }

    fn chart(&self, location: Location, home: Option<(&Checkout, &FilePath)>) -> Result<Content> {
        let (request, helm) = (self.request, &self.source["helm"]);
        let is_optional = helm["ignoreMissingValueFiles"] == true;
        let mut layers = Vec::new();
        for name in items(&helm["valueFiles"]).iter().filter_map(text) {
            layers.extend(match self.file(name, home)? {
                Some((_, path)) if is_optional && !path.exists() => None,
                Some((repository, path)) => Some(request.values_file(&repository, &path)?.into()),
                None => Some(Layer::InChart { path: name.to_owned(), is_optional }),
            });
        }
        layers.push(self.inline_values(helm)?.into());
        let (mut assignments, parameters) = (Vec::new(), self.list(&["helm", "parameters"]));
        for (index, parameter) in items(&helm["parameters"]).iter().enumerate() {
            let [name, value] = ["name", "value"].map(|key| scalar(&parameter[key]).unwrap_or_default());
            let is_string = parameter["forceString"] == true;
            let spot = parameters.as_ref().map(|list| list.at(&Path::default().index(index)));
            let place = spot.as_ref().map_or(request.place.clone(), Place::of);
            match ValuesLayer::assigning(&name, &value, is_string, place) {
                Some(layer) => layers.push(layer.into()),
                None => {
                    let value = if value.starts_with('{') { value } else { value.replace(',', r"\,") };
                    let flag = if is_string { "--set-string" } else { "--set" };
                    assignments.push(Assignment { flag, text: format!("{name}={value}") });
                }
            }
        }
        for parameter in items(&helm["fileParameters"]) {
            let [name, path] = ["name", "path"].map(|key| text(&parameter[key]).unwrap_or_default());
            let file = self.file(path, home)?.filter(|(repository, path)| repository.holds(path));
            let (_, file) = file.with_context(|| format!("its file {} is not in the repository", Shown(path)))?;
            let layer =
                ValuesLayer::assigning(name, &request.shelf.drafts.read(&file)?.text, true, request.place.clone());
            layers.push(
                layer.with_context(|| format!("its parameter {} holds a list, which is not read", Shown(name)))?.into(),
            );
        }
        let release_name = text(&helm["releaseName"]).unwrap_or(self.name).to_owned();
        let (last_word, post_renderer) = (parameters.map(LastWord::Parameters), None);
        let chart = ChartRequest {
            location,
            release_name,
            replaces_defaults: false,
            layers,
            assignments,
            post_renderer,
            last_word,
        };
        Ok(Content::Chart(chart.into()))
    }

    /// `valuesObject` takes the place of `values`.
    fn inline_values(&self, helm: &Value) -> Result<ValuesLayer> {
        let (request, object) = (self.request, &helm["valuesObject"]);
        let (generated, place) = (request.generated_values.iter().cloned(), request.place.clone());
        if object.is_null() {
            let spots = block_in(self.below(&["helm", "values"])).into_iter().chain(generated).collect();
            return ValuesLayer::in_text("helm.values", text(&helm["values"]).unwrap_or_default(), spots, place);
        }
        // The Application may be applied as kubectl does by default, which drops a null, so we never write one there.
        let spots = self.below(&["helm", "valuesObject"]).into_iter().chain(generated);
        let arriving =
            if request.is_applied_server_side { object.clone() } else { without_null_members(object.clone()) };
        Ok(ValuesLayer::inline(
            &arriving,
            spots.map(|it| it.swallowing_null(!request.is_applied_server_side)).collect(),
            place,
        ))
    }

    /// None for a file inside a chart that is not in Git.
    fn file(&self, name: &str, home: Option<(&Checkout, &FilePath)>) -> Result<Option<(Repository, PathBuf)>> {
        ensure!(!name.contains("://"), "its values come from {}. Check the chart with a copy of them", Shown(name));
        if let Some((reference, rest)) = name.strip_prefix('$').and_then(|name| name.split_once('/')) {
            let source = self.siblings.iter().find(|source| source["ref"] == reference);
            let source = source.with_context(|| format!("it has no source with the ref {}", Shown(reference)))?;
            let known = rest.split('/').find(|part| !part.is_empty()).unwrap_or(rest);
            let checkout =
                self.request.checkouts.of(&git_source(source, "targetRevision")?, known, self.request.origin)?;
            return Ok(Some((checkout.repository, checkout.root.join(rest.trim_start_matches('/')))));
        }
        Ok(home.map(|(checkout, folder)| {
            (checkout.repository.clone(), name.strip_prefix('/').map_or(folder.join(name), |it| checkout.root.join(it)))
        }))
    }

    fn overlay(&self, folder: PathBuf) -> Content {
        let kustomize = &self.source["kustomize"];
        let given = KUSTOMIZE_FIELDS.into_iter().filter(|field| !kustomize[field].is_null());
        let mut additions = Map::from_iter(given.map(|field| (field.to_owned(), kustomize[field].clone())));
        additions.insert("images".into(), items(&kustomize["images"]).iter().filter_map(text).map(image).collect());
        let patches = self.list(&["kustomize", "patches"]);
        Content::Overlay(OverlayRequest { folder, additions, patches, variables: None }.into())
    }

    fn files(&self, folder: PathBuf, checkout: Option<&Checkout>) -> Result<Content> {
        let directory = &self.source["directory"];
        let pattern =
            |key| text(&directory[key]).map(|it| Glob::new(it).map(|glob| glob.compile_matcher())).transpose();
        let (include, exclude) = (pattern("include")?, pattern("exclude")?);
        let depth = if directory["recurse"] == true { usize::MAX } else { 1 };
        let mut files = Vec::new();
        for entry in WalkDir::new(&folder)
            .max_depth(depth)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|it| it.file_name() != ".git")
        {
            let path = entry?.into_path();
            let inside = path.strip_prefix(&folder)?;
            let is_chosen = include.as_ref().is_none_or(|it| it.is_match(inside))
                && !exclude.as_ref().is_some_and(|it| it.is_match(inside));
            match path
                .extension()
                .and_then(|it| it.to_str())
                .filter(|_| is_chosen && path.is_file() && !is_named_as_one(&path))
            {
                Some("jsonnet") => bail!("it uses Jsonnet. Pipe `argocd app manifests` into `clusterfit check -`"),
                Some("yaml" | "yml" | "json") if checkout.is_some_and(|it| it.repository.holds(&path)) => {
                    files.push(path)
                }
                Some("yaml" | "yml" | "json") => {
                    bail!("{} leads out of the repository", Shown(&path.to_string_lossy()))
                }
                _ => {}
            }
        }
        Ok(Content::Files { folder, files })
    }
}

/// From the form that `kustomize edit set image` takes.
fn image(written: &str) -> Value {
    let (name, new) = written.split_once('=').map_or((None, written), |(name, new)| (Some(name), new));
    let (new, digest) = new.split_once('@').map_or((new, None), |(new, digest)| (new, Some(digest)));
    let tagged = new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let (new, tag) = tagged.map_or((new, None), |(new, tag)| (new, Some(tag)));
    without_null_members(json!({ "name": name.unwrap_or(new), "newName": new, "newTag": tag, "digest": digest }))
}
