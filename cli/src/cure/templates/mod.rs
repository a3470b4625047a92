//! Edits a chart's own templates, so that its IDs apply everywhere but on OpenShift.

mod patch;
mod sites;

pub use self::patch::patch_chart;
