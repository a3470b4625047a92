//! What the checks return: plain data, with no sentence in it.

pub(crate) mod listed;
pub(crate) mod namespaces;
pub(crate) mod owners;
pub(crate) mod pods;
pub(crate) mod repairs;
pub(crate) mod violations;
mod whole;

pub(crate) use whole::{Limit, Matter, Objection, Verdict};
