//! Where the Git repository that an installer names is on disk: it is the one that is checked, or a downloaded copy.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use clusterfit_policy::text::Shown;

use crate::read::charts::{Location, Shelf};
use crate::text::{Repository, real_path, shortened};
use crate::tools::{Memo, Wanted, git};

pub struct GitSource {
    /// None for the repository that Flux was bootstrapped from.
    pub address: Option<String>,
    pub revision: Option<String>,
}

pub struct Checkout {
    pub root: PathBuf,
    pub repository: Repository,
    is_own: bool,
}

impl Checkout {
    /// Fails unless it exists, and is in the repository.
    pub fn path(&self, inside: &str) -> Result<PathBuf> {
        let path =
            Some(shortened(self.root.join(relative(inside)))).filter(|it| *it != Path::new("")).unwrap_or(".".into());
        ensure!(self.repository.holds(&path), "its path {} is not in the repository", Shown(inside));
        Ok(path)
    }

    pub fn chart(&self, inside: &str) -> Result<Location> {
        self.path(inside).map(if self.is_own { Location::Named } else { Location::Copied })
    }
}

pub struct Checkouts<'c> {
    shelf: &'c Shelf<'c>,
    /// The paths on the command line.
    named: &'c [PathBuf],
    /// The names of each work tree's remotes on a server.
    names: Memo<PathBuf, Vec<String>>,
}

impl<'c> Checkouts<'c> {
    pub fn new(shelf: &'c Shelf<'c>, named: &'c [PathBuf]) -> Self {
        Self { shelf, named, names: Memo::default() }
    }

    /// The one that has the path `inside`. `origin` is the user's file that leads to it.
    pub fn of(&self, source: &GitSource, inside: &str, origin: &Path) -> Result<Checkout> {
        let named = self.named.iter().find(|named| origin.starts_with(real_path(named)));
        let around_named = || Repository::around(named.map_or(origin, PathBuf::as_path));
        let repository = Repository::checkout_around(origin).unwrap_or_else(around_named);
        // Without Git, a repository may have been unpacked anywhere below the working folder.
        let is_checkout = repository.root().join(".git").exists();
        let may_be_root =
            |folder: &&Path| *folder == repository.root() || (!is_checkout && folder.starts_with(repository.root()));
        let origin = std::path::absolute(origin)?;
        let folders = origin.ancestors().filter(may_be_root);
        let root = folders.filter(|folder| folder.join(relative(inside)).exists()).last();
        let address = source.address.as_deref().unwrap_or_default();
        let is_own = source.address.is_none()
            || match &self.names_of(repository.root())[..] {
                // Any repository has the path `.`.
                [] => root.is_some() && !relative(inside).as_os_str().is_empty(),
                // The path may be on another branch.
                names => root.is_some() && names.contains(&name_in(address)),
            };
        if is_own {
            return Ok(Checkout { root: as_shown(root.unwrap_or(repository.root()), named), repository, is_own });
        }
        let revision = source.revision.as_deref().unwrap_or("HEAD");
        let name = format!("the Git repository {}", Shown(&name_in(address)));
        let wanted = Wanted { name, address, version: Some(revision) };
        let root = self.shelf.downloads.get(&wanted, |into| git::check_out(address, revision, into))?;
        Ok(Checkout { repository: Repository::around(&root), root, is_own })
    }

    /// A copy that `--chart` gives stands for a chart in another repository.
    pub fn chart(&self, source: &GitSource, inside: &str, origin: &Path) -> Result<(Location, Option<Checkout>)> {
        match self.shelf.given(&name_in(inside)) {
            Some(copy) => Ok((Location::Copied(copy.to_owned()), self.of(source, inside, origin).ok())),
            None => self.of(source, inside, origin).and_then(|it| Ok((it.chart(inside)?, Some(it)))),
        }
    }

    fn names_of(&self, root: &Path) -> Vec<String> {
        let list = || {
            let remotes = if root.join(".git").exists() { git::remotes(root) } else { Vec::new() };
            let on_servers = remotes.iter().filter(|address| address.contains(':') && !address.starts_with("file:"));
            on_servers.map(|address| name_in(address)).collect()
        };
        self.names.get(root.to_owned(), list)
    }
}

/// The last part alone, which a fork and a mirror share.
fn name_in(address: &str) -> String {
    let last = address.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
    last.trim_end_matches(".git").to_lowercase()
}

fn relative(inside: &str) -> PathBuf {
    Path::new(inside).components().filter(|part| !matches!(part, Component::RootDir | Component::CurDir)).collect()
}

/// From the path that the user has named, or else from the working folder.
fn as_shown(real: &Path, named: Option<&PathBuf>) -> PathBuf {
    let working = real_path(Path::new("."));
    let from_named = named.and_then(|named| Some(named.join(real.strip_prefix(real_path(named)).ok()?)));
    from_named.unwrap_or_else(|| match (real.strip_prefix(&working), working.strip_prefix(real)) {
        (Ok(below), _) => below.to_owned(),
        (_, Ok(above)) => above.iter().map(|_| "..").collect(),
        _ => real.to_owned(),
    })
}
