//! `.clusterfit.yaml`: a project's flags and its accepted exceptions.

mod accept;
mod exception;
mod file;
mod flags;
mod paths;
mod syntax;

pub use self::accept::accept;
pub use self::file::Config;
pub use self::flags::{CONFIG_FLAG, with_defaults};
