//! What a walk leaves out, and why.

use std::path::PathBuf;

use clusterfit_policy::text::list;
use serde::Serialize;

use crate::text::shown_path;

/// A file, or a folder with all that is in it.
#[derive(Clone, Debug)]
pub struct PassedOver {
    pub path: PathBuf,
    pub reason: Reason,
}

impl PassedOver {
    /// A sentence for what a project's own patterns leave out, since a pattern may cover more than was meant.
    pub fn by_choice(all: &[Self]) -> impl Iterator<Item = String> {
        let causes = [(Reason::Ignored, "Git ignores them"), (Reason::Excluded, "they are excluded")];
        causes.into_iter().filter_map(|(reason, cause)| {
            let names = Vec::from_iter(all.iter().filter(|it| it.reason == reason).map(|it| shown_path(&it.path)));
            (!names.is_empty()).then(|| format!("These were passed over, since {cause}: {}.", list(names)))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Hidden,
    /// By Git's rules.
    Ignored,
    Excluded,
    /// A folder that a package manager fills.
    Dependencies,
    /// Another path leads to it, or it is a link to a folder above itself.
    Repeated,
    NoManifest,
    LibraryChart,
    /// It belongs to a kustomization that is broken, or to a component that no overlay uses.
    Fragment,
}
