//! The engine as a Kubewarden policy.

mod advice;
pub mod cluster;
pub(crate) mod options;
pub mod protocol;
