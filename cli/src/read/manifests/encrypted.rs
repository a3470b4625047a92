//! Files that SOPS has encrypted. It hides values and leaves keys, and its signature covers what it leaves too.

use crate::model::Identity;
use crate::text::yaml::{Data, Node};

pub(crate) const PROBLEM: &str =
    "SOPS has encrypted what its verdict depends on. To judge it, pipe `sops -d` into `clusterfit check -`";
const CIPHERTEXT: &str = "ENC[";
/// What is below these keys decides no verdict.
const PAYLOAD: [&str; 7] = ["sops", "data", "stringData", "binaryData", "env", "args", "command"];

/// What the encryption hides.
pub(crate) enum Hidden {
    /// Nothing that a verdict depends on.
    Nothing,
    /// Even the kind, of an object with no place for pods, such as a Secret.
    Data,
    Pods,
}

impl Hidden {
    pub fn by_sops(root: &Node) -> Self {
        if !has_signature(root) || !hides_more_than_payload(root) {
            return Self::Nothing;
        }
        let hides_kind = ["apiVersion", "kind"].iter().any(|key| root.get(key).is_some_and(hides_more_than_payload));
        let may_bring_pods = ["spec", "items", "objects"].iter().any(|key| root.get(key).is_some());
        match hides_kind {
            true if may_bring_pods => Self::Pods,
            true => Self::Data,
            false if may_bring_pods && shapes_pods(root) => Self::Pods,
            false => Self::Nothing,
        }
    }
}

/// As much of it as can be read.
pub(crate) fn identity(root: &Node) -> Identity {
    let identity = Identity::from_fields(|keys| root.text_at(keys).filter(|text| !text.starts_with(CIPHERTEXT)));
    let or = |text: String, stand_in: &str| if text.is_empty() { stand_in.to_owned() } else { text };
    Identity { kind: or(identity.kind, "Object"), name: or(identity.name, "encrypted"), ..identity }
}

pub(crate) fn has_signature(root: &Node) -> bool {
    root.get("sops").is_some_and(|metadata| metadata.get("mac").is_some())
}

fn hides_more_than_payload(node: &Node) -> bool {
    let mut fields = node.entries().into_iter().filter(|(key, _)| !PAYLOAD.contains(key));
    matches!(&node.resolved().data, Data::Text(text) if text.starts_with(CIPHERTEXT))
        || node.items().iter().any(hides_more_than_payload)
        || fields.any(|(_, entry)| hides_more_than_payload(&entry.value))
}

fn shapes_pods(node: &Node) -> bool {
    let is_sign = |key: &str| key == "containers" || key.ends_with("ecurityContext");
    node.items().iter().any(shapes_pods)
        || node.entries().into_iter().any(|(key, entry)| is_sign(key) || shapes_pods(&entry.value))
}
