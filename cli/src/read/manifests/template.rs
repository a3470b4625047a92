//! The objects of an OpenShift Template.

use anyhow::Result;
use clusterfit_policy::json::{Path, Step};
use clusterfit_policy::text::Shown;
use serde_json::{Map, Value};

use super::misspelt::misspelling;
use super::olm;
use super::parameters::{Parameters, Unfilled};
use crate::model::{Identity, Manifest, Remark};
use crate::text::tree::{last_name, names};
use crate::text::yaml::{Growth, Node};

/// Any value at or below one of these keys can change a verdict.
const DECIDING_KEYS: &str = "securityContext containerSecurityContext podSecurityContext hostNetwork hostPID hostIPC \
                             hostUsers hostPort ownerReferences openshift.io/required-scc";
/// A parameter that stands for all of one of these, or for one of its items, may bring any of those keys.
const HOLDING_KEYS: &str = "spec template jobTemplate containers initContainers volumes ports";

pub(crate) fn is_template(identity: &Identity) -> bool {
    identity.kind == "Template" && matches!(identity.group(), "template.openshift.io" | "")
}

pub(crate) fn objects(template: &Manifest, node: &Node, growth: &Growth) -> Result<Vec<Manifest>> {
    let parameters = Parameters::of(node, growth);
    let mut objects = Vec::new();
    for (path, written) in listed(node, Path::of(&["objects"])) {
        let error = |problem: String| template.source().error(written.span.start, problem);
        let mut object = written.to_value();
        // `oc process` drops a namespace that does not come from a parameter.
        let is_fixed = |namespace: &&mut Value| !namespace.as_str().is_some_and(|name| name.contains("${"));
        object.pointer_mut("/metadata/namespace").filter(is_fixed).map(Value::take);
        if let Some(labels) = node.get("labels").map(Node::to_value) {
            growth.spend(Growth::size_of(&labels), "the Template's labels").map_err(error)?;
            add_labels(&mut object, labels);
        }
        let unfilled = parameters.fill(&mut object).map_err(error)?;
        unfilled.iter().for_each(|unfilled| leave_open(&mut object, unfilled));
        let mut manifest = template.derive(&path, written, &object);
        manifest.remarks = unfilled.iter().filter(|unfilled| can_change_verdict(unfilled)).map(remark).collect();
        if !unfilled.iter().any(is_in_type) {
            if manifest.identity.kind.is_empty() {
                return Err(error("this object has no kind".into()));
            }
            misspelling(&manifest.identity).map_or(Ok(()), |found| Err(error(found.problem)))?;
        }
        objects.extend(olm::objects(&manifest, written, growth)?);
        objects.push(manifest);
    }
    Ok(objects)
}

/// The objects of the list at this path, with those of the lists among them.
fn listed(template: &Node, path: Path) -> Vec<(Path, &Node)> {
    let items = template.at(&path).map_or(&[][..], Node::items).iter().enumerate().filter(|(_, item)| item.is_map());
    let opened = items.flat_map(|(index, item)| match item.get("items") {
        Some(_) => listed(template, path.clone().index(index).key("items")),
        None => vec![(path.clone().index(index), item)],
    });
    opened.collect()
}

/// Makes the object valid without the value, and moves nothing else in it.
fn leave_open(object: &mut Value, Unfilled { path, is_json, .. }: &Unfilled) {
    let is_item = *is_json && matches!(path.steps().last(), Some(Step::Index(_)));
    let (path, blank) = match last_name(path) {
        // Whoever processes the Template gives such a parameter the namespace that it goes into.
        "namespace" => (path.clone(), Value::Null),
        key if is_item && is_one_of(key, HOLDING_KEYS) => (path.clone(), Map::new().into()),
        _ if is_item => (path.ancestor(1), Value::Null),
        _ => return,
    };
    if let Some(place) = object.pointer_mut(&path.pointer()) {
        *place = blank;
    }
}

fn add_labels(object: &mut Value, labels: Value) {
    let (Value::Object(metadata), Value::Object(labels)) = (&mut object["metadata"], labels) else { return };
    match metadata.entry("labels").or_insert(Value::Null) {
        Value::Object(own) => own.extend(labels),
        other => *other = labels.into(),
    }
}

fn is_one_of(key: &str, words: &str) -> bool {
    words.split_whitespace().any(|word| word == key)
}

fn is_in_type(Unfilled { path, .. }: &Unfilled) -> bool {
    path.steps().len() == 1 && is_one_of(last_name(path), "kind apiVersion")
}

/// Passwords and names are left open all the time, and decide nothing.
fn can_change_verdict(unfilled @ Unfilled { path, is_json, .. }: &Unfilled) -> bool {
    names(path).any(|key| is_one_of(key, DECIDING_KEYS))
        || (*is_json && is_one_of(last_name(path), HOLDING_KEYS))
        || is_in_type(unfilled)
}

fn remark(Unfilled { name, path, .. }: &Unfilled) -> Remark {
    let message = format!(
        "comes from the parameter {}, which has no value yet, so the cluster may still refuse it. \
         To judge it, pipe `oc process --local -f FILE -p NAME=VALUE` into clusterfit",
        Shown(name)
    );
    Remark { path: path.clone(), message }
}
