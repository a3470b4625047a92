//! One pod or template that is up for judgement.

use super::pod::Pod;
use super::trial::Writable;

#[derive(Clone, Copy)]
pub(crate) enum Role<'r> {
    Pod,
    Template {
        /// The templates of the stored object, on UPDATE.
        stored: &'r [Pod<'r>],
        is_immutable: bool,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Case<'c> {
    pub pod: Pod<'c>,
    pub role: Role<'c>,
    pub writable: Writable<'c>,
}

impl Case<'_> {
    pub fn is_template(self) -> bool {
        matches!(self.role, Role::Template { .. })
    }
}
