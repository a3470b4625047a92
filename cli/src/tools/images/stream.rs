//! Readers that unpack and verify a blob while it streams past.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Result, ensure};
use flate2::bufread::MultiGzDecoder;
use oci_spec::image::{Digest, DigestAlgorithm};
use sha2::{Digest as _, Sha256};

const BUFFER_BYTES: usize = 128 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    /// By the first bytes, since a `docker-archive` does not say and media types are often wrong.
    pub fn of(start: &[u8]) -> Self {
        match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            _ => Self::None,
        }
    }
}

pub fn unpacked<'r>(mut blob: impl Read + 'r) -> io::Result<Box<dyn BufRead + 'r>> {
    let mut start = Vec::new();
    blob.by_ref().take(4).read_to_end(&mut start)?;
    let compression = Compression::of(&start);
    let blob = BufReader::with_capacity(BUFFER_BYTES, io::Cursor::new(start).chain(blob));
    Ok(match compression {
        Compression::None => Box::new(blob),
        Compression::Gzip => Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(blob))),
        #[cfg(feature = "layers")]
        Compression::Zstd => Box::new(BufReader::with_capacity(BUFFER_BYTES, zstd::Decoder::with_buffer(blob)?)),
        #[cfg(not(feature = "layers"))]
        Compression::Zstd => {
            return Err(io::Error::other(
                "it is packed with zstd, and clusterfit was built without the feature layers",
            ));
        }
    })
}

/// Shows the bytes that pass to a closure, which may stop the reading with an error.
pub struct Watched<R, F>(pub R, pub F);

impl<R: Read, F: FnMut(&[u8]) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1(&buffer[..count]).map(|()| count)
    }
}

#[derive(Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::new_with_prefix(bytes))
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn hex(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub fn verify(self, expected: &Digest) -> Result<()> {
        let algorithm = expected.algorithm();
        ensure!(*algorithm == DigestAlgorithm::Sha256, "its digest uses {algorithm}, and only sha256 is supported");
        let found = self.hex();
        ensure!(found == expected.digest(), "its content has the digest sha256:{found}, and not {expected}");
        Ok(())
    }
}
