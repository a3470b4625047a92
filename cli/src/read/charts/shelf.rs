//! Where charts come from. Each is read and packed once, however many releases it has.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use clusterfit_policy::text::Shown;

use super::api_versions::{confine_to_served, helm_for};
use super::contents::{Contents, Packed};
use super::dependencies::{Dependency, missing, stand_in_for};
use super::package::{Package, is_in_registry};
use super::release::HelmFlags;
use crate::model::Options;
use crate::text::{Drafts, Repository, real_path, shown_path};
use crate::tools::helm::{Helm, Remote, next_step};
use crate::tools::{Downloads, Memo, PrivateFolder, Wanted};

/// A dependency in a folder may lead back to the chart that needs it.
const MAX_NESTING: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Location {
    /// A folder or an archive among the user's files, or an `oci://` reference that the user has named.
    Named(PathBuf),
    /// In a copy of someone else's repository.
    Copied(PathBuf),
    Remote(Remote),
}

pub struct Prepared {
    pub name: String,
    /// The real path of the folder, if the chart is the user's own.
    pub own_folder: Option<PathBuf>,
    pub(crate) package: Arc<Package>,
    pub(super) helm: Arc<Helm>,
    /// Not if Helm would load part of the schema from elsewhere.
    pub(super) checks_schema: bool,
    /// What Helm reads.
    pub(super) packed: Packed,
    contents: Contents,
}

impl Prepared {
    fn new(name: String, shown_as: &Path, contents: Contents, lacks: &[Dependency], helm: Arc<Helm>) -> Result<Self> {
        let package = Package::of(&contents, shown_as).with_context(|| format!("cannot read the chart {name}"))?;
        let mut contents = contents;
        stand_in_for(lacks, &mut contents);

        let (checks_schema, package) = (!package.has_remote_schema(), package.into());
        Ok(Self { name, own_folder: None, package, checks_schema, helm, packed: pack(&contents)?, contents })
    }

    pub fn file(&self, path: &str) -> Option<&[u8]> {
        self.contents.0.get(path.trim_start_matches("./")).map(Vec::as_slice)
    }

    /// The same chart with other texts for these files, which are named by their path in it.
    pub(crate) fn with_files(&self, files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<Self> {
        let mut contents = Contents(self.contents.0.clone());
        contents.0.extend(files);

        let (name, own_folder, package) = (self.name.clone(), self.own_folder.clone(), self.package.clone());
        Ok(Self {
            name,
            own_folder,
            package,
            checks_schema: self.checks_schema,
            helm: self.helm.clone(),
            packed: pack(&contents)?,
            contents,
        })
    }
}

pub struct Shelf<'s> {
    pub flags: &'s HelmFlags,
    pub options: &'s Options,
    pub drafts: &'s Drafts,
    pub downloads: Downloads,
    helm: OnceLock<Result<Arc<Helm>>>,
    charts: Memo<Location, Result<Arc<Prepared>, String>>,
}

impl<'s> Shelf<'s> {
    pub fn new(flags: &'s HelmFlags, options: &'s Options, drafts: &'s Drafts) -> Self {
        let (helm, charts) = Default::default();
        Self { flags, options, drafts, downloads: Downloads::new(flags.fetches), helm, charts }
    }

    pub fn helm(&self) -> Result<Arc<Helm>> {
        let found = self.helm.get_or_init(|| helm_for(self.options).map(Arc::new));
        found.as_ref().map(Arc::clone).map_err(|cause| anyhow!("{cause:#}"))
    }

    /// The copy that `--chart` gives for this name.
    pub fn given(&self, name: &str) -> Option<&Path> {
        self.flags.copies.iter().rfind(|(own, _)| own == name).map(|(_, path)| path.as_path())
    }

    pub fn get(&self, location: &Location) -> Result<Arc<Prepared>> {
        let prepare = || self.prepare(location).map(Arc::new).map_err(|error| format!("{error:#}"));
        self.charts.get(location.clone(), prepare).map_err(|problem| anyhow!(problem))
    }

    fn prepare(&self, location: &Location) -> Result<Prepared> {
        let (name, path) = match location {
            Location::Named(path) | Location::Copied(path) => (shown_path(path), path.clone()),
            Location::Remote(remote) => (Shown(&remote.name).to_string(), self.locate(remote)?),
        };
        let helm = self.helm().with_context(|| format!("cannot render {name}"))?;
        let (contents, lacks) = if is_in_registry(&path) {
            (self.pull_named(&path, &helm)?, Vec::new())
        } else {
            self.complete(&path, 0).with_context(|| format!("cannot read the chart {name}"))?
        };
        let is_downloaded = matches!(location, Location::Remote(remote) if self.given(&remote.name).is_none());
        let shown_as = if is_downloaded { PathBuf::from(format!("{name}.tgz")) } else { path.clone() };
        let own_folder = (matches!(location, Location::Named(_)) && path.is_dir()).then(|| real_path(&path));
        Ok(Prepared { own_folder, ..Prepared::new(name, &shown_as, contents, &lacks, helm)? })
    }

    /// Whoever names an address wants it downloaded, and as it is now.
    fn pull_named(&self, address: &Path, helm: &Helm) -> Result<Contents> {
        let (name, folder) = (shown_path(address), PrivateFolder::new()?);
        let remote = Remote::at(&name, self.flags.chart_version.clone(), self.flags.plain_http);
        let archive = helm.pull(&remote, folder.path()).and_then(|()| archive_in(folder.path()));
        archive.and_then(|archive| Contents::read(&archive)).map_err(|cause| {
            let step = next_step(&cause.to_string(), &name).map(|step| format!("\n  {step}")).unwrap_or_default();
            anyhow!("helm cannot pull {name}: {cause:#}{step}")
        })
    }

    /// The folder or the archive of a chart that is kept elsewhere.
    fn locate(&self, remote: &Remote) -> Result<PathBuf> {
        if let Some(copy) = self.given(&remote.name) {
            return Ok(copy.to_owned());
        }
        let name = format!("the chart {}", Shown(&remote.name));
        let wanted = Wanted { name, address: &remote.repository, version: remote.version.as_deref() };
        let remote = &Remote { is_plain_http: remote.is_plain_http || self.flags.plain_http, ..remote.clone() };
        let folder = self.downloads.get(&wanted, |into| self.helm()?.pull(remote, into));
        archive_in(
            &folder.map_err(|error| {
                anyhow!("{error:#}. To use a local copy, pass --chart {}=PATH", Shown(&remote.name))
            })?,
        )
    }

    /// The chart with the dependencies that are at hand, and those that are not.
    fn complete(&self, path: &Path, nesting: usize) -> Result<(Contents, Vec<Dependency>)> {
        ensure!(nesting <= MAX_NESTING, "its dependencies are nested deeper than the limit of {MAX_NESTING} levels");
        let (mut contents, real) = (Contents::read(path)?, real_path(path));
        for (file, draft) in self.drafts.iter().filter_map(|(file, it)| Some((file.strip_prefix(&real).ok()?, it))) {
            contents.0.insert(file.to_string_lossy().replace('\\', "/"), draft.bytes());
        }
        let mut lacks = Vec::new();
        for dependency in missing(&contents) {
            let place = match dependency.remote.repository.strip_prefix("file://").map(|folder| path.join(folder)) {
                Some(folder) if Repository::around(path).holds(&folder) => Ok(folder),
                Some(_) => {
                    self.given(&dependency.remote.name).map(Path::to_owned).context("it is not in the repository")
                }
                None => self.locate(&dependency.remote),
            };
            match place {
                Ok(place) => {
                    let (mut files, inner) = self.complete(&place, nesting + 1)?;
                    stand_in_for(&inner, &mut files);
                    let folder = dependency.folder();
                    contents.0.extend(files.0.into_iter().map(|(file, bytes)| (format!("{folder}/{file}"), bytes)));
                }
                Err(cause) => lacks.push(Dependency { problem: format!("{cause:#}"), ..dependency }),
            }
        }
        Ok((contents, lacks))
    }
}

fn archive_in(folder: &Path) -> Result<PathBuf> {
    Ok(folder.read_dir()?.next().context("helm downloaded nothing")??.path())
}

fn pack(contents: &Contents) -> Result<Packed> {
    let mut contents = Contents(contents.0.clone());
    confine_to_served(&mut contents);
    contents.pack()
}
