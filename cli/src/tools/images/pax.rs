//! The PAX records of a file in a layer. The tar crate splits them at each newline, which a binary value may hold, and
//! then misses that record and the owner or path after it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use tar::{EntryType, Header};

pub const BLOCK_BYTES: usize = 512;

#[derive(Default)]
pub struct Records<'r>(BTreeMap<&'r [u8], &'r [u8]>);

impl<'r> Records<'r> {
    /// `headers` is all that the tar has between the content of the file before and that of this one.
    pub fn among(mut headers: &'r [u8]) -> Result<Self> {
        while let Some((block, rest)) = headers.split_at_checked(BLOCK_BYTES) {
            let header = Header::from_byte_slice(block);
            let size = usize::try_from(header.entry_size()?)?;
            match header.entry_type() {
                EntryType::XHeader => {
                    return rest.get(..size).and_then(Self::parse).context("a file's PAX header is malformed");
                }
                EntryType::GNULongName | EntryType::GNULongLink => {
                    headers = rest.get(size.div_ceil(BLOCK_BYTES).saturating_mul(BLOCK_BYTES)..).unwrap_or_default();
                }
                _ => break,
            }
        }
        Ok(Self::default())
    }

    /// Each is `LENGTH KEY=VALUE` and a newline, and its length counts all of that.
    fn parse(mut rest: &'r [u8]) -> Option<Self> {
        let mut records = BTreeMap::new();
        while !rest.is_empty() {
            let space = memchr::memchr(b' ', rest)?;
            let (record, after) = rest.split_at_checked(str::from_utf8(&rest[..space]).ok()?.parse().ok()?)?;
            let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
            let equals = memchr::memchr(b'=', pair)?;
            records.insert(&pair[..equals], &pair[equals + 1..]);
            rest = after;
        }
        Some(Self(records))
    }

    /// An empty value leaves the file's own header in force.
    pub fn get(&self, key: &str) -> Option<&'r [u8]> {
        self.0.get(key.as_bytes()).copied().filter(|value| !value.is_empty())
    }

    pub fn number(&self, key: &str) -> Result<Option<u64>> {
        let parse = |value| String::from_utf8_lossy(value).parse().with_context(|| format!("its {key} is no number"));
        self.get(key).map(parse).transpose()
    }
}
