//! Plain data. Nothing here imports anything of ours but `json` and `text`.

pub(crate) mod access;
pub(crate) mod annotations;
pub(crate) mod builtin_kinds;
pub(crate) mod crd;
pub(crate) mod grant;
pub(crate) mod hazard;
pub(crate) mod id_profile;
pub(crate) mod ids;
pub(crate) mod image;
pub(crate) mod kinds;
pub(crate) mod names;
pub(crate) mod namespace;
pub(crate) mod object;
pub(crate) mod pod;
mod points;
pub(crate) mod pool;
pub(crate) mod powers;
pub(crate) mod profile;
pub(crate) mod ranges;
pub(crate) mod release;
pub(crate) mod request;
pub(crate) mod rule;
pub(crate) mod scc;
mod scc_fields;
pub(crate) mod spec;
pub(crate) mod stock;
pub(crate) mod sysctl;
