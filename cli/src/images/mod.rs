//! Container images: where they come from, and what they hold.

mod capabilities;

pub use self::capabilities::Capabilities;

#[derive(Default)]
pub struct Images {}
