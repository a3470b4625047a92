//! Leads a rendered field back to the value, the template or the patch that it comes from.

mod all;
mod chart;
mod outline;
mod overlay;
mod probe;
mod templates;

pub use self::all::{by_chart, judged_in_place, trace, trace_charts, without_repeats};
pub use self::probe::{Probe, ValueOrigin};
pub use self::templates::{Author, all_actions, openshift_apis, references};
