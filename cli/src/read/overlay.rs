//! A kustomization that is installed, built by the user's `kustomize` or `kubectl`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, bail};
use serde_json::{Value, json};

use super::kustomization::Kustomization;
use super::mirror::Mirror;
use super::variables::Variables;
use crate::model::{File, Identity, Role};
use crate::text::yaml::{self, Spot};
use crate::text::{Drafts, Source, shown_path};
use crate::tools::git::only_over_the_network;
use crate::tools::{PrivateFolder, Process};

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

    fn run(&self, folder: &Path, flags: &[&str]) -> Result<String> {
        // A relative path could pass for a flag or an address.
        let folder = std::path::absolute(folder)?;
        let arguments = [self.verb.as_ref(), folder.as_os_str()].into_iter().chain(flags.iter().map(OsStr::new));
        only_over_the_network(Process::new(&self.program, arguments)).output()
    }

    /// What a remote base or file comes to.
    pub fn download(&self, address: &str) -> Result<String> {
        let folder = PrivateFolder::new()?;
        std::fs::write(folder.path().join("kustomization.yaml"), json!({ "resources": [address] }).to_string())?;
        self.run(folder.path(), &[])
    }
}

/// Objects that kustomize would have to download or render, and gets as a file.
#[derive(Clone)]
pub struct Import {
    /// The real folder of the kustomization that asks for them.
    pub layer: PathBuf,
    /// The item of its `resources` that they stand for. None for a chart.
    pub address: Option<String>,
    pub text: Arc<str>,
}

/// All that decides what is built.
#[derive(Clone)]
pub struct Recipe {
    pub builder: Builder,
    /// With what an installer adds to it.
    pub kustomization: Arc<Kustomization>,
    /// Its file as the user keeps it. An installer makes one up for a folder that has none.
    pub written: Option<Arc<Source>>,
    /// The installer's own list of patches.
    pub outer_patches: Option<Spot>,
    pub variables: Option<Arc<Variables>>,
    pub imports: Vec<Import>,
    pub drafts: Drafts,
}

impl Recipe {
    pub fn new(builder: Builder, kustomization: Kustomization, drafts: Drafts) -> Self {
        let (outer_patches, variables, imports) = Default::default();
        let written = Some(kustomization.source.clone());
        Self { builder, kustomization: kustomization.into(), written, outer_patches, variables, imports, drafts }
    }

    pub fn build(&self) -> Result<File> {
        let name = shown_path(&self.kustomization.folder);
        let text =
            self.run().map_err(|cause| anyhow!("kustomize cannot build {name}: {cause:#}{}", next_step(&cause)))?;
        let source = Source::new(&format!("{name} (built)"), text);
        let mut file = match &self.variables {
            Some(variables) => variables.apply(&source)?,
            None => File::parse(source)?,
        };
        file.manifests.iter_mut().for_each(|manifest| as_patches_see_it(manifest.resource_mut(), &self.kustomization));
        Ok(File { role: Role::Rendered(self.kustomization.folder.clone()), ..file })
    }

    fn run(&self) -> Result<String> {
        let (top, layers) = (&self.kustomization, self.kustomization.layers());
        let drafts =
            self.with_imports().only(layers.iter().flat_map(|layer| &layer.files).chain(&self.imported_files()));
        if drafts.iter().next().is_none() {
            return self.builder.run(&top.folder, &[]);
        }
        // The links lead out of the mirror, so kustomize cannot keep the build within the repository, and we have to.
        if let Some(outside) = top.file_outside() {
            bail!("{outside} is outside the repository");
        }
        let folders = Vec::from_iter(layers.iter().map(|layer| (layer.real_folder.as_path(), layer.levels_up())));
        let mirror = Mirror::new(&folders, &drafts)?;
        self.builder.run(&mirror.path_of(&top.real_folder), &["--load-restrictor", "LoadRestrictionsNone"])
    }

    fn imported_files(&self) -> Vec<PathBuf> {
        self.imports.iter().enumerate().map(|(position, it)| it.layer.join(import_name(position))).collect()
    }

    fn with_imports(&self) -> Drafts {
        let mut drafts = self.drafts.clone();
        for (import, file) in self.imports.iter().zip(self.imported_files()) {
            drafts.put(&file, Source::new("", import.text.to_string()));
        }
        for layer in self.kustomization.layers() {
            let own = self.imports.iter().enumerate().filter(|(_, import)| import.layer == layer.real_folder);
            let own = Vec::from_iter(own);
            let (false, Ok(Value::Object(mut fields))) = (own.is_empty(), document_in(&self.drafts, layer)) else {
                continue;
            };
            fields.retain(|key, _| !["helmCharts", "helmGlobals", "bases"].contains(&key.as_str()));
            let is_local = |name: &String| own.iter().all(|(_, import)| import.address.as_ref() != Some(name));
            let local = layer.listed(&["resources", "bases"]).filter(is_local);
            let imported = own.iter().map(|(position, _)| import_name(*position));
            fields.insert("resources".into(), local.chain(imported).collect());
            drafts.put(layer.file(), Source::new("", Value::Object(fields).to_string()));
        }
        drafts
    }
}

fn document_in(drafts: &Drafts, layer: &Kustomization) -> Result<Value> {
    Ok(yaml::first_map(&drafts.read(layer.file())?)?.map(|root| root.to_value()).unwrap_or_default())
}

fn import_name(position: usize) -> String {
    format!("clusterfit-import-{position}.yaml")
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
    pub(crate) recipe: Recipe,
    pub file: File,
}

impl Overlay {
    pub fn with_file(&self, file: File) -> Self {
        Self { file, ..self.clone() }
    }

    pub fn kustomization(&self) -> &Arc<Kustomization> {
        &self.recipe.kustomization
    }

    /// Its `kustomization.yaml`.
    pub fn source(&self) -> &Source {
        &self.kustomization().source
    }

    /// What it would come to with this text as its kustomization, which must name no file that the old one did not.
    pub(crate) fn built_with(&self, changed: &Source) -> Result<File> {
        let mut recipe = self.recipe.clone();
        recipe.drafts.put(self.kustomization().file(), changed.clone());
        recipe.build()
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
