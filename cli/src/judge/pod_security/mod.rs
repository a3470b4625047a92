//! `pod-security`: Kubernetes' Pod Security admission, which judges a pod after its SCC has filled in its defaults.

mod labels;
mod level;
mod namespaces;
mod report;
mod standards;
mod syncer;

pub(crate) use self::labels::check_namespaces;
pub use self::level::{Level, Levels, Setter};

pub use self::report::PodSecurity;
