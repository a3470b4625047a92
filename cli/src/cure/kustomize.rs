//! Repairs as kustomize patches, for manifests that are someone else's.

use std::collections::HashSet;

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::Value;

use super::patch::Patch;
use crate::model::{File, Judged, Manifest};
use crate::read::Overlay;
use crate::text::Source;
use crate::text::yaml::{self, Growth, rewrite};

const KEY: &str = "patches";
/// As a document of its own, it replaces nothing in a kustomization that it is appended to.
const COMPONENT: &str = "
---
# Save this as the kustomization.yaml of a new folder, and list that folder in the `components` of yours.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
";

/// The patches for a kustomization that we have not seen.
pub fn component(objects: &[Judged<'_>]) -> String {
    format!("{COMPONENT}{}", entry(&Patch::all(objects).iter().map(Patch::to_value).collect()))
}

fn entry(patches: &Value) -> String {
    yaml::print::block_entry(KEY, patches, "\n") + "\n"
}

/// A kustomization with our patches after its own.
pub struct Patched {
    pub source: Source,
    pub added: usize,
    pub keeps_layout: bool,
    all: Value,
}

impl Patched {
    /// Fails unless the result builds, `is_repaired` holds for what it builds, and no other object has changed.
    pub fn proven(
        overlay: &Overlay,
        objects: &[Judged<'_>],
        is_repaired: impl Fn(File) -> Result<bool>,
    ) -> Result<Self> {
        let prove = |patches: &[Patch]| {
            let patched = Self::new(overlay.source(), patches)?;
            let built = overlay.built_with(&patched.source)?;
            if let Some(other) = changed_in_passing(&overlay.file, &built, objects) {
                bail!("a patch also reaches {}, since kustomize matches it too", other.identity.describe());
            }
            let problem = "a later step, such as patchesJson6902, a replacement or a transformer, undoes them";
            ensure!(is_repaired(built)?, problem);
            Ok(patched)
        };
        let mut patches = Patch::all(objects);
        if patches.is_empty() {
            return Self::new(overlay.source(), &patches);
        }
        let proof = prove(&patches).or_else(|error| {
            patches.iter_mut().for_each(|patch| patch.spare_renamed_copies(&overlay.file));
            prove(&patches).map_err(|_| error)
        });
        let name = &overlay.name;
        proof.map_err(|cause| anyhow!("patches in {name} would not repair it, so none was written: {cause:#}"))
    }

    /// For objects that were read as files, since the user named those.
    pub fn unproven(kustomization: &Source, objects: &[Judged<'_>]) -> Result<Self> {
        Self::new(kustomization, &Patch::all(objects))
    }

    fn new(source: &Source, patches: &[Patch]) -> Result<Self> {
        let piece = match &yaml::split(source)?[..] {
            [piece] => piece.clone(),
            pieces => {
                let second = pieces.get(1).map_or(0, |second| second.span.start);
                bail!(source.error(second, "a kustomization is one document, and kustomize ignores this second one"))
            }
        };
        let root = piece.parse(source, &Growth::allowed_for(source))?;
        let mut lists = root.own_entries().iter().filter(|entry| entry.key.as_deref() == Some(KEY));
        if let Some(second) = lists.nth(1).filter(|_| !patches.is_empty()) {
            let problem = "this is a second `patches:`, so kustomize ignores the first; leave one list";
            bail!(source.error(second.key_span.start, problem));
        }
        let mut kustomization = root.to_value();
        let own = kustomization[KEY].as_array().into_iter().flatten().cloned();
        kustomization[KEY] = own.chain(patches.iter().map(Patch::to_value)).collect();
        let rewritten = rewrite(source, &piece, &root, &kustomization)?;
        let (added, keeps_layout) = (patches.len(), rewritten.keeps_layout);
        let source = source.replacing([(piece.span, rewritten.text)]);
        Ok(Self { source, added, keeps_layout, all: kustomization[KEY].take() })
    }

    /// The whole `patches` key. kustomize reads only the last, so one without the user's own would replace them.
    pub fn entry(&self) -> String {
        match self.added {
            0 => format!("\n# {} needs no new patch.\n", self.source.name),
            _ => format!(
                "\n# All the patches of {}: its own, and then the repairs.\n{}",
                self.source.name,
                entry(&self.all)
            ),
        }
    }
}

/// The first resource that has changed although it needed no repair.
fn changed_in_passing<'f>(before: &'f File, after: &File, objects: &[Judged<'_>]) -> Option<&'f Manifest> {
    let to_repair = objects.iter().filter(|object| !object.repairs.is_empty());
    let documents = HashSet::<_>::from_iter(to_repair.map(|object| object.manifest.document.piece.span.start));
    let built = HashSet::<_>::from_iter(after.manifests.iter().map(|manifest| &manifest.json));
    let mut others =
        before.manifests.iter().filter(|manifest| !documents.contains(&manifest.document.piece.span.start));
    others.find(|manifest| !built.contains(&manifest.json))
}
