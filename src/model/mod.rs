//! Plain data. Nothing here imports anything of ours but `json` and `text`.

pub mod access;
pub(crate) mod annotations;
pub mod builtin_kinds;
pub(crate) mod crd;
pub mod grant;
pub(crate) mod hazard;
pub(crate) mod id_profile;
pub mod ids;
pub(crate) mod image;
pub mod kinds;
pub mod names;
pub mod namespace;
pub mod object;
pub mod pod;
mod points;
pub mod pool;
pub(crate) mod powers;
pub(crate) mod profile;
pub(crate) mod ranges;
pub(crate) mod release;
pub mod request;
pub(crate) mod rule;
pub mod scc;
mod scc_fields;
pub mod spec;
pub mod stock;
pub mod sysctl;
