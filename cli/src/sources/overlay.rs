//! A kustomization that is installed, built by the user's `kustomize` or `kubectl`.

use std::path::PathBuf;

use anyhow::{Error, Result, anyhow};

use super::kustomization::Kustomization;
use crate::input::{File, Identity};
use crate::source::{Source, shown_path};
use crate::tools::Process;

pub struct Builder {
    program: PathBuf,
    verb: &'static str,
}

impl Builder {
    pub fn find() -> Option<Self> {
        let known = [("kustomize", "build"), ("kubectl", "kustomize"), ("oc", "kustomize")];
        known.into_iter().find_map(|(name, verb)| Some(Self { program: which::which(name).ok()?, verb }))
    }

    pub fn build(&self, kustomization: Kustomization) -> Result<Overlay> {
        let name = shown_path(&kustomization.folder);
        // A relative path could pass for a flag or an address.
        let folder = std::path::absolute(&kustomization.folder)?;
        let text = Process::new(&self.program, [self.verb.as_ref(), folder.as_os_str()])
            .output()
            .map_err(|cause| anyhow!("kustomize cannot build {name}: {cause:#}{}", next_step(&cause)))?;
        let mut file = File::parse(Source::new(&format!("{name} (built)"), text))?;
        file.manifests.iter_mut().for_each(|manifest| as_patches_see_it(manifest.resource_mut(), &kustomization));
        Ok(Overlay { name, kustomization, file })
    }
}

fn next_step(cause: &Error) -> &'static str {
    if cause.to_string().contains("is not in or below") {
        "\n  If your installer allows files outside the folder, as Flux does, pipe \
         `kustomize build --load-restrictor LoadRestrictionsNone` into `clusterfit check -`."
    } else {
        ""
    }
}

pub struct Overlay {
    pub name: String,
    pub kustomization: Kustomization,
    pub file: File,
}

/// A kustomization applies its patches before its own prefix, suffix and namespace.
fn as_patches_see_it(resource: &mut Identity, kustomization: &Kustomization) {
    let field = |key| kustomization.root.text_at(&[key]).unwrap_or_default();
    let name =
        resource.name.strip_prefix(&field("namePrefix")).and_then(|name| name.strip_suffix(&field("nameSuffix")));
    resource.name = name.unwrap_or(&resource.name).to_owned();
    resource.namespace.take_if(|_| !field("namespace").is_empty());
}
