//! A kustomization that is installed, built by the user's `kustomize` or `kubectl`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, Result, anyhow};

use super::kustomization::Kustomization;
use super::mirror::Mirror;
use crate::model::{File, Identity, Role};
use crate::text::{Source, shown_path};
use crate::tools::Process;

#[derive(Clone)]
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
        let file = self.run(&kustomization, &kustomization.folder, &[])?;
        Ok(Overlay {
            name: shown_path(&kustomization.folder),
            kustomization: kustomization.into(),
            file,
            builder: self.clone(),
        })
    }

    fn run(&self, kustomization: &Kustomization, folder: &Path, flags: &[&str]) -> Result<File> {
        let name = shown_path(&kustomization.folder);
        // A relative path could pass for a flag or an address.
        let folder = std::path::absolute(folder)?;
        let arguments = [self.verb.as_ref(), folder.as_os_str()].into_iter().chain(flags.iter().map(OsStr::new));
        let text = Process::new(&self.program, arguments)
            .output()
            .map_err(|cause| anyhow!("kustomize cannot build {name}: {cause:#}{}", next_step(&cause)))?;
        let mut file = File::parse(Source::new(&format!("{name} (built)"), text))?;
        file.manifests.iter_mut().for_each(|manifest| as_patches_see_it(manifest.resource_mut(), kustomization));
        Ok(File { role: Role::Rendered(kustomization.folder.clone()), ..file })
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

#[derive(Clone)]
pub struct Overlay {
    pub name: String,
    pub(crate) kustomization: Arc<Kustomization>,
    pub file: File,
    builder: Builder,
}

impl Overlay {
    pub fn with_file(&self, file: File) -> Self {
        Self { file, ..self.clone() }
    }

    /// Its `kustomization.yaml`.
    pub fn source(&self) -> &Source {
        &self.kustomization.source
    }

    /// What it would come to with this text as its kustomization, which must name no file that the old one did not.
    pub(crate) fn built_with(&self, changed: &Source) -> Result<File> {
        let own = &self.kustomization;
        let file = own.real_folder.join(own.file().file_name().unwrap_or_default());
        let mirror = Mirror::new(&file, &changed.bytes(), own.levels_up())?;
        // The links lead out of the mirror, but only to files that have passed kustomize's restriction already.
        self.builder.run(own, &mirror.folder, &["--load-restrictor", "LoadRestrictionsNone"])
    }
}

/// A kustomization applies its patches before its own prefix, suffix and namespace.
fn as_patches_see_it(resource: &mut Identity, kustomization: &Kustomization) {
    let field = |key| kustomization.root.text_at(&[key]).unwrap_or_default();
    let name =
        resource.name.strip_prefix(&field("namePrefix")).and_then(|name| name.strip_suffix(&field("nameSuffix")));
    resource.name = name.unwrap_or(&resource.name).to_owned();
    resource.namespace.take_if(|_| !field("namespace").is_empty());
}
