//! The pods of custom resources.

mod known;
mod support;
mod unknown;
