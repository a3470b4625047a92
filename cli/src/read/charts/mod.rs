//! Helm charts, rendered by the user's `helm`.

mod api_versions;
mod chart;
mod contents;
mod dependencies;
mod helmignore;
mod layer;
mod package;
mod release;
mod rendering;
mod shelf;
mod values;

pub use self::chart::Chart;
pub use self::layer::ValuesLayer;
pub use self::package::{ChartFolder, Package, is_archive, is_in_registry};
pub use self::release::{DEFAULT_NAME, HelmFlags, Installer, LastWord, PostRenderer, Purpose, Release};
pub use self::rendering::{Field, ObjectKey, Rendering};
pub use self::shelf::{Location, Prepared, Shelf};
pub use self::values::{NO_VALUES, ValuesEdit, assignment, is_global, is_visible, round_trip, spelled};
