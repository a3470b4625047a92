//! The search for a chart's values. Nothing here knows a particular chart: what a key does is found by rendering again.

mod answer;
mod candidate;
mod experiments;
mod harm;
mod offer;
mod proposals;
mod search;
mod side_effects;
mod switches;

pub use self::answer::{Cure, cure};
pub use self::candidate::Terms;
pub use self::offer::offer;
