//! The engine as a Kubewarden policy.

mod advice;
pub(crate) mod cluster;
pub(crate) mod options;
pub(crate) mod protocol;
