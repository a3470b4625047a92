//! The sets of files that are judged together, so that each object meets every alternative that it may be installed with.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use clusterfit_policy::Outcome;

use super::check::check;
use crate::model::{Child, File, Input, Judged, Options, Role, Verdict};
use crate::read::{Alternative, Choice, choices};

pub struct Round {
    pub input: Input,
    /// For each of its files: the position in the whole input, if this round is meant for it.
    reported: Vec<Option<usize>>,
}

/// By the position of a choice, that of its alternative.
type Selection = BTreeMap<usize, usize>;

#[derive(Default)]
struct Plan {
    selection: Selection,
    reported: BTreeSet<usize>,
    /// Stray files may never be installed, and so grant nothing in the rounds that are not for them.
    has_strays: bool,
}

/// Empty if all the files are installed together.
pub fn rounds(files: &[File], options: &Options) -> Vec<Round> {
    let choices = choices(files, options.namespace.as_deref());
    let in_a_choice = BTreeSet::from_iter(choices.iter().flat_map(|it| &it.0).flat_map(|it| it.files.iter().copied()));
    let (strays, shared): (BTreeSet<_>, BTreeSet<_>) =
        (0..files.len()).filter(|file| !in_a_choice.contains(file)).partition(|file| files[*file].role == Role::Stray);
    if choices.is_empty() && strays.is_empty() {
        return Vec::new();
    }

    let with_reach = Vec::from_iter(choices.iter().enumerate().filter(|(_, choice)| has_reach(choice, files)));
    let mut plans = Vec::new();
    for (position, Choice(alternatives)) in choices.iter().enumerate() {
        for (own, Alternative { files, labels }) in alternatives.iter().enumerate() {
            for mut selection in companies(&with_reach, Some(position), labels) {
                selection.insert(position, own);
                add(&mut plans, Plan { selection, reported: files.clone(), has_strays: false });
            }
        }
    }
    for (reported, has_strays) in [(&shared, false), (&strays, true)].into_iter().filter(|(it, _)| !it.is_empty()) {
        for selection in companies(&with_reach, None, &BTreeSet::new()) {
            add(&mut plans, Plan { selection, reported: reported.clone(), has_strays });
        }
    }
    let round = |plan: Plan| {
        let chosen =
            |(position, choice): (usize, &Choice)| choice.0[*plan.selection.get(&position).unwrap_or(&0)].files.clone();
        let mut positions = BTreeSet::from_iter(choices.iter().enumerate().flat_map(chosen).chain(shared.clone()));
        positions.extend(strays.iter().filter(|_| plan.has_strays));
        // Pods cost the most to judge, and those of other files matter only to roles and to a Rollout that borrows one.
        let mut reported = plan.reported.iter().flat_map(|position| &files[*position].manifests);
        let needs_pods = reported.any(|it| it.identity.kind.ends_with("Role") || it.identity.kind == "Rollout");
        let file = |position: &usize| match &files[*position] {
            file if needs_pods || plan.reported.contains(position) => file.clone(),
            file => file.keeping(|it| it.identity.group() != "apps" && it.identity.group() != "batch"),
        };
        Round {
            input: Input::new(positions.iter().map(file).collect()),
            reported: positions.iter().map(|position| plan.reported.get(position).copied()).collect(),
        }
    };
    plans.into_iter().map(round).collect()
}

/// Whether it matters to other units which of the alternatives is installed.
fn has_reach(Choice(alternatives): &Choice, files: &[File]) -> bool {
    let reach = |alternative: &Alternative| {
        let manifests = alternative.files.iter().flat_map(|position| &files[*position].manifests);
        BTreeSet::from_iter(manifests.filter(|it| it.identity.has_reach()).map(|it| &it.json))
    };
    alternatives.windows(2).any(|pair| reach(&pair[0]) != reach(&pair[1]))
}

/// What a unit with these labels is judged with. Of each other choice that is the alternative whose labels match best,
/// such as `infra/prod` for `apps/prod`, or else each in turn.
fn companies(choices: &[(usize, &Choice)], own: Option<usize>, labels: &BTreeSet<String>) -> Vec<Selection> {
    let best = |Choice(alternatives): &Choice| {
        let likeness = Vec::from_iter(alternatives.iter().map(|it| it.labels.intersection(labels).count()));
        Vec::from_iter((0..alternatives.len()).filter(|at| likeness.get(*at) == likeness.iter().max()))
    };
    let others = choices.iter().filter(|(position, _)| Some(*position) != own);
    let candidates = Vec::from_iter(others.map(|(position, choice)| (*position, best(choice))));
    let turns = candidates.iter().map(|(_, best)| best.len()).max().unwrap_or(1);
    (0..turns)
        .map(|turn| candidates.iter().map(|(position, best)| (*position, best[turn % best.len()])).collect())
        .collect()
}

/// Joins it to the first plan that it does not contradict.
fn add(plans: &mut Vec<Plan>, new: Plan) {
    let agrees = |plan: &&mut Plan| {
        plan.has_strays == new.has_strays
            && new.selection.iter().all(|(choice, chosen)| plan.selection.get(choice).is_none_or(|it| it == chosen))
    };
    match plans.iter_mut().find(agrees) {
        Some(plan) => {
            plan.selection.extend(new.selection);
            plan.reported.extend(new.reported);
        }
        None => plans.push(new),
    }
}

/// Each object with its worst result, in the order of the input.
pub fn check_all<'r>(rounds: &'r [Round], options: &'r Options) -> Result<Vec<Judged<'r>>> {
    let mut worst = BTreeMap::<_, Judged<'r>>::new();
    for (round, Round { input, reported }) in rounds.iter().enumerate() {
        let files = input.files.iter().zip(reported).filter_map(|(file, position)| Some((file, (*position)?)));
        let mut places = HashMap::<_, _>::from_iter(files.flat_map(|(file, position)| {
            file.manifests.iter().enumerate().map(move |(index, it)| (it.id, (position, index)))
        }));
        let children = options.evidence.children.iter().filter_map(Child::manifest);
        places.extend(children.enumerate().map(|(index, it)| (it.id, (usize::MAX, index))));
        for object in check(input, options)? {
            if let Some(place) = places.get(&object.manifest.id)
                && worst.get(place).is_none_or(|earlier| badness(&object) > badness(earlier))
            {
                worst.insert(*place, Judged { round, ..object });
            }
        }
    }
    Ok(worst.into_values().collect())
}

fn badness(object: &Judged<'_>) -> (Verdict, usize, usize) {
    let errors =
        object.reports.iter().filter(|report| matches!(report.outcome, Outcome::Refused | Outcome::Unanswered));
    (object.verdict, errors.count(), object.reports.len())
}
