//! Proposes cures, proves them, and applies them to the user's own files.

mod foreign;
pub mod grant;
pub mod in_place;
pub mod kustomize;
mod manifests;
mod patch;
mod stream;
mod targets;
pub mod templates;
pub mod values;

pub use self::foreign::Foreign;
pub use self::kustomize::{Patched, component};
pub use self::manifests::{Repaired, RepairedTexts, drop_unwritable, repair, withhold};
pub use self::stream::stream;
pub use self::targets::{ensure_built, ensure_writable, only_chart, overlay_in, overlay_to_patch};
