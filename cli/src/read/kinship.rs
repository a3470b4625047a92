//! The kustomizations that the user has not named, and that depend on what they have.

use std::path::Path;
use std::sync::Arc;

use super::kustomization::{Kustomization, file_in, is_named_as_one};
use super::overlay::Overlay;
use super::walk::{Sought, Walk};
use crate::text::{Drafts, Patterns, Repository, real_path};

/// The kustomization that uses this file, if there is one in the working folder or beside the file.
pub fn user_of(file: &Path) -> Option<Kustomization> {
    let nearby = [Path::new(""), file.parent()?].into_iter().filter_map(file_in);
    let mut kustomizations = nearby.filter_map(|own| Kustomization::read(&own, &Drafts::default()).ok()?);
    let uses_it = |layer: &&Kustomization| layer.files.iter().any(|used| real_path(used) == real_path(file));
    kustomizations.find(|it| it.layers().iter().any(uses_it))
}

/// The file of another kustomization that builds on this one, in its repository or among the `gathered` ones.
pub fn includer_of(base: &Kustomization, gathered: &[Overlay]) -> Option<String> {
    let paths = &[Repository::around(&base.folder).root().to_owned()];
    let walked =
        Walk { paths, excluded: &Patterns::default(), follows_ignore_rules: true, sought: Sought::MANIFESTS }.run();
    let files = walked.found.iter().filter(|file| is_named_as_one(file));
    let others = files.filter_map(|file| Kustomization::read(file, &Drafts::default()).ok()?).map(Arc::new);
    let includes_it =
        |it: &Arc<Kustomization>| it.layers().iter().skip(1).any(|layer| layer.real_folder == base.real_folder);
    gathered
        .iter()
        .map(|it| it.kustomization().clone())
        .chain(others)
        .find(includes_it)
        .map(|it| it.source.name.clone())
}
