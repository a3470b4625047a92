//! One object, and where it is written.

use std::ops::Range;
use std::sync::Arc;

use clusterfit_policy::json::{Keys, Path, Read, ReadError, Reader};
use serde_json::Value;

use super::identity::Identity;
use super::provenance::{ChartTemplate, Provenance};
use super::stage::Stage;
use crate::source::Source;
use crate::yaml::{Data, Node, UNRENDERED};

pub struct Document {
    pub source: Arc<Source>,
    pub root: Node,
    /// From the `# Source:` comment above it.
    pub(super) template: Option<ChartTemplate>,
    /// Whether any document of its file has such a comment.
    pub(super) is_from_helm: bool,
}

/// A part of an object that is not known until it is installed.
#[derive(Clone, Debug)]
pub struct Remark {
    /// From the object to that part.
    pub path: Path,
    /// What is not known, and what to do about it, in whole sentences.
    pub message: String,
}

#[derive(Clone)]
pub struct Manifest {
    pub identity: Identity,
    pub json: Arc<str>,
    pub stage: Stage,
    pub provenance: Provenance,
    /// What could not be judged about this object. Each is reported under the rule `not-judged`.
    pub remarks: Vec<Remark>,
    pub document: Arc<Document>,
    /// The resource that kubectl or kustomize sees: this object, or the Template or ClusterServiceVersion around it.
    pub resource: Identity,
    /// From the document to that resource, and from there to this object.
    pub resource_path: Path,
    pub inner_path: Path,
}

impl Manifest {
    pub(super) fn new(document: Arc<Document>, resource_path: Path, identity: Identity, node: &Node) -> Self {
        let (json, stage, resource) = (node.to_json().into(), Stage::of(node), identity.clone());
        let template = document.template.clone().or_else(|| ChartTemplate::in_annotations(node));
        let provenance = Provenance { file: document.source.clone(), template };
        let (remarks, inner_path) = Default::default();
        Self { identity, json, stage, provenance, remarks, document, resource, resource_path, inner_path }
    }

    /// An object that this one gives rise to. Its fields are written below `path`.
    pub(super) fn derive(&self, path: Path, object: &Value) -> Self {
        let text_at =
            |keys: &[&str]| keys.iter().try_fold(object, |value, key| value.get(key))?.as_str().map(str::to_owned);
        Self {
            identity: Identity::from_fields(text_at),
            json: object.to_string().into(),
            inner_path: path,
            ..self.clone()
        }
    }

    pub fn source(&self) -> &Source {
        &self.document.source
    }

    /// From the document to this object.
    pub fn path(&self) -> Path {
        self.resource_path.clone().join(&self.inner_path)
    }

    /// What kubectl or kustomize sees: this object, or the Template or ClusterServiceVersion around it.
    pub fn resource(&self) -> &Identity {
        &self.resource
    }

    pub fn resource_mut(&mut self) -> &mut Identity {
        &mut self.resource
    }

    /// From that resource to this object.
    pub fn inner_path(&self) -> Path {
        self.inner_path.clone()
    }

    pub fn node(&self) -> &Node {
        self.document.root.at(&self.path()).expect("the path was taken from this document")
    }

    pub fn line(&self) -> usize {
        self.source().line(self.node().span.start)
    }

    /// Where a field is written; for the object as a whole, its `kind`.
    pub fn locate(&self, path: &Path) -> Range<usize> {
        let kind = Path::of(&["kind"]);
        self.node().locate(if path.steps().is_empty() { &kind } else { path })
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
            Some(Data::Number(_) | Data::Bool(_)) if error.problem().contains("must be a string") => {
                "; put it in quotes".into()
            }
            _ => String::new(),
        };
        self.source().error(self.locate(error.path()).start, format!("{}: {error}{hint}", self.identity.describe()))
    }
}
