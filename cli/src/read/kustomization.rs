//! What a kustomization says about the files and folders that it is made of.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use clusterfit_policy::text::Shown;

use crate::text::yaml::{self, Data, Node};
use crate::text::{Drafts, Repository, Source, real_path, shortened, shown_path};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The keys that list files, folders and addresses to load.
const LISTS: [&str; 8] =
    ["resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators"];
const PLUGINS: [&str; 3] = ["generators", "transformers", "validators"];
const MAX_NESTING: usize = 64;

pub struct Kustomization {
    pub folder: PathBuf,
    pub real_folder: PathBuf,
    pub source: Arc<Source>,
    pub root: Node,
    pub is_component: bool,
    /// Every file that it names, and its own.
    pub files: Vec<PathBuf>,
    /// The bases and components. One that is included twice is here only where it is met first.
    included: Vec<Kustomization>,
    /// A base or component that is outside the repository, and so has not been read.
    outside: Option<String>,
}

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

pub fn is_named_as_one(file: &Path) -> bool {
    FILE_NAMES.iter().any(|name| file.ends_with(name))
}

/// The folder of the kustomization that is named by its file or by its folder.
pub fn folder_of(path: &Path) -> Result<PathBuf> {
    let folder = path.parent().filter(|_| is_named_as_one(path)).unwrap_or(path);
    ensure!(file_in(folder).is_some(), "there is no kustomization in {}", shown_path(path));
    Ok(if folder.as_os_str().is_empty() { ".".into() } else { folder.to_owned() })
}

impl Kustomization {
    /// None if the file holds something else, such as Flux's resource of the same name.
    pub fn read(file: &Path, drafts: &Drafts) -> Result<Option<Self>> {
        // Bases usually lie beside an overlay, so its own folder is no bound.
        Self::read_once(file, drafts, Repository::project_around(file).as_ref(), &mut HashSet::new(), 0)
    }

    fn read_once(
        file: &Path,
        drafts: &Drafts,
        bounds: Option<&Repository>,
        seen: &mut HashSet<PathBuf>,
        nesting: usize,
    ) -> Result<Option<Self>> {
        let folder = file.parent().unwrap_or(Path::new(".")).to_owned();
        let real_folder = real_path(&folder);
        if !seen.insert(real_folder.clone()) {
            return Ok(None);
        }
        let source = Arc::new(drafts.read(file)?);
        if nesting > MAX_NESTING {
            return Err(
                source.error(0, format!("kustomizations are nested deeper than the limit of {MAX_NESTING} levels"))
            );
        }
        let root = yaml::first_map(&source)?;
        let Some(root) = root.filter(|root| root.get("spec").is_none()) else { return Ok(None) };
        let mut kustomization = Self {
            is_component: root.text_at(&["kind"]).is_some_and(|kind| kind == "Component"),
            files: vec![file.to_owned()],
            included: Vec::new(),
            outside: None,
            folder,
            real_folder,
            source,
            root,
        };
        // A generator names its files as `key=path`.
        let named = texts(&kustomization.root).into_iter().flat_map(|text| text.rsplit('=').next());
        let files = Vec::from_iter(named.map(|name| kustomization.path_of(name)).filter(|path| path.is_file()));
        kustomization.files.extend(files);
        for name in Vec::from_iter(kustomization.listed(&LISTS)) {
            match file_in(&kustomization.path_of(&name)) {
                Some(file) if bounds.is_none_or(|repository| repository.holds(&file)) => {
                    kustomization.included.extend(Self::read_once(&file, drafts, bounds, seen, nesting + 1)?);
                }
                Some(_) => kustomization.outside = Some(name),
                None => {}
            }
        }
        Ok(Some(kustomization))
    }

    pub fn file(&self) -> &Path {
        &self.files[0]
    }

    /// The real paths of its files that are no objects of their own, such as patches.
    pub fn fragments(&self) -> Vec<PathBuf> {
        let resources =
            HashSet::<_>::from_iter(self.listed(&["resources"]).map(|name| real_path(&self.path_of(&name))));
        self.files.iter().map(|file| real_path(file)).filter(|file| !resources.contains(file)).collect()
    }

    /// The most folders that one of its paths may lead up.
    pub fn levels_up(&self) -> usize {
        texts(&self.root).into_iter().map(|text| text.matches("..").count()).max().unwrap_or_default()
    }

    pub fn items(&self, key: &str) -> &[Node] {
        self.root.get(key).map_or(&[], Node::items)
    }

    pub fn listed<'k>(&'k self, keys: &'k [&str]) -> impl Iterator<Item = String> + 'k {
        keys.iter().flat_map(|key| self.items(key)).filter_map(Node::text)
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        shortened(self.folder.join(name))
    }

    /// This kustomization and all that it includes. Of two, the earlier has the last word.
    pub fn layers(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.included.iter().rev().flat_map(Self::layers)).collect()
    }

    /// What building it would take from elsewhere that cannot be had, if anything, as a clause.
    pub fn beyond_reach(&self) -> Option<String> {
        self.layers().into_iter().find_map(|layer| {
            let remote = Vec::from_iter(layer.remote_resources());
            let download = layer.loaded().find(|name| layer.is_remote(name) && !remote.contains(name));
            let is_legacy = !layer.items("helmChartInflationGenerator").is_empty();
            let outside = layer.outside.as_ref().map(|name| format!("{} is outside the repository", Shown(name)));
            let download = download.or(is_legacy.then(|| "a Helm chart".into()));
            let is_plain =
                |it: &&Self| it.root.entries().iter().all(|(key, _)| ["apiVersion", "kind", "resources"].contains(key));
            let is_opaque = !layer.plugin_layers().iter().all(is_plain);
            let opaque = is_opaque.then(|| "it builds its own transformers, which may then load anything".into());
            outside.or(download.map(|name| format!("that would download {}", Shown(&name)))).or(opaque)
        })
    }

    pub fn remote_resources(&self) -> impl Iterator<Item = String> {
        self.listed(&["resources", "bases"]).filter(|name| self.is_remote(name))
    }

    fn is_remote(&self, name: &str) -> bool {
        is_address(name) && !self.path_of(name).exists()
    }

    /// The first file that it or a base loads from outside both its own folder and the repository.
    pub fn file_outside(&self) -> Option<String> {
        let repository = Repository::around(&self.folder);
        self.layers().into_iter().find_map(|layer| {
            let is_inside = |path: &Path| {
                repository.would_hold(path)
                    || file_in(path).is_some()
                    || real_path(path).starts_with(&layer.real_folder)
            };
            let name = layer.loaded().find(|name| !name.contains('\n') && !is_inside(&layer.folder.join(name)))?;
            Some(Shown(&name).to_string())
        })
    }

    /// The kustomizations that it takes the configurations of plugins from.
    fn plugin_layers(&self) -> Vec<&Self> {
        let folders = Vec::from_iter(self.listed(&PLUGINS).map(|name| real_path(&self.path_of(&name))));
        self.included.iter().filter(|it| folders.contains(&it.real_folder)).flat_map(Self::layers).collect()
    }

    /// The names of the files that its generators and transformers load.
    fn loaded_by_plugins(&self) -> Vec<String> {
        let own = self.listed(&PLUGINS).map(|name| Source::read(&self.path_of(&name)).unwrap_or(Source::new("", name)));
        let files = self.plugin_layers().into_iter().flat_map(|layer| &layer.files);
        let sources = own.chain(files.filter_map(|file| Source::read(file).ok()));
        let names =
            |it: &Node| [it].into_iter().chain(it.get("replacements")).flat_map(file_fields).collect::<Vec<_>>();
        let documents = Vec::from_iter(sources.flat_map(|source| yaml::parse(&source).unwrap_or_default()));
        documents
            .iter()
            .flat_map(|root| [root].into_iter().chain(root.get("items").map_or(&[][..], Node::items)))
            .flat_map(names)
            .collect()
    }

    /// The names of the files, folders and addresses that kustomize loads for it.
    fn loaded(&self) -> impl Iterator<Item = String> {
        let is_loaded = |(key, _): &(&str, _)| {
            key.starts_with("patches") || key.ends_with("Generator") || ["replacements", "openapi"].contains(key)
        };
        let others = self.root.entries().into_iter().filter(is_loaded).flat_map(|(_, entry)| file_fields(&entry.value));
        self.listed(&LISTS).chain(others).chain(self.loaded_by_plugins())
    }
}

/// The names of files in a list of patches or generators, without the literal values beside them.
fn file_fields(list: &Node) -> Vec<String> {
    let entries = || list.items().iter().chain([list]);
    let fields = entries().flat_map(|entry| {
        ["path", "paths", "files", "envs", "env", "targetFilePath"].into_iter().filter_map(|key| entry.get(key))
    });
    let names =
        fields.flat_map(texts).flat_map(|text| text.split_once('=').map(|(_, name)| name).into_iter().chain([text]));
    names.map(str::to_owned).chain(entries().filter_map(Node::text)).collect()
}

/// Such as `https://example.com/a.yaml`, `git@example.com:a/b` or `github.com/a/b`.
fn is_address(name: &str) -> bool {
    let lower = name.to_lowercase();
    let names_user = name.split('/').next().is_some_and(|first| first.contains('@'));
    !name.contains('\n')
        && (lower.contains("://") || lower.starts_with("git::") || lower.starts_with("github.com") || names_user)
}

fn texts(node: &Node) -> Vec<&str> {
    match &node.resolved().data {
        Data::Text(text) => vec![text],
        Data::List(_, items) => items.iter().flat_map(texts).collect(),
        _ => node.entries().into_iter().flat_map(|(_, entry)| texts(&entry.value)).collect(),
    }
}
