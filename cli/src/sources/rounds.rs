//! Keeps apart what cannot be installed together.
//!
//! Two overlays that define the same object are alternatives, such as `dev` and `prod`. Judged together, a RoleBinding
//! of one would admit the pods of the other.

use std::collections::{HashMap, HashSet};

use crate::input::{File, Input, Role};

type ObjectName<'f> = (&'f str, &'f str, Option<&'f str>, &'f str);

fn object_names(file: &File) -> HashSet<ObjectName<'_>> {
    let identities = file.manifests.iter().map(|manifest| &manifest.identity);
    identities.map(|it| (it.group(), it.kind.as_str(), it.namespace.as_deref(), it.name.as_str())).collect()
}

/// The sets of files to judge. A rendered file with an alternative is in one set, and a plain file is in all.
/// Stray files come in a last set, since they may never be installed and so grant nothing to the others.
pub fn rounds(files: &[File]) -> Vec<Input> {
    let is_rendered = |file: &File| file.role == Role::Rendered;
    let names =
        Vec::from_iter(files.iter().map(|file| if is_rendered(file) { object_names(file) } else { HashSet::new() }));
    let mut definitions = HashMap::<_, usize>::new();
    names.iter().flatten().for_each(|name| *definitions.entry(name).or_default() += 1);

    let mut taken: Vec<HashSet<ObjectName<'_>>> = vec![HashSet::new()];
    let mut first_free_round = |names: &HashSet<_>| {
        let round = taken.iter().position(|taken| taken.is_disjoint(names)).unwrap_or(taken.len());
        taken.resize_with(taken.len().max(round + 1), HashSet::new);
        taken[round].extend(names);
        round
    };
    let has_alternative = |names: &HashSet<_>| names.iter().any(|name| definitions[name] > 1);
    let own_rounds = Vec::from_iter(names.iter().map(|names| has_alternative(names).then(|| first_free_round(names))));
    let files_in = |round, with_strays: bool| {
        let chosen = files.iter().zip(&own_rounds).filter(|(_, own)| own.is_none_or(|own| own == round));
        let chosen = chosen.map(|(file, _)| file).filter(|file| with_strays || file.role != Role::Stray);
        Input::new(chosen.cloned().collect())
    };
    let strays = files.iter().any(|file| file.role == Role::Stray).then(|| files_in(0, true));
    (0..taken.len()).map(|round| files_in(round, false)).chain(strays).collect()
}

/// False if one set would have all the files.
pub fn are_needed(files: &[File]) -> bool {
    let count = |role| files.iter().filter(|file| file.role == role).count();
    count(Role::Rendered) > 1 || count(Role::Stray) > 0
}
