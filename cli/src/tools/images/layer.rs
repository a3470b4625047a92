//! Streams one layer into a list of changes. Nothing is written to disk.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::io::{self, Read};

use anyhow::{Context, Result, ensure};
use clusterfit_policy::text::Shown;
use oci_spec::image::Digest;
use serde::{Deserialize, Serialize};
use tar::EntryType;

use super::file::{File, FileCapabilities, Kind, base_name, is_shell};
use super::limits::{FILES, HEADER_BYTES, MIB, PAST_UNPACKED_LIMIT, PATH_BYTES, TABLE_BYTES, unpacked_limit};
use super::pax::{BLOCK_BYTES, Records};
use super::stream::{Hasher, Watched, unpacked};

/// The kernel reads no more of a `#!` line.
const FIRST_LINE_BYTES: u64 = 256;
const SCRIPT_BYTES: u64 = 64 * 1024;
const ACCOUNT_FILE_BYTES: u64 = MIB;

/// Each path with its change, encoded one after another, which takes half the memory of a list. Whiteouts come first:
/// they hide only what the layers below have, wherever they stand in their own.
pub struct Layer(pub Vec<u8>);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    Add(File),
    HardLink(Box<str>),
    /// Removes this path from the layers below.
    Remove,
    /// Removes what the layers below have in this folder.
    Empty,
}

/// What a layer's content must hash to.
#[derive(Clone, Debug)]
pub enum LayerDigest {
    OfBlob(Digest),
    /// A `docker-archive` knows only the digest of the plain tar.
    OfTar(Digest),
}

impl LayerDigest {
    pub fn value(&self) -> &Digest {
        let (Self::OfBlob(digest) | Self::OfTar(digest)) = self;
        digest
    }
}

impl Layer {
    /// `size` is that of the blob, as its manifest states it.
    pub fn read(blob: impl Read, size: u64, expected: Option<&LayerDigest>) -> Result<Self> {
        let mut hash = Hasher::default();
        let hashed = |bytes: &[u8]| {
            hash.add(bytes);
            Ok(())
        };
        let limit = unpacked_limit(size);
        let layer = match expected {
            Some(LayerDigest::OfBlob(_)) => Self::of_tar(unpacked(Watched(blob, hashed))?, limit),
            Some(LayerDigest::OfTar(_)) => Self::of_tar(Watched(unpacked(blob)?, hashed), limit),
            None => Self::of_tar(unpacked(blob)?, limit),
        }?;
        expected.map_or(Ok(()), |digest| hash.verify(digest.value()))?;
        Ok(layer)
    }

    fn of_tar(mut tar: impl Read, limit: u64) -> Result<Self> {
        let (position, headers_from, headers) = (Cell::new(0), Cell::new(0_u64), RefCell::new(Vec::new()));
        let mut archive = tar::Archive::new(Watched(&mut tar, |bytes: &[u8]| {
            let content = headers_from.get().saturating_sub(position.get()).min(bytes.len() as u64);
            position.set(position.get() + bytes.len() as u64);
            headers.borrow_mut().extend_from_slice(&bytes[content as usize..]);
            if headers.borrow().len() as u64 > HEADER_BYTES {
                return Err(io::Error::other("a file's headers are past the limit of 1 MiB"));
            }
            Ok(())
        }));
        let (mut whiteouts, mut additions) = (Vec::new(), Vec::new());
        for (count, entry) in archive.entries()?.enumerate() {
            let mut entry = entry?;
            ensure!(position.get().saturating_add(entry.size()) <= limit, PAST_UNPACKED_LIMIT);
            let is_sparse = entry.header().entry_type() == EntryType::GNUSparse;
            let stored = if is_sparse { entry.header().entry_size()? } else { entry.size() };
            headers_from.set((position.get() + stored).next_multiple_of(BLOCK_BYTES as u64));
            let own_headers = headers.take();
            if let Some((path, change)) = change_of(&mut entry, &Records::among(&own_headers)?)? {
                let list =
                    if matches!(change, Change::Remove | Change::Empty) { &mut whiteouts } else { &mut additions };
                postcard::to_io(&(path, change), list)?;
            }
            let kept_bytes = (whiteouts.len() + additions.len()) as u64;
            ensure!(count < FILES, "it is past the limit of {FILES} files");
            ensure!(kept_bytes <= TABLE_BYTES, "its paths and scripts are past the limit of {} MiB", TABLE_BYTES / MIB);
        }
        // The digest covers the padding too.
        ensure!(io::copy(&mut tar.take(limit), &mut io::sink())? < limit, PAST_UNPACKED_LIMIT);
        additions.splice(..0, whiteouts);
        Ok(Self(additions))
    }

    pub fn changes(&self) -> impl Iterator<Item = Result<(&str, Change)>> {
        let mut rest = self.0.as_slice();
        std::iter::from_fn(move || {
            let taken = (!rest.is_empty()).then(|| postcard::take_from_bytes(std::mem::take(&mut rest)))?;
            Some(taken.map_err(Into::into).map(|(change, after)| {
                rest = after;
                change
            }))
        })
    }
}

fn change_of(entry: &mut tar::Entry<'_, impl Read>, records: &Records<'_>) -> Result<Option<(Box<str>, Change)>> {
    if entry.header().entry_type() == EntryType::XGlobalHeader {
        return Ok(None);
    }
    let path = within_root(&records.get("path").map_or_else(|| entry.path_bytes(), Cow::Borrowed))?;
    ensure!(
        records.number("size")?.is_none_or(|size| size == entry.size()),
        "the size of {} stands after a binary attribute, where it cannot be read; split the file or drop the attribute",
        Shown(&path)
    );
    let name = base_name(&path);
    let folder = &path[..path.len() - name.len()];
    if name == ".wh..wh..opq" {
        return Ok(Some((folder.into(), Change::Empty)));
    }
    if let Some(removed) = name.strip_prefix(".wh.") {
        return Ok(Some((format!("{folder}{removed}").into(), Change::Remove)));
    }
    let target = records.get("linkpath").map(Cow::Borrowed).or_else(|| entry.link_name_bytes()).unwrap_or_default();
    let kind = match entry.header().entry_type() {
        EntryType::Link => return Ok(Some((path.into(), Change::HardLink(within_root(&target)?.into())))),
        EntryType::Symlink => Kind::Link(path_text(&target)?.into()),
        EntryType::Directory => Kind::Folder,
        EntryType::Char | EntryType::Block | EntryType::Fifo => Kind::Special,
        _ => Kind::Regular,
    };
    let file = file_of(entry, records, kind, name).with_context(|| format!("at {}", Shown(&path)))?;
    Ok(Some((path.into(), Change::Add(file))))
}

fn file_of(entry: &mut tar::Entry<'_, impl Read>, records: &Records<'_>, kind: Kind, name: &str) -> Result<File> {
    let header = entry.header();
    // Some builders leave the field of a zero blank, and container runtimes accept that.
    let number = |field: &[u8], read: io::Result<u64>, record: Option<u64>| -> Result<u32> {
        let is_blank = field.iter().all(|byte| matches!(byte, 0 | b' '));
        Ok(record.or(is_blank.then_some(0)).map_or(read, Ok)?.try_into()?)
    };
    let fields = header.as_old();
    let uid = number(&fields.uid, header.uid(), records.number("uid")?)?;
    let gid = number(&fields.gid, header.gid(), records.number("gid")?)?;
    let mode = number(&fields.mode, header.mode().map(u64::from), None)? & 0o7777;
    let capabilities = records.get("SCHILY.xattr.security.capability").and_then(FileCapabilities::parse);
    let mut file = File { kind, mode, uid, gid, capabilities, text: None };
    if file.kind == Kind::Regular {
        file.text = text_of(entry, name, file.is_program())?;
    }
    Ok(file)
}

fn text_of(content: &mut impl Read, name: &str, is_program: bool) -> Result<Option<Box<str>>> {
    let is_named_accounts = matches!(name, "passwd" | "group");
    let is_named_script = name.ends_with(".sh");
    if !is_named_accounts && !is_named_script && !is_program {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    content.take(FIRST_LINE_BYTES).read_to_end(&mut bytes)?;
    let first_line = String::from_utf8_lossy(bytes.split(|byte| *byte == b'\n').next().unwrap_or_default());
    let interpreter = first_line.strip_prefix("#!");
    // `chmod 775` does not make `/etc/passwd` the program of that name.
    let is_account_file = is_named_accounts && interpreter.is_none() && !bytes.starts_with(b"\x7fELF");
    let more = match interpreter {
        _ if is_account_file => ACCOUNT_FILE_BYTES,
        Some(line) if !line.split_whitespace().any(is_shell) => return Ok(Some(first_line.into())),
        None if !is_named_script => return Ok(None),
        _ => SCRIPT_BYTES,
    };
    content.take(more).read_to_end(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes).into()))
}

fn path_text(bytes: &[u8]) -> Result<String> {
    ensure!(bytes.len() <= PATH_BYTES, "it holds a path that is past the limit of {PATH_BYTES} bytes");
    Ok(String::from_utf8_lossy(bytes).into_owned())
}

/// The path without `.`, `..` and spare slashes.
fn within_root(bytes: &[u8]) -> Result<String> {
    let path = path_text(bytes)?;
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop().with_context(|| format!("the path {} leads out of the image", Shown(&path)))?),
            name => names.push(name),
        }
    }
    Ok(names.join("/"))
}
