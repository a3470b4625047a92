//! What a kustomization says about the files and folders that it is made of.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::source::Source;
use crate::yaml::{self, Data, Node};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The keys that list files, folders and addresses to load.
const LISTS: [&str; 8] =
    ["resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators"];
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
}

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Kustomization {
    /// None if the file holds something else, such as Flux's resource of the same name.
    pub fn read(file: &Path) -> Result<Option<Self>> {
        Self::read_once(file, &mut HashSet::new(), 0)
    }

    fn read_once(file: &Path, seen: &mut HashSet<PathBuf>, nesting: usize) -> Result<Option<Self>> {
        let folder = file.parent().unwrap_or(Path::new(".")).to_owned();
        let real_folder = real_path(&folder);
        if !seen.insert(real_folder.clone()) {
            return Ok(None);
        }
        let source = Arc::new(Source::read(file)?);
        if nesting > MAX_NESTING {
            return Err(
                source.error(0, format!("kustomizations are nested deeper than the limit of {MAX_NESTING} levels"))
            );
        }
        let root = yaml::parse(&source)?.into_iter().find(Node::is_map);
        let Some(root) = root.filter(|root| root.get("spec").is_none()) else { return Ok(None) };
        let mut kustomization = Self {
            is_component: root.text_at(&["kind"]).is_some_and(|kind| kind == "Component"),
            files: vec![file.to_owned()],
            included: Vec::new(),
            folder,
            real_folder,
            source,
            root,
        };
        // A generator names its files as `key=path`.
        let named = texts(&kustomization.root).into_iter().flat_map(|text| text.rsplit('=').next());
        let files = Vec::from_iter(named.map(|name| kustomization.path_of(name)).filter(|path| path.is_file()));
        kustomization.files.extend(files);
        for file in
            Vec::from_iter(kustomization.listed(&LISTS).filter_map(|name| file_in(&kustomization.path_of(&name))))
        {
            kustomization.included.extend(Self::read_once(&file, seen, nesting + 1)?);
        }
        Ok(Some(kustomization))
    }

    pub fn items(&self, key: &str) -> &[Node] {
        self.root.get(key).map_or(&[], Node::items)
    }

    pub fn listed<'k>(&'k self, keys: &'k [&str]) -> impl Iterator<Item = String> + 'k {
        keys.iter().flat_map(|key| self.items(key)).filter_map(Node::text)
    }

    /// Without `..` where that leads to the same file, so that reports name it as the repository does.
    pub fn path_of(&self, name: &str) -> PathBuf {
        let (written, mut short) = (self.folder.join(name), PathBuf::new());
        for part in written.components() {
            if part == Component::ParentDir && short.file_name().is_some() {
                short.pop();
            } else {
                short.push(part);
            }
        }
        if real_path(&short) == real_path(&written) { short } else { written }
    }

    /// This kustomization and all that it includes. Of two, the earlier has the last word.
    pub fn layers(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.included.iter().rev().flat_map(Self::layers)).collect()
    }

    /// What building it would download, if anything.
    pub fn download(&self) -> Option<String> {
        self.layers().into_iter().find_map(|layer| {
            let is_chart = ["helmCharts", "helmChartInflationGenerator"].iter().any(|key| !layer.items(key).is_empty());
            let is_loaded = |(key, _): &(&str, _)| {
                key.starts_with("patches") || key.ends_with("Generator") || ["replacements", "openapi"].contains(key)
            };
            let others =
                layer.root.entries().into_iter().filter(is_loaded).flat_map(|(_, entry)| file_fields(&entry.value));
            let mut names = layer.listed(&LISTS).chain(others);
            names
                .find(|name| is_address(name) && !layer.path_of(name).exists())
                .or(is_chart.then(|| "a Helm chart".into()))
        })
    }
}

/// The names of files in a list of patches or generators, without the literal values beside them.
fn file_fields(list: &Node) -> Vec<String> {
    let entries = || list.items().iter().chain([list]);
    let fields =
        entries().flat_map(|entry| ["path", "files", "envs", "env"].into_iter().filter_map(|key| entry.get(key)));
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
