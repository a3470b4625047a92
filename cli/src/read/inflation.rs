//! Gives kustomize the charts and remote bases that it would download, and lets it change what Helm has rendered.

use std::path::Path as FilePath;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;

use super::charts::{Chart, DEFAULT_NAME, Installer, Location, PostRenderer, Purpose, Release, Shelf, ValuesLayer};
use super::kustomization::Kustomization;
use super::overlay::{Builder, Import, Recipe};
use crate::model::{File, Manifest, POST_RENDERER_ANNOTATION, Place, UNNAMED_NAMESPACE};
use crate::text::tree::{put, without_null_members};
use crate::text::yaml::{Node, Spot};
use crate::text::{Repository, Source};
use crate::tools::Wanted;
use crate::tools::helm::Remote;

/// Tells the objects of one chart from the others that kustomize builds.
const IMPORT_ANNOTATION: &str = "clusterfit/import";

/// One item of `helmCharts`, before the overlay has changed its objects.
pub struct Inflated {
    chart: Chart,
    position: usize,
    place: Place,
}

/// Fails if something that it asks for is not at hand.
pub fn ensure_at_hand(top: &Kustomization, builder: &Builder, shelf: &Shelf<'_>) -> Result<()> {
    for layer in top.layers() {
        let remote = layer.remote_resources().map(|address| download(&address, builder, shelf).map(drop));
        let charts = layer.items("helmCharts").iter().map(|entry| shelf.get(&location(layer, entry)?).map(drop));
        Vec::from_iter(remote.chain(charts)).into_iter().collect::<Result<()>>()?;
    }
    Ok(())
}

/// Adds the recipe's imports.
pub fn import(recipe: &mut Recipe, shelf: &Shelf<'_>) -> Result<Vec<Inflated>> {
    let (top, mut inflated) = (recipe.kustomization.clone(), Vec::new());
    for (depth, layer) in top.layers().into_iter().enumerate() {
        let import = |address, text: String| Import { layer: layer.real_folder.clone(), address, text: text.into() };
        for address in layer.remote_resources() {
            recipe.imports.push(import(Some(address.clone()), download(&address, &recipe.builder, shelf)?));
        }
        if layer.items("helmCharts").is_empty() {
            continue;
        }
        let source = recipe.written.as_ref().filter(|_| depth == 0).unwrap_or(&layer.source);
        for entry in Spot::first_map(source).iter().flat_map(|root| Vec::from_iter(root.key("helmCharts").items())) {
            let prepared = shelf.get(&location(layer, entry.node().context("a chart is missing")?)?)?;
            let (chart, position) =
                (Chart::open(prepared, release(&top, layer, &entry, shelf)?)?, recipe.imports.len());
            recipe.imports.push(import(None, marked(chart.file(), position)));
            inflated.push(Inflated { chart, position, place: Place::of(&entry) });
        }
    }
    Ok(inflated)
}

impl Inflated {
    /// Moves its objects out of what the overlay has built, into a release whose values can be changed.
    pub fn take_from(self, built: &mut File, recipe: &Recipe, unit: &FilePath) -> Result<Chart> {
        let Self { chart, position, place } = self;
        built.manifests.retain(|manifest| !is_marked(manifest, position));
        let installer = Installer {
            name: format!("Chart {}", Shown(&chart.package.name)),
            unit: unit.join(format!("{}@{position}", chart.release.name)),
            place,
            last_word: None,
        };
        let release = Release {
            post_renderer: Some(post_renderer(recipe.clone(), position)),
            purpose: Purpose::Installed(installer.into()),
            home: built.home.clone(),
            ..chart.release
        };
        Chart::open(chart.prepared, release)
    }
}

/// Builds the recipe with the rendered objects as its import at this position, and gives what becomes of those.
pub fn post_renderer(recipe: Recipe, position: usize) -> PostRenderer {
    Arc::new(move |rendered| {
        let mut recipe = recipe.clone();
        recipe.imports[position].text = marked(rendered, position).into();
        let built = recipe.build()?;
        let own = built.manifests.iter().filter(|manifest| is_marked(manifest, position));
        Ok(own.map(|manifest| format!("---\n{}", &built.source.text[manifest.document.piece.span.clone()])).collect())
    })
}

/// kustomize drops comments, so the template's name goes into an annotation.
fn marked(file: &File, position: usize) -> String {
    let mark = |manifest: &Manifest| {
        let mut object = manifest.with_node(Node::to_value);
        let annotations = || Path::of(&["metadata", "annotations"]);
        put(&mut object, &annotations().key(IMPORT_ANNOTATION), position.to_string().into());
        if let Some(template) = &manifest.provenance.template {
            put(&mut object, &annotations().key(POST_RENDERER_ANNOTATION), template.as_str().into());
        }
        format!("---\n{object}\n")
    };
    file.manifests.iter().filter(|manifest| manifest.inner_path().steps().is_empty()).map(mark).collect()
}

fn is_marked(manifest: &Manifest, position: usize) -> bool {
    manifest.json.contains(&format!("\"{IMPORT_ANNOTATION}\":\"{position}\""))
}

fn download(address: &str, builder: &Builder, shelf: &Shelf<'_>) -> Result<String> {
    const FILE: &str = "objects.yaml";
    let (name, version) =
        address.split_once("?ref=").map_or((address, None), |(name, it)| (name, it.split('&').next()));
    let wanted = Wanted { name: Shown(name).to_string(), address, version };
    let folder =
        shelf.downloads.get(&wanted, |into| Ok(std::fs::write(into.join(FILE), builder.download(address)?)?))?;
    Ok(Source::read(&folder.join(FILE))?.text)
}

/// kustomize takes a chart from its folder of charts, if it is there.
fn location(layer: &Kustomization, entry: &Node) -> Result<Location> {
    let (name, version) = (entry.text_at(&["name"]).unwrap_or_default(), entry.text_at(&["version"]));
    let home = layer.root.text_at(&["helmGlobals", "chartHome"]).unwrap_or("charts".into());
    let folders =
        [format!("{home}/{name}-{}/{name}", version.as_deref().unwrap_or_default()), format!("{home}/{name}")];
    let own = folders.map(|it| layer.path_of(&it)).into_iter().find(|it| Repository::around(&layer.folder).holds(it));
    let remote =
        |repository| Location::Remote(Remote { repository, name: name.clone(), version, is_plain_http: false });
    let location = own.map(Location::Named).or(entry.text_at(&["repo"]).map(remote));
    location.with_context(|| format!("the chart {} is not in the repository, and has no repo", Shown(&name)))
}

fn release(top: &Kustomization, layer: &Kustomization, entry: &Spot, shelf: &Shelf<'_>) -> Result<Release> {
    let file = |name: String| {
        let path = layer.path_of(&name);
        ensure!(
            Repository::around(&layer.folder).holds(&path),
            "the values file {} is not in the repository",
            Shown(&name)
        );
        ValuesLayer::parse(shelf.drafts.read(&path)?.into())
    };
    let mut layers = Vec::from_iter(entry.key("valuesFile").text().map(file).transpose()?);
    let inline = entry.key("valuesInline");
    if let Some(values) = inline.node().map(Node::to_value) {
        layers.push(ValuesLayer::inline(&values, vec![inline], Place::of(entry)));
        let merging = entry.key("valuesMerge").text();
        match merging.as_deref() {
            Some("merge") => layers.reverse(),
            Some("replace") => drop(layers.drain(..layers.len() - 1)),
            _ => {}
        }
        // kustomize merges the two itself, which uses up the nulls of the prevailing one.
        if let Some(layer) = layers.last_mut().filter(|_| merging.as_deref() != Some("replace")) {
            let spots = layer.spots.drain(..).map(|spot| spot.swallowing_null(true)).collect();
            *layer = ValuesLayer::inline(&without_null_members(layer.value.take()), spots, Place::of(entry));
        }
    }
    for name in entry.key("additionalValuesFiles").items().filter_map(|item| item.text()) {
        layers.push(file(name)?);
    }
    let namespace =
        entry.key("namespace").text().or([layer, top].iter().find_map(|it| it.root.text_at(&["namespace"])));
    Ok(Release {
        name: entry.key("releaseName").text().unwrap_or(DEFAULT_NAME.into()),
        namespace: namespace.or(shelf.options.namespace.clone()).unwrap_or(UNNAMED_NAMESPACE.into()),
        layers: layers.into_iter().map(Arc::new).collect(),
        ..Release::default()
    })
}
