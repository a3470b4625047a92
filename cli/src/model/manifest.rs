//! One object, and where it is written.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use clusterfit_policy::json::{Keys, Path, Read, ReadError, Reader};
use serde_json::{Value, json};

use super::document::Document;
use super::identity::Identity;
use super::provenance::{ChartTemplate, Provenance};
use super::stage::Stage;
use crate::text::Source;
use crate::text::yaml::{Data, Node, UNRENDERED};

/// A part of an object that is not known until it is installed.
#[derive(Clone, Debug)]
pub struct Remark {
    /// From the object to that part.
    pub path: Path,
    /// What is not known, and what to do about it, in whole sentences.
    pub message: String,
}

#[derive(Clone, Debug, Default)]
pub struct Following {
    /// Why part of what it installs is not in the input, as sentences.
    pub obstacles: Vec<String>,
}

/// Tells objects apart, since two may have one identity, or be written in one place. A clone has the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ManifestId(u64);

impl ManifestId {
    fn new() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Clone)]
pub struct Manifest {
    pub id: ManifestId,
    pub identity: Identity,
    pub json: Arc<str>,
    pub stage: Stage,
    pub provenance: Provenance,
    /// What could not be judged about this object. Each is reported under the rule `not-judged`.
    pub remarks: Vec<Remark>,
    /// Whether its pods cannot be seen at all. Its remark says why, and `json` has nothing but its identity.
    pub is_sealed: bool,
    /// For a Flux or Argo CD object that has been looked into.
    pub following: Option<Box<Following>>,
    pub document: Arc<Document>,
    /// The byte where it starts.
    start: usize,
    /// None for an object that is a document of its own, as nearly all are.
    nesting: Option<Box<Nesting>>,
}

#[derive(Clone)]
struct Nesting {
    resource: Identity,
    /// From the document to that resource, and from there to the object.
    resource_path: Path,
    inner_path: Path,
}

impl Manifest {
    /// `node` is at `path` in the document.
    pub(crate) fn new(document: Arc<Document>, path: Path, identity: Identity, node: &Node) -> Self {
        let template = document.template.clone().or_else(|| ChartTemplate::in_annotations(node));
        let nesting = (!path.steps().is_empty())
            .then(|| Nesting { resource: identity.clone(), resource_path: path, inner_path: Path::default() }.into());
        Self {
            id: ManifestId::new(),
            identity,
            json: node.to_json().into(),
            stage: Stage::of(node),
            provenance: Provenance { file: document.source.clone(), template },
            remarks: Vec::new(),
            is_sealed: false,
            following: None,
            document,
            start: node.span.start,
            nesting,
        }
    }

    pub(crate) fn sealed(self, problem: String) -> Self {
        let Identity { api_version, kind, name, .. } = &self.identity;
        let json = json!({ "apiVersion": api_version, "kind": kind, "metadata": { "name": name } }).to_string().into();
        Self { json, remarks: vec![Remark { path: Path::default(), message: problem }], is_sealed: true, ..self }
    }

    /// An object that this one gives rise to. It is written as `node`, at `path` in this one.
    pub(crate) fn derive(&self, path: &Path, node: &Node, object: &Value) -> Self {
        let text_at =
            |keys: &[&str]| keys.iter().try_fold(object, |value, key| value.get(key))?.as_str().map(str::to_owned);
        let mut derived =
            Self { json: object.to_string().into(), start: node.span.start, remarks: Vec::new(), ..self.clone() };
        derived.nesting_mut().inner_path = self.inner_path().join(path);
        Self { id: ManifestId::new(), identity: Identity::from_fields(text_at), ..derived }
    }

    fn nesting_mut(&mut self) -> &mut Nesting {
        let (resource_path, inner_path) = Default::default();
        self.nesting
            .get_or_insert_with(|| Nesting { resource: self.identity.clone(), resource_path, inner_path }.into())
    }

    pub fn source(&self) -> &Source {
        &self.document.source
    }

    /// From the document to this object.
    pub fn path(&self) -> Path {
        self.resource_path().join(&self.inner_path())
    }

    /// What kubectl or kustomize sees: this object, or the Template or ClusterServiceVersion around it.
    pub fn resource(&self) -> &Identity {
        self.nesting.as_ref().map_or(&self.identity, |nesting| &nesting.resource)
    }

    pub fn resource_mut(&mut self) -> &mut Identity {
        &mut self.nesting_mut().resource
    }

    /// From the document to that resource.
    pub fn resource_path(&self) -> Path {
        self.nesting.as_ref().map(|nesting| nesting.resource_path.clone()).unwrap_or_default()
    }

    /// From that resource to this object.
    pub fn inner_path(&self) -> Path {
        self.nesting.as_ref().map(|nesting| nesting.inner_path.clone()).unwrap_or_default()
    }

    /// The object as it is written. This parses its document again and keeps the tree, which takes ten times the
    /// memory of the text, so use [`Self::json`] for anything that is asked of every object.
    pub fn node(&self) -> &Node {
        self.node_in(self.document.root())
    }

    /// As [`Self::node`], but without keeping the tree.
    pub fn with_node<T>(&self, read: impl FnOnce(&Node) -> T) -> T {
        self.document.with_root(|root| read(self.node_in(root)))
    }

    fn node_in<'n>(&self, root: &'n Node) -> &'n Node {
        root.at(&self.path()).expect("the path was taken from this document")
    }

    pub fn line(&self) -> usize {
        self.source().line(self.start)
    }

    /// Where a field is written; for the object as a whole, its `kind`.
    pub fn locate(&self, path: &Path) -> Range<usize> {
        let kind = Path::of(&["kind"]);
        self.with_node(|node| node.locate(if path.steps().is_empty() { &kind } else { path }))
    }

    /// Whether it stands for pods that are not in the input.
    pub fn has_gaps(&self) -> bool {
        self.is_sealed || self.following.as_ref().is_some_and(|it| !it.obstacles.is_empty())
    }

    /// Whether it has such a key at any depth, as a pod's spec does.
    pub fn lists_containers(&self) -> bool {
        self.json.contains("\"containers\":")
    }

    pub fn is_from_helm(&self) -> bool {
        self.document.is_from_helm || self.provenance.template.is_some()
    }

    pub fn parse<'a, T: Read<'a>>(&'a self) -> anyhow::Result<T> {
        Reader::document(&self.json, Keys::SkipUnknown).map_err(|error| self.error(&error))
    }

    /// A field of the wrong type, with its file and line.
    pub fn error(&self, error: &ReadError) -> anyhow::Error {
        let hint = match self.node().at(error.path()).map(|node| &node.resolved().data) {
            Some(Data::Text(text)) if text.contains("{{") && !text.contains("${{") => format!("; {UNRENDERED}"),
            Some(Data::Text(text)) if text.parse::<i64>().is_ok() || text.parse::<bool>().is_ok() => {
                "; remove the quotes".into()
            }
            Some(Data::Number(_) | Data::Bool(_)) if error.wants_text() => "; put it in quotes".into(),
            _ => String::new(),
        };
        self.source().error(self.locate(error.path()).start, format!("{}: {error}{hint}", self.identity.describe()))
    }
}
