//! Which parts of the input cannot be installed together.
//!
//! A unit is a chart, an overlay or the files of one folder. Two that define the same object are alternatives, such as
//! `dev` and `prod`. Judged together, a RoleBinding of one would admit the pods of the other.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::rivals::{environments, rivals, words};
use crate::model::{File, Role};
use crate::text::real_path;

/// Of its alternatives, exactly one is installed.
pub struct Choice(pub Vec<Alternative>);

pub struct Alternative {
    /// The positions of its files in the input. A file may be in several.
    pub files: BTreeSet<usize>,
    /// The words of its paths that not all of the others have, such as `prod`.
    pub labels: BTreeSet<String>,
}

struct Unit {
    /// A real path. For plain files it is their folder, or the file itself if a neighbour defines one of its objects.
    path: PathBuf,
    /// What its neighbours share with it.
    folder: PathBuf,
    files: Vec<usize>,
}

/// For each unit, those that cannot be installed with it.
type Conflicts = Vec<BTreeSet<usize>>;

/// `home` is the namespace of the objects that name none. The order of the files does not matter.
pub fn choices(files: &[File], home: Option<&str>) -> Vec<Choice> {
    let rivals = rivals(files, home);
    if rivals.is_empty() {
        return Vec::new();
    }
    let units = units(files, &rivals);
    let conflicts = conflicts(&units, &rivals);
    let mut left = BTreeSet::from_iter((0..units.len()).filter(|unit| !conflicts[*unit].is_empty()));
    let mut choices = Vec::new();
    while let Some(first) = left.pop_first() {
        let mut connected = vec![first];
        let mut done = 0;
        while let Some(unit) = connected.get(done) {
            connected.extend(conflicts[*unit].iter().filter_map(|other| left.take(other)).collect::<Vec<_>>());
            done += 1;
        }
        connected.sort_unstable();
        choices.push(choice(&compatible_sets(&connected, &conflicts), &units));
    }
    adopt_by_environment(&mut choices, files);
    choices
}

/// A file with no rival belongs to the alternatives whose environment its path names, as `rbac/dev` does to `apps/dev`.
fn adopt_by_environment(choices: &mut [Choice], files: &[File]) {
    let taken = BTreeSet::from_iter(choices.iter().flat_map(|it| &it.0).flat_map(|it| it.files.iter().copied()));
    for (position, file) in files.iter().enumerate().filter(|(at, file)| file.is_installed() && !taken.contains(at)) {
        let own = environments(file);
        let is_named = |alternative: &Alternative| !alternative.labels.is_disjoint(&own);
        // One choice is enough, since the others are paired with it by the same words.
        let choice = choices.iter_mut().find(|choice| choice.0.iter().any(is_named));
        for alternative in choice.into_iter().flat_map(|choice| &mut choice.0).filter(|it| is_named(it)) {
            alternative.files.insert(position);
        }
    }
}

/// Sorted by path.
fn units(files: &[File], rivals: &BTreeSet<Vec<usize>>) -> Vec<Unit> {
    let folders = Vec::from_iter(files.iter().map(|file| match (&file.role, &file.source.path) {
        (Role::Rendered(path), _) => real_path(path),
        (_, Some(path)) => real_path(path.parent().unwrap_or(path)),
        (_, None) => PathBuf::from(&file.source.name),
    }));
    let mut apart = BTreeSet::new();
    for rivals in rivals {
        let mut by_folder = HashMap::<_, Vec<usize>>::new();
        rivals.iter().for_each(|position| by_folder.entry(&folders[*position]).or_default().push(*position));
        apart.extend(by_folder.into_values().filter(|neighbours| neighbours.len() > 1).flatten());
    }
    let mut units = BTreeMap::new();
    for (position, (file, folder)) in files.iter().zip(folders).enumerate().filter(|(_, (it, _))| it.is_installed()) {
        let own_name = Path::new(&file.source.name).file_name().filter(|_| apart.contains(&position));
        let path = own_name.map_or_else(|| folder.clone(), |name| folder.join(name));
        units.entry(path.clone()).or_insert(Unit { path, folder, files: Vec::new() }).files.push(position);
    }
    units.into_values().collect()
}

fn conflicts(units: &[Unit], rivals: &BTreeSet<Vec<usize>>) -> Conflicts {
    let of_files = units.iter().enumerate().flat_map(|(unit, it)| it.files.iter().map(move |file| (*file, unit)));
    let unit_of = HashMap::<_, _>::from_iter(of_files);
    let rival_units =
        BTreeSet::from_iter(rivals.iter().map(|files| BTreeSet::from_iter(files.iter().map(|it| unit_of[it]))));
    let pairs =
        rival_units.iter().flat_map(|all| all.iter().flat_map(|one| all.iter().map(move |other| (*one, *other))));
    let mut conflicts = vec![BTreeSet::new(); units.len()];
    let mut sides = BTreeSet::new();
    for (one, other) in pairs.filter(|(one, other)| one != other) {
        sides.insert((side(units, one, other), side(units, other, one)));
    }
    for (ours, theirs) in sides {
        ours.iter().for_each(|unit| conflicts[*unit].extend(&theirs));
    }
    conflicts
}

/// The units that belong with one of two rivals. With `dev/app` against `prod/app`, that is all below `dev`.
fn side(units: &[Unit], one: usize, other: usize) -> Vec<usize> {
    let (ours, theirs) = (&units[one].folder, &units[other].folder);
    if theirs.starts_with(ours) {
        return vec![one];
    }
    let fork = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count() + 1;
    let is_mirrored = !ours.starts_with(theirs) && ours.iter().skip(fork).eq(theirs.iter().skip(fork));
    let root = if is_mirrored { PathBuf::from_iter(ours.iter().take(fork)) } else { ours.clone() };
    let first = units.partition_point(|unit| unit.path < root);
    let below = (first..units.len()).take_while(|unit| units[*unit].path.starts_with(&root));
    below.filter(|unit| is_mirrored || units[*unit].folder == root).collect()
}

/// Sets of units that can be installed together, with each unit in at least one.
fn compatible_sets(units: &[usize], conflicts: &Conflicts) -> Vec<BTreeSet<usize>> {
    let mut sets = Vec::<BTreeSet<usize>>::new();
    for unit in units {
        if !sets.iter().any(|set| set.contains(unit)) {
            let mut set = BTreeSet::from([*unit]);
            // Those that are in no set yet go first, which keeps the sets few.
            let (fresh, taken): (Vec<usize>, Vec<usize>) =
                units.iter().partition(|it| sets.iter().all(|set| !set.contains(it)));
            for other in fresh.into_iter().chain(taken) {
                if conflicts[other].is_disjoint(&set) {
                    set.insert(other);
                }
            }
            sets.push(set);
        }
    }
    sets
}

fn choice(sets: &[BTreeSet<usize>], units: &[Unit]) -> Choice {
    let words = |set: &BTreeSet<usize>| {
        BTreeSet::from_iter(set.iter().flat_map(|unit| words(&units[*unit].path.to_string_lossy())))
    };
    let common = sets.iter().map(words).reduce(|common, more| &common & &more).unwrap_or_default();
    let alternative = |set: &BTreeSet<usize>| Alternative {
        files: set.iter().flat_map(|unit| units[*unit].files.iter().copied()).collect(),
        labels: &words(set) - &common,
    };
    Choice(sets.iter().map(alternative).collect())
}
