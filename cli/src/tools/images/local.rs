//! Images in an OCI folder, an OCI archive or an archive from `docker save`.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clusterfit_policy::text::{Shown, list};
use oci_spec::image::{ANNOTATION_REF_NAME, Descriptor, ImageIndex};
use serde::{Deserialize, Serialize};

use super::configuration::Configuration;
use super::layer::LayerDigest;
use super::limits::{FILES, PAST_UNPACKED_LIMIT, unpacked_limit};
use super::location::{Location, Packaging, ensure_stays_in_repository, spelled_out};
use super::store::{Blob, Parts, Store, check_layer_count, document, for_linux, parse, parts_of, verified_manifest};
use super::stream::{Compression, unpacked};
use crate::text::shown_path;
use crate::tools::temporary::PrivateFolder;

/// An item of the `manifest.json` of `docker save`.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct SavedImage {
    pub config: String,
    pub repo_tags: Option<Vec<String>>,
    pub layers: Vec<String>,
}

pub struct Local {
    location: Location,
    /// The name by which a pod asks for the image.
    reference: String,
    archive: Option<Archive>,
}

impl Local {
    pub fn new(location: &Location, reference: &str) -> Result<Self> {
        let archive = (location.packaging != Packaging::OciFolder).then(|| Archive::index(&location.path));
        let archive = archive
            .transpose()
            .with_context(|| format!("{} cannot be read as a tar archive", shown_path(&location.path)))?;
        Ok(Self { location: location.clone(), reference: reference.to_owned(), archive })
    }

    fn file(&self, name: &str) -> Result<Box<dyn Read>> {
        let opened: Result<Box<dyn Read>> = match &self.archive {
            Some(archive) => archive.open(name).map(|member| Box::new(member) as _),
            None => {
                let path = self.location.path.join(name);
                ensure_stays_in_repository(&path).and_then(|()| Ok(Box::new(File::open(path)?) as _))
            }
        };
        opened.with_context(|| format!("cannot read {} in {}", Shown(name), shown_path(&self.location.path)))
    }

    /// The items with the tag that is asked for, else those with the image's name, else all of a single name.
    fn choose<'i, T>(&self, items: &'i [T], names: impl Fn(&'i T) -> Vec<String>) -> Result<Vec<&'i T>> {
        let wanted = self.location.tag.as_ref().unwrap_or(&self.reference);
        let full = spelled_out(wanted);
        let is_wanted = |name: &String| name == wanted || spelled_out(name) == full;
        let has_its_tag = |name: &String| full.rsplit_once(':').is_some_and(|(_, tag)| tag == name);
        for matches in [&is_wanted as &dyn Fn(&String) -> bool, &has_its_tag] {
            let chosen = Vec::from_iter(items.iter().filter(|item| names(item).iter().any(matches)));
            if !chosen.is_empty() && (self.location.tag.is_none() || names(chosen[0]).iter().any(is_wanted)) {
                return Ok(chosen);
            }
        }
        let known: BTreeSet<Vec<String>> = items.iter().map(names).filter(|names| !names.is_empty()).collect();
        if self.location.tag.is_none() && known.len() <= 1 && !items.is_empty() {
            return Ok(items.iter().collect());
        }
        let (path, known) = (shown_path(&self.location.path), list(known.iter().flatten().map(|name| Shown(name))));
        bail!("{path} has no image named {}; add :TAG to the path, with one of: {known}", Shown(wanted))
    }

    fn parts_of_layout(&self) -> Result<Parts> {
        let index: ImageIndex = parse(&document(self.file("index.json")?)?, "index.json")?;
        let names = |entry: &Descriptor| {
            let annotation = |key| entry.annotations().as_ref()?.get(key).cloned();
            ["io.containerd.image.name", ANNOTATION_REF_NAME].into_iter().filter_map(annotation).collect::<Vec<_>>()
        };
        let entry = for_linux(self.choose(index.manifests(), names)?)?;
        let name = names(entry).into_iter().find(|name| name.contains([':', '/']));
        Ok(Parts { name, ..parts_of(self, verified_manifest(self, entry.digest())?)? })
    }

    fn parts_of_saved(&self) -> Result<Parts> {
        let saved: Vec<SavedImage> = parse(&document(self.file("manifest.json")?)?, "manifest.json")?;
        let image = self.choose(&saved, |image| image.repo_tags.clone().unwrap_or_default())?[0];
        check_layer_count(image.layers.len())?;
        let config = document(self.file(&image.config)?)?;
        let digests = Configuration::of_linux_image(&config)?.rootfs.diff_ids;
        ensure!(digests.len() == image.layers.len(), "its configuration and manifest.json list different layers");
        let blob = |(name, digest): (&String, &String)| {
            let size = self.archive.as_ref().and_then(|archive| archive.member(name)).map_or(0, |(_, size)| size);
            Ok(Blob { name: name.clone(), digest: LayerDigest::OfTar(digest.parse()?), size })
        };
        let layers = image.layers.iter().zip(&digests).map(blob).collect::<Result<_>>()?;
        Ok(Parts { name: image.repo_tags.iter().flatten().next().cloned(), config, layers })
    }
}

impl Store for Local {
    fn parts(&self) -> Result<Parts> {
        match self.location.packaging {
            Packaging::OciFolder | Packaging::OciArchive => self.parts_of_layout(),
            Packaging::DockerArchive => self.parts_of_saved(),
        }
    }

    fn open(&self, name: &str) -> Result<Box<dyn Read + '_>> {
        match self.location.packaging {
            Packaging::OciFolder | Packaging::OciArchive => self.file(&format!("blobs/{}", name.replace(':', "/"))),
            Packaging::DockerArchive => self.file(name),
        }
    }
}

/// A tar whose members are read in place.
struct Archive {
    path: PathBuf,
    /// Holds the plain form of a compressed archive, in which nothing could be found by its offset.
    _unpacked: Option<PrivateFolder>,
    /// The offset and size of each file.
    members: HashMap<String, (u64, u64)>,
    /// `docker save` stores a repeated layer as a link.
    links: HashMap<String, String>,
}

impl Archive {
    fn index(path: &Path) -> Result<Self> {
        let (path, plain) = Self::unpack(path)?;
        let (mut members, mut links) = (HashMap::new(), HashMap::new());
        let text =
            |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_start_matches("../").trim_start_matches("./").to_owned();
        for entry in tar::Archive::new(File::open(&path)?).entries_with_seek()?.take(FILES) {
            let entry = entry?;
            let name = text(&entry.path_bytes());
            match entry.link_name_bytes() {
                Some(target) => drop(links.insert(name, text(&target))),
                None => drop(members.insert(name, (entry.raw_file_position(), entry.size()))),
            }
        }
        Ok(Self { path, _unpacked: plain, members, links })
    }

    fn unpack(path: &Path) -> Result<(PathBuf, Option<PrivateFolder>)> {
        let mut start = Vec::new();
        File::open(path)?.take(4).read_to_end(&mut start)?;
        if Compression::of(&start) == Compression::None {
            return Ok((path.to_owned(), None));
        }
        let limit = unpacked_limit(path.metadata()?.len());
        let folder = PrivateFolder::new()?;
        let (mut plain, plain_path) = folder.create()?;
        let size = io::copy(&mut unpacked(File::open(path)?)?.take(limit), &mut plain)?;
        ensure!(size < limit, PAST_UNPACKED_LIMIT);
        Ok((plain_path, Some(folder)))
    }

    fn member(&self, name: &str) -> Option<(u64, u64)> {
        let name = name.trim_start_matches("./");
        self.members.get(self.links.get(name).map_or(name, String::as_str)).copied()
    }

    fn open(&self, name: &str) -> Result<impl Read + use<>> {
        let (offset, size) = self.member(name).context("the archive has no such file")?;
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(file.take(size))
    }
}
