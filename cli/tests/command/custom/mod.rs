//! The pods of custom resources.
