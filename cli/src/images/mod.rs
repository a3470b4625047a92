//! Container images: where they come from, and what they hold.

#[derive(Default)]
pub struct Images {}
