//! Helm charts, rendered by the user's `helm`.

mod api_versions;
mod chart;
mod contents;
mod helmignore;
mod package;
mod release;
mod rendering;
mod values;

pub use self::api_versions::helm_for;
pub use self::chart::Chart;
pub use self::package::{ChartFolder, Package, is_archive, is_in_registry};
pub use self::release::{HelmFlags, Release};
pub use self::rendering::{Field, ObjectKey, Rendering};
pub use self::values::{
    NO_VALUES, ValuesEdit, assignment, descendants, is_global, is_visible, last_name, names, put, round_trip, spelled,
    without_nulls,
};
