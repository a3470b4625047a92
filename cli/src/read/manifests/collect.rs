//! Finds the objects in one document.

use std::sync::Arc;

use anyhow::{Error, Result};
use clusterfit_policy::json::Path;

use super::encrypted::{self, Hidden};
use super::misspelt::{Misspelling, misspelling};
use super::{olm, template};
use crate::model::{Document, Identity, Manifest};
use crate::text::yaml::{Data, Growth, Node, UNRENDERED};

pub(crate) fn objects(document: Arc<Document>, root: &Node, growth: &Growth) -> Result<Vec<Manifest>> {
    if matches!(&root.data, Data::Text(text) if text.contains("apiVersion") && text.contains("kind")) {
        let problem = "YAML reads this document as one text; comments start with #, and a space follows each colon";
        return Err(document.source.error(root.span.start, problem));
    }
    match Hidden::by_sops(root) {
        Hidden::Pods => {
            let manifest = Manifest::new(document, Path::default(), encrypted::identity(root), root);
            return Ok(vec![manifest.sealed(encrypted::PROBLEM.into())]);
        }
        Hidden::Data => return Ok(Vec::new()),
        Hidden::Nothing => {}
    }
    let mut collector = Collector { document, growth, found: Vec::with_capacity(1) };
    collector.visit(root, Path::default(), None)?;
    Ok(collector.found)
}

struct Collector<'g> {
    document: Arc<Document>,
    growth: &'g Growth,
    found: Vec<Manifest>,
}

impl Collector<'_> {
    /// `list` is the list around the node. The API server prints the items of a `PodList` without a kind.
    fn visit(&mut self, node: &Node, path: Path, list: Option<&Identity>) -> Result<()> {
        for (index, item) in node.items().iter().enumerate() {
            self.visit(item, path.clone().index(index), list)?;
        }
        let mut identity = Identity::of(node);
        if let Some(list) = list.filter(|_| identity.kind.is_empty() && node.is_map()) {
            identity.kind = list.kind.strip_suffix("List").unwrap_or(&list.kind).to_owned();
            identity.api_version.clone_from(&list.api_version);
        }
        // Whatever its kind, kubectl applies the items of an object that has some, and not the object.
        let is_list = |items: &&Node| match items.resolved().data {
            Data::List(..) => !identity.kind.is_empty(),
            Data::Null => list.is_none() || identity.kind.ends_with("List"),
            _ => false,
        };
        if let Some(items) = node.get("items").filter(is_list) {
            return self.visit(items, path.key("items"), Some(&identity));
        }
        if !self.is_object(node, &identity)? {
            return Ok(());
        }
        let manifest = Manifest::new(self.document.clone(), path, identity, node);
        if template::is_template(&manifest.identity) {
            self.found.extend(template::objects(&manifest, node, self.growth)?);
        } else {
            self.found.extend(olm::objects(&manifest, node, self.growth)?);
        }
        self.found.push(manifest);
        Ok(())
    }

    /// False for what else is in such folders, like values.yaml, Chart.yaml or a kustomization.
    fn is_object(&self, node: &Node, identity: &Identity) -> Result<bool> {
        let error =
            |keys, problem: &str| -> Error { self.document.source.error(node.locate(&Path::of(keys)).start, problem) };
        let has = |key| node.get(key).is_some_and(Node::is_map);
        let is_template = template::is_template(identity);
        match (identity.kind.is_empty(), identity.api_version.is_empty()) {
            _ if !has("metadata") && !has("spec") && !is_template => Ok(false),
            (true, true) if !has("metadata") || !has("spec") => Ok(false),
            (true, _) => Err(error(&[], "this object has no kind")),
            (_, true) => Err(error(&[], "this object has no apiVersion")),
            _ if identity.name.contains("{{") && !is_template => Err(error(&["metadata", "name"], UNRENDERED)),
            _ => match misspelling(identity) {
                Some(Misspelling { key, .. }) if node.text_at(&[key]).is_some_and(|text| text.contains("{{")) => {
                    Err(error(&[key], UNRENDERED))
                }
                Some(Misspelling { key, problem }) => Err(error(&[key], &problem)),
                None => Ok(true),
            },
        }
    }
}
