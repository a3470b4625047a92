//! Which files define the same object in a way that shows that they are not installed together.

use std::collections::{BTreeSet, HashMap};

use crate::model::{File, Manifest, Role};

const ENVIRONMENTS: [&str; 13] = [
    "dev",
    "development",
    "local",
    "preprod",
    "prod",
    "production",
    "qa",
    "sandbox",
    "stage",
    "staging",
    "test",
    "testing",
    "uat",
];

/// The words of a path, in lower case.
pub(super) fn words(path: &str) -> BTreeSet<String> {
    path.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect()
}

/// Those in the file's path that name an environment, such as `prod`.
pub(super) fn environments(file: &File) -> BTreeSet<String> {
    environments_in(&file.source.name)
}

pub(super) fn environments_in(path: &str) -> BTreeSet<String> {
    words(path).into_iter().filter(|word| ENVIRONMENTS.contains(&word.as_str())).collect()
}

/// Each set of such files, by their positions. `home` is the namespace of the objects that name none.
pub fn rivals(files: &[File], home: Option<&str>) -> BTreeSet<Vec<usize>> {
    let mut definitions = HashMap::<_, Vec<(usize, &Manifest)>>::new();
    for (position, file) in files.iter().enumerate().filter(|(_, file)| files.len() > 1 && file.is_installed()) {
        for manifest @ Manifest { identity: it, .. } in &file.manifests {
            let name = (it.group(), &it.kind, it.namespace.as_deref().or(file.home.as_deref()).or(home), &it.name);
            definitions.entry(name).or_default().push((position, manifest));
        }
    }
    let (mut rivals, mut sharing) = (BTreeSet::new(), BTreeSet::new());
    for all in definitions.values().filter(|all| all.len() > 1) {
        let mut positions = Vec::from_iter(all.iter().map(|(position, _)| *position));
        positions.dedup();
        if may_be_shared(all, files) { &mut sharing } else { &mut rivals }.insert(positions);
    }
    let environments = Vec::from_iter(files.iter().filter(|_| !sharing.is_empty()).map(environments));
    let are_apart = |one: usize, other: usize| {
        !environments[one].is_subset(&environments[other]) && !environments[other].is_subset(&environments[one])
    };
    for all in &sharing {
        let pairs =
            all.iter().flat_map(|one| all.iter().filter(move |other| one < *other).map(move |other| [*one, *other]));
        rivals.extend(pairs.filter(|[one, other]| are_apart(*one, *other)).map(Vec::from));
    }
    rivals.retain(|positions| positions.len() > 1);
    rivals
}

/// The parts of one installation often each bring their Namespace, or a copy of a CRD or a service account.
fn may_be_shared(definitions: &[(usize, &Manifest)], files: &[File]) -> bool {
    let (_, first) = definitions[0];
    let are_copies = || definitions.iter().all(|(_, other)| other.json == first.json);
    match first.identity.kind.as_str() {
        "Namespace" => true,
        "CustomResourceDefinition" => are_copies(),
        _ if definitions.iter().all(|(position, _)| matches!(files[*position].role, Role::Rendered(_))) => false,
        _ => {
            let group = first.identity.group();
            (!group.contains('.') || group.ends_with(".k8s.io")) && !first.lists_containers() && are_copies()
        }
    }
}
