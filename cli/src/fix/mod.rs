//! `clusterfit fix`: the engine's repairs, applied to the text as it was written.

mod editor;
mod foreign;
pub mod kustomize;
mod lists;
mod patch;
mod repair;
mod rewrite;
mod stream;
mod targets;
mod write;

pub use foreign::Foreign;
pub use repair::{Repaired, RepairedTexts, drop_unwritable, repair, withhold};
pub use rewrite::{Rewritten, rewrite};
pub use stream::stream;
pub use targets::{ensure_built, ensure_writable, only_chart, overlay_in, overlay_to_patch};
pub use write::write;
