//! The search for a chart's values. Nothing here knows a particular chart: what a key does is found by rendering again.

mod criteria;
mod found;
mod harm;
mod judged_rendering;
mod offer;
mod proposals;
mod renderings;
mod search;
mod side_effects;
mod switches;

pub use self::criteria::Criteria;
pub use self::found::FoundValues;
pub(super) use self::judged_rendering::JudgedRendering;
pub use self::offer::offer;
