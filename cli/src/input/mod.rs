//! The Kubernetes objects in a set of sources.

mod identity;
mod manifest;
mod olm;
mod provenance;
mod stage;
mod template;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use clusterfit_policy::json::Path;

pub use identity::Identity;
pub use manifest::{Document, Manifest, Remark};
pub use provenance::{ChartTemplate, Provenance};
pub use stage::*;

use crate::source::{Source, shown_path};
use crate::yaml::{self, Node, UNRENDERED};

#[derive(Default)]
pub struct Input {
    pub files: Vec<File>,
}

#[derive(Clone)]
pub struct File {
    pub source: Arc<Source>,
    pub documents: Vec<Arc<Document>>,
    pub manifests: Vec<Manifest>,
}

impl Input {
    /// Fails if the paths hold no object at all, which must never pass as a clean result.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let input = Self::parse(Source::read_all(paths)?)?;
        if input.manifests().next().is_none() {
            let names: Vec<String> = paths.iter().map(|path| shown_path(path)).collect();
            bail!(
                "no manifests in {}: expected YAML or JSON objects with apiVersion, kind and metadata",
                names.join(", ")
            );
        }
        Ok(input)
    }

    pub fn parse(sources: impl IntoIterator<Item = Source>) -> Result<Self> {
        Ok(Self::new(sources.into_iter().map(File::parse).collect::<Result<_>>()?))
    }

    /// The files as they are installed together.
    pub fn new(files: Vec<File>) -> Self {
        Self { files }
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> + Clone {
        self.files.iter().flat_map(|file| &file.manifests)
    }
}

impl File {
    pub fn parse(source: Source) -> Result<Self> {
        let source = Arc::new(source);
        let is_from_helm = source.text.lines().any(|line| line.starts_with("# Source: "));
        let mut previous_end = 0;
        let document = |root: Node| {
            let template =
                ChartTemplate::in_comments(source.text.get(previous_end..root.span.start).unwrap_or_default());
            previous_end = root.span.end;
            Arc::new(Document { source: source.clone(), root, template, is_from_helm })
        };
        let documents: Vec<_> = yaml::parse(&source)?.into_iter().map(document).collect();
        let mut manifests = Vec::new();
        for document in &documents {
            collect(document, &document.root, Path::default(), None, &mut manifests)?;
        }
        Ok(Self { source, documents, manifests })
    }
}

/// `list` is the typed list around the node, whose items the API server prints without a kind.
fn collect(
    document: &Arc<Document>,
    node: &Node,
    path: Path,
    list: Option<&Identity>,
    found: &mut Vec<Manifest>,
) -> Result<()> {
    for (index, item) in node.items().iter().enumerate() {
        collect(document, item, path.clone().index(index), list, found)?;
    }
    let mut identity = Identity::of(node);
    if let Some(list) = list.filter(|_| identity.kind.is_empty() && node.is_map()) {
        identity.kind = list.kind.strip_suffix("List").unwrap_or_default().to_owned();
        identity.api_version.clone_from(&list.api_version);
    }
    if let Some(items) = node.get("items").filter(|_| identity.kind.ends_with("List")) {
        return collect(document, items, path.key("items"), Some(&identity), found);
    }
    let error = |problem: &str| Err(document.source.error(node.span.start, problem));
    let has = |key| node.get(key).is_some_and(Node::is_map);
    let is_template = identity.kind == "Template" && matches!(identity.group(), "template.openshift.io" | "");
    match (identity.kind.is_empty(), identity.api_version.is_empty()) {
        // Such as values.yaml, Chart.yaml or a kustomization in the same folder.
        _ if !has("metadata") && !has("spec") && !is_template => return Ok(()),
        (true, true) if !has("metadata") || !has("spec") => return Ok(()),
        (true, _) => return error("this object has no kind"),
        (_, true) => return error("this object has no apiVersion"),
        _ if identity.name.contains("{{") && !is_template => {
            return Err(document.source.error(node.locate(&Path::of(&["metadata", "name"])).start, UNRENDERED));
        }
        _ => {}
    }
    if let Some((key, problem)) = identity.slip() {
        let at = node.locate(&Path::of(&[key])).start;
        return Err(document.source.error(at, if problem.contains("{{") { UNRENDERED } else { &problem }));
    }
    let manifest = Manifest::new(document.clone(), path, identity, node);
    if is_template {
        found.extend(template::objects(&manifest, node));
    } else if manifest.identity.is("operators.coreos.com", "ClusterServiceVersion") {
        found.extend(olm::objects(&manifest, node));
    }
    found.push(manifest);
    Ok(())
}
