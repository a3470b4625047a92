//! Holds every cure that claims a proof to the same checks, on all the manifests that the tests have.

use std::path::Path;

use clusterfit::cure::grant::grants;
use clusterfit::cure::repair;
use clusterfit::judge::check;
use clusterfit::model::{Cure, Input, Judged, Options, Proof, Severity};
use clusterfit::text::Source;
use clusterfit_policy::{Edit, Finding};
use serde_json::Value;
use walkdir::WalkDir;

use crate::support::*;

fn options() -> Options {
    Options { namespace: Some("shop".into()), ..Options::default() }
}

fn objects_of(input: &Input) -> Vec<Value> {
    input.manifests().map(|manifest| serde_json::from_str(&manifest.json).unwrap()).collect()
}

/// The JSON pointers at which two values differ.
fn differences(pointer: String, before: &Value, after: &Value) -> Vec<String> {
    let keys = |value: &Value| Vec::from_iter(value.as_object().into_iter().flat_map(|map| map.keys().cloned()));
    match (before, after) {
        _ if before == after => Vec::new(),
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            let below = |key: String| {
                differences(
                    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
                    &before[&key],
                    &after[&key],
                )
            };
            [keys(before), keys(after)].concat().into_iter().flat_map(below).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            (0..old.len()).flat_map(|at| differences(format!("{pointer}/{at}"), &old[at], &new[at])).collect()
        }
        _ => vec![pointer],
    }
}

/// One cure of one report, by the positions that find it again.
struct Case<'c> {
    input: &'c Input,
    object: usize,
    report: usize,
    cure: &'c Cure,
}

impl Case<'_> {
    /// The object with this cure as the only one of its only report.
    fn judged<'j>(&'j self, options: &'j Options) -> Judged<'j> {
        let mut object = check(self.input, options).unwrap().swap_remove(self.object);
        object.reports = vec![object.reports.swap_remove(self.report)];
        (object.reports[0].cures, object.repairs) = (vec![self.cure.clone()], self.cure.edits());
        object
    }

    /// The input with its edits, and the cluster with its grants.
    fn applied(&self) -> (Input, Options) {
        let (before, mut after) = (options(), options());
        let mut object = self.judged(&before);
        let input = repair(self.input, std::slice::from_ref(&object)).unwrap().input;
        // `grant` prints only what takes no edit, and these are made now.
        if let [clusterfit::model::Step::Admission(clusterfit_policy::Cure::Grant { first, .. })] =
            &mut object.reports[0].cures[0].steps[..]
        {
            *first = None;
        }
        after.existing = Input::parse([Source::new("grants", grants(&[object], Severity::Note).yaml)]).unwrap();
        (input, after)
    }

    fn problem(&self) -> Option<String> {
        let (before, (input, after)) = (options(), self.applied());
        let object = self.judged(&before);
        let position = self.input.manifests().position(|own| std::ptr::eq(own, object.manifest)).unwrap();
        let (cured, edits) = (check(&input, &after).unwrap(), self.cure.edits());
        let mut cured =
            cured.into_iter().find(|it| std::ptr::eq(it.manifest, input.manifests().nth(position).unwrap()));

        let report = &object.reports[0];
        let is_old = |new: &&Finding| report.findings.iter().any(|old| (old.rule, &old.path) == (new.rule, &new.path));
        let alike = cured.iter().flat_map(|it| &it.reports).filter(|it| it.outcome == report.outcome);
        if let Some(left) = alike.flat_map(|it| &it.findings).find(is_old) {
            return Some(format!("the finding is still there: {left}"));
        }
        let (old, new) = (objects_of(self.input), objects_of(&input));
        // Removing an item of a list changes the list.
        let is_edited = |pointer: &&String| {
            edits
                .iter()
                .map(|edit: &Edit| edit.path.pointer())
                .any(|at| at.starts_with(*pointer) || pointer.starts_with(&at))
        };
        if let Some(other) = differences(String::new(), &old[position], &new[position]).iter().find(|it| !is_edited(it))
        {
            return Some(format!("{other} has changed too"));
        }
        let is_alone = object.manifest.path().steps().is_empty();
        if is_alone && (0..old.len()).any(|at| at != position && old[at] != new[at]) {
            return Some("another object has changed".into());
        }
        cured.as_mut()?.repairs.retain(|edit| edits.iter().any(|made| made.path == edit.path));
        (objects_of(&repair(&input, cured.as_slice()).unwrap().input) != new)
            .then(|| "a second pass changes more".into())
    }
}

/// Returns how many cures were held to the checks.
fn assert_sound(folder: &str) -> usize {
    let is_yaml = |path: &Path| path.extension().is_some_and(|ending| ending == "yaml");
    let files = WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let (mut count, mut problems, options) = (0, Vec::new(), options());
    for file in files.filter(|file| is_yaml(file) && file.metadata().unwrap().len() < 100_000) {
        // Some are broken on purpose.
        let Ok(input) = Source::read(&file).and_then(|source| Input::parse([source])) else { continue };
        for (object, judged) in check(&input, &options).unwrap_or_default().iter().enumerate() {
            for (report, cures) in judged.reports.iter().map(|report| &report.cures).enumerate() {
                for cure in cures.iter().filter(|cure| cure.proof == Proof::Admitted) {
                    count += 1;
                    let problem = Case { input: &input, object, report, cure }.problem();
                    problems.extend(
                        problem.map(|it| format!("{}: {}: {it}", file.display(), clusterfit::report::clause(cure))),
                    );
                }
            }
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    count
}

#[test]
fn each_proven_cure_applies_cures_settles_and_changes_nothing_else() {
    assert!(assert_sound(&in_repository("test_data")) + assert_sound(&in_repository("examples")) > 50);
}

#[test]
#[ignore = "needs CORPUS"]
fn so_does_each_on_the_corpus() {
    assert!(assert_sound(&std::env::var("CORPUS").unwrap()) > 50);
}
