//! The names of images, and of the files that hold one.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Error, Result, bail, ensure};
use clusterfit_policy::text::Shown;
use oci_spec::distribution::Reference;

use crate::text::{Repository, shown_path};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Packaging {
    OciFolder,
    OciArchive,
    DockerArchive,
}

/// An image on this machine, written as podman and skopeo write it.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub packaging: Packaging,
    pub path: PathBuf,
    /// Chooses among several images.
    pub tag: Option<String>,
}

impl Packaging {
    /// The packaging that a text starts with, and the rest of the text.
    pub fn split(text: &str) -> Option<(Self, &str)> {
        let (prefix, rest) = text.split_once(':')?;
        let packaging = match prefix {
            "oci" => Self::OciFolder,
            "oci-archive" => Self::OciArchive,
            "docker-archive" => Self::DockerArchive,
            _ => return None,
        };
        Some((packaging, rest))
    }
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((packaging, rest)) = Packaging::split(text) else {
            bail!("{} is not oci:DIR[:TAG], oci-archive:FILE or docker-archive:FILE", Shown(text));
        };
        // Both a path and a tag may hold colons, so the path is the longest start that exists.
        let splits = rest.rmatch_indices(':').map(|(at, _)| (&rest[..at], Some(rest[at + 1..].to_owned())));
        let mut splits = [(rest, None)].into_iter().chain(splits).map(|(path, tag)| (PathBuf::from(path), tag));
        let Some((path, tag)) = splits.find(|(path, _)| path.exists()) else { bail!("{} does not exist", Shown(rest)) };
        ensure_stays_in_repository(&path)?;
        if packaging == Packaging::OciFolder {
            ensure!(path.is_dir(), "{} is not a folder; an archive is read with oci-archive:", Shown(rest));
        } else {
            ensure!(!path.is_dir(), "{} is a folder; a folder is read with oci:", Shown(rest));
        }
        Ok(Self { packaging, path, tag })
    }
}

/// A link in a repository is someone else's, even on a path that the user typed.
pub(super) fn ensure_stays_in_repository(path: &Path) -> Result<()> {
    let path = PathBuf::from_iter(std::path::absolute(path)?.components());
    for link in path.ancestors().filter(|ancestor| ancestor.is_symlink()) {
        ensure!(
            link.parent().and_then(Repository::project_around).is_none_or(|repository| repository.holds(link)),
            "the link {} leads out of its repository; name the image by its real path",
            shown_path(link)
        );
    }
    Ok(())
}

/// One spelling for `nginx`, `nginx:latest` and `docker.io/library/nginx`.
pub fn spelled_out(reference: &str) -> String {
    reference.parse().map_or_else(|_| reference.to_owned(), |parsed: Reference| parsed.whole())
}
