//! File names in messages.

use std::path::Path;

use clusterfit_policy::text::is_invisible;

/// A path for a message, with nothing in it that could start a line or steer a terminal.
pub fn shown_path(path: &Path) -> String {
    path.to_string_lossy().replace(is_invisible, "?")
}
