//! One pod or template that is up for judgement.

use super::trial::Writable;
use crate::model::pod::Pod;
use crate::model::spec::PodSpec;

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

impl<'c> Case<'c> {
    pub fn is_template(self) -> bool {
        matches!(self.role, Role::Template { .. })
    }

    pub fn stored(self) -> &'c [Pod<'c>] {
        match self.role {
            Role::Template { stored, .. } => stored,
            Role::Pod => &[],
        }
    }

    /// The same case after a change of its spec.
    pub fn with_spec(self, spec: &'c PodSpec<'c>) -> Self {
        Self { pod: Pod { spec, ..self.pod }, ..self }
    }
}
