//! Helm charts: rendering them, and answering in their values.
//!
//! Nothing here knows a particular chart. What a values key does is found by changing it and rendering again.

mod api_versions;
mod chart;
mod contents;
mod cure;
mod harm;
mod helm;
mod helmignore;
mod lab;
mod offer;
mod outline;
mod package;
pub(crate) mod place;
mod probe;
mod proposals;
mod rendering;
mod search;
mod side_effects;
mod switches;
mod templates;
mod trace;
mod trial;
mod values;

pub use chart::Chart;
pub use cure::{Cure, cure};
pub use helm::{Assignment, Helm, HelmFlags};
pub use offer::offer;
pub use package::{ChartFolder, is_archive, is_in_registry};
pub(crate) use trace::trace_chart;
pub use trial::Terms;
pub use values::{NO_VALUES, round_trip};
