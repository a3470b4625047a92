//! `pod-security`: Kubernetes' Pod Security admission, which judges a pod after its SCC has filled in its defaults.

mod labels;
mod level;
mod namespaces;
mod report;
mod standards;
mod syncer;

pub(crate) use labels::check_namespaces;
pub(super) use level::{Level, Levels, Setter};
pub(super) use namespaces::Namespaces;
pub(super) use report::PodSecurity;
