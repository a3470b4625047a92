//! Helm charts, rendered by the user's `helm`.

mod api_versions;
mod chart;
mod contents;
mod helm;
mod helmignore;
mod package;
mod rendering;
mod values;

pub use self::chart::Chart;
pub(crate) use self::helm::SCHEMA_REFUSAL;
pub use self::helm::{Assignment, Helm, HelmFlags};
pub use self::package::{ChartFolder, Package, is_archive, is_in_registry};
pub use self::rendering::{Field, ObjectKey, Rendering};
pub use self::values::{
    Change, NO_VALUES, descendants, is_global, is_visible, last_name, names, put, round_trip, spelled, without_nulls,
};
