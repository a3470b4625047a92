//! Finds the objects in YAML and JSON, with those that a Template or an operator's bundle gives rise to.

mod collect;
mod encrypted;
mod file;
mod input;
mod likeness;
mod misspelt;
mod olm;
mod parameters;
mod template;

pub use self::likeness::looks_like_manifest;
