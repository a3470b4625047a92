//! Other programs and servers, with one way to run a process. Nothing here knows a rule.

#[cfg(feature = "network")]
pub mod api_server;
mod cache_folder;
mod container_tool;
mod downloads;
pub mod git;
pub mod helm;
pub mod images;
mod interrupt;
mod memo;
mod process;
mod progress;
mod replace;
mod temporary;

pub use self::container_tool::{ContainerTool, Kind, MAPPED_IDS, Made, PROXY_VARIABLES, Program};
pub use self::downloads::{Downloads, Wanted};
pub use self::git::IgnoreRules;
pub use self::memo::Memo;
pub use self::process::{Process, text_of};
pub use self::progress::Progress;
pub use self::replace::write;
pub use self::temporary::PrivateFolder;
