//! Renders, builds or reads what an installer has asked for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clusterfit_policy::text::Shown;
use ignore::WalkBuilder;
use serde_json::{Map, Value, json};

use super::charts::{Chart, Installer, NO_VALUES, PostRenderer, Purpose, Release, ValuesLayer};
use super::gitops::{ChartRequest, Content, Installs, Layer, OverlayRequest};
use super::inflation::post_renderer;
use super::kustomization::{Kustomization, file_in};
use super::load::{Loaded, Loader};
use super::manifests::looks_like_manifest;
use super::overlay::{Import, Recipe};
use crate::model::{File, Place, Role, UNNAMED_NAMESPACE};
use crate::text::tree::merge;
use crate::text::{Repository, Source, yaml};
use crate::tools::PrivateFolder;

/// The folders that Flux leaves out of every repository.
const NEVER_IN_SOURCES: [&str; 3] = [".git", ".github", ".circleci"];

/// Who installs it, and its made-up path.
pub struct Label<'l> {
    pub kind: &'l str,
    pub place: &'l Place,
    pub unit: &'l Path,
}

impl Loader<'_> {
    pub fn install(
        &self,
        Installs { name, namespace, content, .. }: Installs,
        label: &Label<'_>,
    ) -> Result<Vec<Loaded>> {
        let home = namespace.map(Arc::from);
        match content {
            Content::Chart(request) => Ok(vec![Loaded::Chart(self.release(*request, &name, home, label)?.into())]),
            Content::Overlay(request) => self.build(self.recipe(*request)?, label.unit, home),
            Content::Files { files, .. } => {
                let read = |path: &PathBuf| match self.shelf.drafts.read(path).and_then(File::parse) {
                    Ok(file) => Some(Ok(Loaded::File(File {
                        role: Role::Rendered(label.unit.into()),
                        home: home.clone(),
                        ..file
                    }))),
                    Err(error) => looks_like_manifest(path).then_some(Err(error)),
                };
                files.iter().filter_map(read).collect()
            }
        }
    }

    fn release(&self, request: ChartRequest, name: &str, home: Option<Arc<str>>, label: &Label<'_>) -> Result<Chart> {
        let mut prepared = self.shelf.get(&request.location)?;
        let mut layers = Vec::new();
        for layer in request.layers {
            match layer {
                Layer::Read(layer) => layers.push(Arc::new(*layer)),
                Layer::InChart { path, is_optional } if is_optional && prepared.file(&path).is_none() => {}
                Layer::InChart { path, .. } => {
                    let bytes =
                        prepared.file(&path).with_context(|| format!("its chart has no file {}", Shown(&path)))?;
                    let text = Source::decode(&path, bytes).0.text;
                    layers.push(ValuesLayer::in_text(&path, &text, Vec::new(), label.place.clone())?.into());
                }
            }
        }
        if request.replaces_defaults {
            prepared = prepared.with_files([("values.yaml".into(), NO_VALUES.into())])?.into();
        }
        let installer = Installer {
            name: format!("{} {}", label.kind, Shown(name)),
            unit: label.unit.to_owned(),
            place: label.place.clone(),
            last_word: request.last_word,
        };
        let namespace = home.as_deref().or(self.shelf.options.namespace.as_deref()).unwrap_or(UNNAMED_NAMESPACE);
        let release = Release {
            name: request.release_name,
            namespace: namespace.to_owned(),
            home,
            layers,
            assignments: request.assignments,
            post_renderer: request.post_renderer.map(|fields| self.patching(fields)).transpose()?,
            purpose: Purpose::Installed(installer.into()),
            ..Release::default()
        };
        Chart::open(prepared, release)
    }

    fn patching(&self, additions: Map<String, Value>) -> Result<PostRenderer> {
        let empty = PrivateFolder::new()?;
        let request = OverlayRequest { folder: empty.path().to_owned(), additions, patches: None, variables: None };
        let mut recipe = self.recipe(request)?;
        recipe.imports.push(Import { layer: recipe.kustomization.real_folder.clone(), address: None, text: "".into() });
        let patch = post_renderer(recipe, 0);
        Ok(Arc::new(move |rendered| {
            let _outlives_the_release = &empty;
            patch(rendered)
        }))
    }

    /// Flux and Argo CD both write their fields into the folder's kustomization.
    fn recipe(&self, OverlayRequest { folder, additions, patches, variables }: OverlayRequest) -> Result<Recipe> {
        let (mut drafts, file) = (self.shelf.drafts.clone(), file_in(&folder));
        ensure!(
            file.iter().all(|it| Repository::around(&folder).holds(it)),
            "its kustomization leads out of the repository"
        );
        let written = file.as_ref().map(|file| drafts.read(file).map(Arc::new)).transpose()?;
        let mut fields = match &written {
            Some(source) => yaml::first_map(source)?.map_or(json!({}), |it| it.to_value()),
            None => json!({ "resources": manifests_in(&folder)? }),
        };
        for (key, addition) in additions {
            match (&mut fields[key], addition) {
                (Value::Array(own), Value::Array(more)) => own.extend(more),
                (own, addition) => merge(own, addition),
            }
        }
        // kustomize takes a kustomization with no resources for a mistake.
        fields["resources"] = fields["resources"].as_array().cloned().unwrap_or_default().into();
        let file = file.unwrap_or(folder.join("kustomization.yaml"));
        drafts.put(&file, Source::new("", fields.to_string()));
        let kustomization =
            Kustomization::read(&file, &drafts)?.context("its kustomization.yaml is no kustomization")?;
        let builder = self.builder_for(&kustomization)?;
        let variables = variables.map(Arc::new);
        Ok(Recipe { written, outer_patches: patches, variables, ..Recipe::new(builder, kustomization, drafts) })
    }
}

/// What Flux installs from a folder with no kustomization.
fn manifests_in(folder: &Path) -> Result<Vec<String>> {
    let (mut names, mut overlays, repository) = (Vec::new(), Vec::<PathBuf>::new(), Repository::around(folder));
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).parents(true).add_custom_ignore_filename(".sourceignore").sort_by_file_name(Ord::cmp);
    for entry in walk.filter_entry(|entry| !NEVER_IN_SOURCES.iter().any(|name| entry.file_name() == *name)).build() {
        let path = entry?.into_path();
        if overlays.last().is_some_and(|overlay| path.starts_with(overlay)) {
            continue;
        }
        let is_overlay = path.is_dir() && !path.is_symlink() && file_in(&path).is_some();
        overlays.extend(is_overlay.then(|| path.clone()));
        let is_yaml = path.extension().is_some_and(|it| it == "yaml" || it == "yml") && path.is_file();
        ensure!(!is_yaml || repository.holds(&path), "{} leads out of the repository", Shown(&path.to_string_lossy()));
        if is_overlay || (is_yaml && looks_like_manifest(&path)) {
            names.push(format!("./{}", path.strip_prefix(folder)?.display()));
        }
    }
    Ok(names)
}
