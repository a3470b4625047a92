//! Every file of a chart. Helm is given these and never the chart's folder, where it would follow any link.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clusterfit_policy::text::Shown;
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::helmignore::{self, HelmIgnore};
use crate::text::{Repository, Source};
use crate::tools::PrivateFolder;

/// Helm has the same limit.
const MAX_UNPACKED_BYTES: u64 = 100 << 20;
/// What an entry takes in an archive besides its content.
const HEADER_BYTES: u64 = 512;
const MAX_NESTING: usize = 16;

/// By their path in the chart. A packed subchart is a folder with the archive's name, such as `charts/db-1.0.0.tgz`.
#[derive(Default)]
pub struct Contents(pub BTreeMap<String, Vec<u8>>);

/// A chart as an archive, which is removed when this is dropped.
pub struct Packed {
    pub path: PathBuf,
    _folder: PrivateFolder,
}

impl Contents {
    /// From a folder or an archive.
    pub fn read(path: &Path) -> Result<Self> {
        let mut reader = Reader { contents: Self::default(), bytes_left: MAX_UNPACKED_BYTES };
        if path.is_dir() {
            reader.folder(&Folder::open(path)?, "")?;
        } else {
            reader.archive(&mut fs::File::open(path)?, "")?;
        }
        Ok(reader.contents)
    }

    pub fn pack(&self) -> Result<Packed> {
        let folder = PrivateFolder::new()?;
        let (file, path) = folder.create()?;
        self.write(BufWriter::new(file)).context("cannot write a temporary file")?;
        Ok(Packed { path, _folder: folder })
    }

    fn write(&self, out: impl Write) -> Result<()> {
        let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::none()));
        for (path, bytes) in &self.0 {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            // Helm takes a subchart whose name ends so for an archive.
            archive.append_data(&mut header, format!("chart/{}", path.replace(".tgz/", ".tgz.d/")), &bytes[..])?;
        }
        Ok(archive.into_inner()?.finish()?.flush()?)
    }
}

/// The path from the innermost subchart that holds it, and how deep that is. None below a name that Helm passes over.
pub fn in_own_chart(path: &str) -> Option<(&str, usize)> {
    let Some(rest) = path.strip_prefix("charts/") else { return Some((path, 0)) };
    match rest.split_once('/') {
        _ if rest.starts_with(['_', '.']) => None,
        Some((_, rest)) => in_own_chart(rest).map(|(path, nesting)| (path, nesting + 1)),
        None => Some((path, 0)),
    }
}

struct Folder<'f> {
    path: &'f Path,
    repository: Repository,
    ignored: HelmIgnore,
}

impl<'f> Folder<'f> {
    fn open(path: &'f Path) -> Result<Self> {
        let (repository, file) = (Repository::around(path), path.join(helmignore::FILE_NAME));
        // If it leads outside, it is refused with the other files.
        let rules = if repository.holds(&file) && file.is_file() { Source::read(&file)?.text } else { String::new() };
        Ok(Self { path, repository, ignored: HelmIgnore::parse(&rules)? })
    }
}

struct Reader {
    contents: Contents,
    bytes_left: u64,
}

impl Reader {
    /// `prefix` is empty, or ends with a slash.
    fn folder(&mut self, chart: &Folder<'_>, prefix: &str) -> Result<()> {
        for entry in chart.path.join(prefix).read_dir().with_context(|| format!("cannot list {}", Shown(prefix)))? {
            let entry = entry?;
            let (place, path) = (entry.path(), format!("{prefix}{}", entry.file_name().display()));
            if entry.file_name() == ".git" || chart.ignored.leaves_out(&path, place.is_dir()) {
                continue;
            }
            let shown = Shown(&path);
            // In an archive, Helm would read it as a slash.
            ensure!(!path.contains('\\'), "the name of {shown} has a backslash");
            ensure!(
                !entry.file_type()?.is_symlink() || chart.repository.holds(&place),
                "{shown} is a link that leads to no file of the repository {}. Put a copy in its place, name it in \
                 {}, or check what `helm package` makes",
                Shown(&chart.repository.root().to_string_lossy()),
                helmignore::FILE_NAME
            );
            if place.is_dir() {
                self.pay(0)?;
                self.folder(chart, &format!("{path}/"))?;
            } else {
                ensure!(place.is_file(), "{shown} is not a regular file");
                let mut file = fs::File::open(&place).with_context(|| format!("cannot read {shown}"))?;
                self.pay(file.metadata()?.len())?;
                self.file(&mut file, path)?;
            }
        }
        Ok(())
    }

    /// Its files are all in one folder, whose name does not count.
    fn archive(&mut self, archive: &mut dyn Read, prefix: &str) -> Result<()> {
        for entry in tar::Archive::new(MultiGzDecoder::new(archive)).entries()? {
            let mut entry = entry.context("it is not an archive that `helm package` made")?;
            self.pay(entry.size())?;
            let written = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let names = Vec::from_iter(written.split(['/', '\\']).skip(1).filter(|name| !matches!(*name, "" | ".")));
            if entry.header().entry_type().is_file() {
                ensure!(!names.is_empty() && !names.contains(&".."), "{} is outside its folder", Shown(&written));
                self.file(&mut entry, format!("{prefix}{}", names.join("/")))?;
            }
        }
        Ok(())
    }

    fn file(&mut self, content: &mut dyn Read, path: String) -> Result<()> {
        let Some((own, nesting)) = in_own_chart(&path) else { return Ok(()) };
        ensure!(nesting <= MAX_NESTING, "subcharts are nested deeper than the limit of {MAX_NESTING} levels");
        let failure = || format!("cannot read {}", Shown(&path));
        if own.starts_with("charts/") && own.ends_with(".tgz") {
            return self.archive(content, &format!("{path}/")).with_context(failure);
        }
        let mut bytes = Vec::new();
        content.read_to_end(&mut bytes).with_context(failure)?;
        self.contents.0.insert(path, bytes);
        Ok(())
    }

    fn pay(&mut self, size: u64) -> Result<()> {
        let too_large = || format!("it comes to more than the limit of {} MiB", MAX_UNPACKED_BYTES >> 20);
        self.bytes_left = self.bytes_left.checked_sub(size.saturating_add(HEADER_BYTES)).with_context(too_large)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn archive(path: &str, bytes: Vec<u8>) -> Vec<u8> {
        let mut archive = Vec::new();
        Contents([(path.into(), bytes)].into()).write(&mut archive).unwrap();
        archive
    }

    fn paths(archive: &[u8], bytes_left: u64) -> Result<Vec<String>> {
        let mut reader = Reader { contents: Contents::default(), bytes_left };
        reader.archive(&mut &archive[..], "")?;
        Ok(reader.contents.0.into_keys().collect())
    }

    #[test]
    fn a_packed_subchart_becomes_a_folder_and_any_other_archive_stays_a_file() {
        let cases = [
            ("charts/a.tgz", "charts/a.tgz/Chart.yaml"),
            ("charts/b/charts/a.tgz", "charts/b/charts/a.tgz/Chart.yaml"),
            (r"charts\.\a.tgz", "charts/a.tgz/Chart.yaml"),
            ("charts/b/a.tgz", "charts/b/a.tgz"),
        ];
        for (written, read) in cases {
            assert_eq!(paths(&archive(written, archive("Chart.yaml", Vec::new())), u64::MAX).unwrap(), [read]);
        }
    }

    #[test]
    fn an_archive_past_a_limit_is_refused() {
        let wrap = |inner, _| archive("charts/a.tgz", inner);
        let nested = |depth| paths(&(0..depth).fold(archive("Chart.yaml", Vec::new()), wrap), u64::MAX);
        assert!(nested(MAX_NESTING).is_ok());
        assert!(format!("{:#}", nested(MAX_NESTING + 1).unwrap_err()).contains("nested deeper than the limit"));
        let large = archive("values.yaml", vec![b' '; 11]);
        assert!(paths(&large, HEADER_BYTES + 11).is_ok());
        assert!(paths(&large, HEADER_BYTES + 10).unwrap_err().to_string().contains("more than the limit"));
    }
}
