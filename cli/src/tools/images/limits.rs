//! How much of an image is read. An image past one of these limits stays unknown.

pub const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

pub const LAYERS: usize = 256;
/// Files, folders and links, in one layer and in the whole image.
pub const FILES: usize = 2_000_000;
/// Linux's own limits on a path, and on the links that are followed in it.
pub const PATH_BYTES: usize = 4096;
pub const LINKS: usize = 40;
/// A manifest, an index or a configuration.
pub const DOCUMENT_BYTES: u64 = 16 * MIB;
/// The headers of one file, which the tar reader holds in memory.
pub const HEADER_BYTES: u64 = MIB;
/// The paths and the text that are kept of one layer.
pub const TABLE_BYTES: u64 = 256 * MIB;

pub const PAST_UNPACKED_LIMIT: &str = "it unpacks past the limit of 1 GiB plus 200 times its size, and 64 GiB at most";

/// What a blob of this size may unpack to.
pub fn unpacked_limit(size: u64) -> u64 {
    size.saturating_mul(200).saturating_add(GIB).min(64 * GIB)
}
