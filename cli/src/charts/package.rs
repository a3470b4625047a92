//! The files of a chart and of its subcharts, from a folder or from an archive.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clusterfit_policy::json::Path;
use flate2::read::GzDecoder;
use walkdir::WalkDir;

use super::place::Place;
use crate::source::{Source, shown_path};
use crate::yaml::{self, Node};

const CHART_FILE: &str = "Chart.yaml";
/// Where charts of `apiVersion: v1` list their dependencies.
const REQUIREMENTS_FILE: &str = "requirements.yaml";
const VALUES_FILE: &str = "values.yaml";
const SCHEMA_FILE: &str = "values.schema.json";
/// Helm has the same limit.
const MAX_UNPACKED_BYTES: u64 = 100 << 20;
const MAX_NESTING: usize = 16;

pub fn is_archive(path: &FilePath) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    (name.ends_with(".tgz") || name.ends_with(".tar.gz")) && !path.is_dir()
}

pub fn is_in_registry(path: &FilePath) -> bool {
    path.to_string_lossy().starts_with("oci://")
}

#[derive(Clone, Copy, PartialEq)]
pub enum ChartFolder {
    Application,
    /// It only lends templates to other charts.
    Library,
}

impl ChartFolder {
    /// None unless the folder has a `Chart.yaml` and something to render.
    pub fn of(folder: &FilePath) -> Option<Self> {
        let file = Some(folder.join(CHART_FILE)).filter(|file| file.is_file())?;
        let metadata = Source::read(&file).ok().and_then(|source| first_document(&source));
        let field = |key| metadata.as_ref()?.get(key);
        let has_parts =
            ["templates", "charts", "crds", REQUIREMENTS_FILE].iter().any(|part| folder.join(part).exists());
        let is_library = field("type").and_then(Node::text).is_some_and(|kind| kind == "library");
        (has_parts || field("dependencies").is_some()).then_some(if is_library {
            Self::Library
        } else {
            Self::Application
        })
    }
}

fn first_document(source: &Source) -> Option<Node> {
    yaml::parse(source).ok()?.into_iter().next()
}

/// By their path in the chart.
type Files = BTreeMap<String, Vec<u8>>;

pub struct Package {
    pub name: String,
    pub is_library: bool,
    pub metadata: Arc<Source>,
    pub values: Option<Arc<Source>>,
    /// By their path in the chart, such as `templates/web.yaml`.
    pub templates: BTreeMap<String, Arc<Source>>,
    /// Each under the key of its values: its alias, or else its name.
    pub subcharts: Vec<(String, Arc<Package>)>,
    /// For a packed subchart, whose own files are in no repository: the line that asks for it.
    pub required_at: Option<Place>,
    schema: Option<Arc<Source>>,
}

/// Where a chart's files are, for their names.
#[derive(Clone)]
struct Home {
    path: PathBuf,
    is_packed: bool,
    required_at: Option<Place>,
    /// The `Chart.yaml` of the chart that holds this one, if that is a file on disk.
    parent: Option<Arc<Source>>,
    nesting: usize,
}

impl Package {
    /// `shown_as` is the chart as the user named it.
    pub fn read(path: &FilePath, shown_as: &FilePath) -> Result<Self> {
        let is_packed = !path.is_dir();
        let mut bytes_left = MAX_UNPACKED_BYTES;
        let files = if is_packed { unpack(std::fs::File::open(path)?, &mut bytes_left)? } else { read_folder(path)? };
        let home = Home { path: shown_as.to_owned(), is_packed, required_at: None, parent: None, nesting: 0 };
        Self::new(files, home, &mut bytes_left)
    }

    fn new(files: Files, mut home: Home, bytes_left: &mut u64) -> Result<Self> {
        ensure!(home.nesting <= MAX_NESTING, "subcharts are nested deeper than the limit of {MAX_NESTING} levels");
        let (mut own, mut folders, mut archives) = (BTreeMap::new(), BTreeMap::<String, Files>::new(), Vec::new());
        for (path, bytes) in files {
            match path.strip_prefix("charts/").map(|rest| rest.split_once('/')) {
                Some(Some((folder, rest))) => {
                    drop(folders.entry(folder.into()).or_default().insert(rest.into(), bytes))
                }
                Some(None) => archives.push((path, bytes)),
                None => drop(own.insert(path.clone(), home.source(&path, &bytes))),
            }
        }
        let metadata =
            own.remove(CHART_FILE).with_context(|| format!("{} has no {CHART_FILE}", shown_path(&home.path)))?;
        let fields = first_document(&metadata);
        let name = fields.as_ref().and_then(|fields| fields.text_at(&["name"])).unwrap_or_default();
        if let Some(parent) = home.parent.as_ref().filter(|_| home.is_packed) {
            home.required_at = Some(Place::find(parent, |line| line.contains("name:") && line.contains(&name)));
        }

        let listing = own.remove(REQUIREMENTS_FILE).unwrap_or(metadata.clone());
        let below = |path: &str, is_packed: bool| Home {
            path: home.path.join(path),
            is_packed: is_packed || home.is_packed,
            required_at: home.required_at.clone(),
            parent: (!home.is_packed).then(|| listing.clone()),
            nesting: home.nesting + 1,
        };
        let mut packages = Vec::new();
        for (folder, files) in folders.into_iter().filter(|(_, files)| files.contains_key(CHART_FILE)) {
            packages.push(Self::new(files, below(&format!("charts/{folder}"), false), bytes_left)?);
        }
        for (path, bytes) in archives.iter().filter(|(path, _)| path.ends_with(".tgz")) {
            let files = unpack(&bytes[..], bytes_left).with_context(|| format!("cannot read {path}"))?;
            packages.push(Self::new(files, below(path, true), bytes_left)?);
        }
        Ok(Self {
            is_library: fields.and_then(|fields| fields.text_at(&["type"])).is_some_and(|kind| kind == "library"),
            values: own.remove(VALUES_FILE),
            schema: own.remove(SCHEMA_FILE),
            subcharts: with_aliases(packages, &listing),
            required_at: home.required_at,
            templates: own,
            name,
            metadata,
        })
    }

    /// This chart and every subchart, parents first, each with the key that its values are under.
    pub fn family(&self) -> Vec<(Path, &Self)> {
        let mut family = vec![(Path::default(), self)];
        for (key, subchart) in &self.subcharts {
            // A library's templates run with the values of the chart that uses them.
            let prefix = if subchart.is_library { Path::default() } else { Path::default().key(key.clone()) };
            family.extend(subchart.family().into_iter().map(|(rest, member)| (prefix.clone().join(&rest), member)));
        }
        family
    }

    /// The subchart that Helm names so in `# Source:`, with its key. Helm 3 does not always use the alias there.
    pub fn subchart(&self, name: &str) -> Option<&(String, Arc<Self>)> {
        let by_key = self.subcharts.iter().find(|(key, _)| key == name);
        by_key.or_else(|| self.subcharts.iter().find(|(_, subchart)| subchart.name == name))
    }

    pub fn has_schema(&self) -> bool {
        self.family().iter().any(|(_, member)| member.schema.is_some())
    }

    /// Whether Helm would download part of a schema.
    pub fn has_remote_schema(&self) -> bool {
        let is_remote = |after: &str| after.trim_start_matches([' ', '\t', '\r', '\n', ':', '"']).starts_with("http");
        let mut schemas = self.family().into_iter().filter_map(|(_, member)| member.schema.as_ref());
        schemas.any(|schema| schema.text.split("\"$ref\"").skip(1).any(is_remote))
    }
}

impl Home {
    fn source(&self, path: &str, bytes: &[u8]) -> Arc<Source> {
        let path = self.path.join(path);
        let mut source = Source::new(&shown_path(&path), encoding_rs::UTF_8.decode(bytes).0.into_owned());
        source.path = (!self.is_packed).then_some(path);
        Arc::new(source)
    }
}

fn with_aliases(packages: Vec<Package>, listing: &Source) -> Vec<(String, Arc<Package>)> {
    let listing = first_document(listing);
    let dependencies = listing.as_ref().and_then(|listing| listing.get("dependencies")).map_or(&[][..], Node::items);
    let mut subcharts = Vec::new();
    for package in packages.into_iter().map(Arc::new) {
        let uses = dependencies.iter().filter(|entry| entry.text_at(&["name"]).as_ref() == Some(&package.name));
        let mut keys = Vec::from_iter(uses.map(|entry| entry.text_at(&["alias"]).unwrap_or(package.name.clone())));
        if keys.is_empty() {
            keys.push(package.name.clone());
        }
        subcharts.extend(keys.into_iter().map(|key| (key, package.clone())));
    }
    subcharts
}

/// Whether a file has a say in what the chart renders from its values.
fn matters(path: &str) -> bool {
    match path.strip_prefix("charts/") {
        Some(rest) if rest.starts_with(['_', '.']) => false,
        Some(rest) => rest.split_once('/').map_or(rest.ends_with(".tgz"), |(_, rest)| matters(rest)),
        None => {
            [CHART_FILE, REQUIREMENTS_FILE, VALUES_FILE, SCHEMA_FILE].contains(&path) || path.starts_with("templates/")
        }
    }
}

fn with_slashes<'p>(parts: impl Iterator<Item = &'p std::ffi::OsStr>) -> String {
    Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/")
}

/// What cannot be listed is left for Helm to report.
fn read_folder(folder: &FilePath) -> Result<Files> {
    let is_visible = |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().filter_entry(is_visible);
    let mut files = Files::new();
    for entry in entries.flatten().filter(|entry| entry.file_type().is_file()) {
        let path = with_slashes(entry.path().strip_prefix(folder)?.iter());
        if matters(&path) {
            let limit = MAX_UNPACKED_BYTES >> 20;
            ensure!(entry.metadata()?.len() <= MAX_UNPACKED_BYTES, "{path} is larger than the limit of {limit} MiB");
            let bytes = std::fs::read(entry.path()).with_context(|| format!("cannot read {path}"))?;
            files.insert(path, bytes);
        }
    }
    Ok(files)
}

/// Reads an archive into memory. Its files are all in one folder, whose name does not count.
fn unpack(archive: impl Read, bytes_left: &mut u64) -> Result<Files> {
    let mut files = Files::new();
    for entry in tar::Archive::new(GzDecoder::new(archive)).entries()? {
        let mut entry = entry.context("it is not an archive that `helm package` made")?;
        let too_large = || format!("it unpacks to more than the limit of {} MiB", MAX_UNPACKED_BYTES >> 20);
        *bytes_left = bytes_left.checked_sub(entry.size()).with_context(too_large)?;
        let path = with_slashes(entry.path()?.iter().skip(1));
        if matters(&path) && entry.header().entry_type().is_file() {
            entry.read_to_end(files.entry(path).or_default())?;
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use flate2::write::GzEncoder;

    use super::*;

    fn archive(files: &[(&str, &[u8])]) -> Vec<u8> {
        let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
        for (path, bytes) in files {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            builder.append_data(&mut header, format!("chart/{path}"), *bytes).unwrap();
        }
        builder.into_inner().unwrap().finish().unwrap()
    }

    fn read(archive: &[u8]) -> Result<Package> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, archive)?;
        Package::read(file.path(), FilePath::new("shop.tgz"))
    }

    #[test]
    fn a_subchart_has_its_values_under_each_alias_and_a_library_has_none_of_its_own() {
        let library = archive(&[(CHART_FILE, b"{name: common, type: library}")]);
        let db = archive(&[(CHART_FILE, b"name: db"), ("charts/common-1.tgz", &library)]);
        let metadata = b"{name: shop, dependencies: [{name: db, alias: a}, {name: db, alias: b}]}";
        let package = read(&archive(&[(CHART_FILE, metadata), ("charts/db-1.tgz", &db)])).unwrap();
        let family = Vec::from_iter(package.family().iter().map(|(key, member)| format!("{key}:{}", member.name)));
        assert_eq!(family, [":shop", "a:db", "a:common", "b:db", "b:common"]);
    }

    #[test]
    fn an_archive_past_a_limit_is_refused() {
        let wrap = |inner: Vec<u8>, _| archive(&[(CHART_FILE, b"name: a"), ("charts/a.tgz", &inner)]);
        let nested = |depth| read(&(0..depth).fold(archive(&[(CHART_FILE, b"name: a")]), wrap));
        assert!(nested(MAX_NESTING).is_ok());
        assert!(nested(MAX_NESTING + 1).err().unwrap().to_string().contains("nested deeper than the limit"));
        let large = archive(&[(VALUES_FILE, &[b' '; 11])]);
        assert!(unpack(&large[..], &mut 11).is_ok());
        assert!(unpack(&large[..], &mut 10).unwrap_err().to_string().contains("more than the limit"));
    }
}
