//! Holds every cure that claims a proof to the same checks: on the project's manifests, on the corpus, and on the input
//! of each test that calls [`crate::support::check`].

use std::path::Path;

use clap::Parser;
use clusterfit::commands::{Common, Loaded};
use clusterfit::cure::grant::grants;
use clusterfit::cure::repair;
use clusterfit::judge::Applied;
use clusterfit::model::{Cure, File, Input, Judged, Proof, Severity, Step, Verdict};
use clusterfit::read::Reach;
use clusterfit::text::Source;
use clusterfit_policy::{Edit, Finding};
use serde_json::Value;
use walkdir::WalkDir;

use crate::support::*;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    common: Common,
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
    loaded: &'c Loaded,
    object: usize,
    report: usize,
    cure: &'c Cure,
}

impl Case<'_> {
    /// The object with this cure as the only one of its only report.
    fn judged(&self) -> Judged<'_> {
        let mut object = self.loaded.installation.judge(&self.loaded.options).unwrap().swap_remove(self.object);
        object.reports = vec![object.reports.swap_remove(self.report)];
        (object.reports[0].cures, object.repairs) = (vec![self.cure.clone()], self.cure.all_edits());
        // `grant` prints only what takes no edit, and these are made too.
        if let [Step::Admission(clusterfit_policy::Cure::Grant { first, .. })] =
            &mut object.reports[0].cures[0].steps[..]
        {
            *first = None;
        }
        object
    }

    fn problem(&self) -> Option<String> {
        let (Loaded { installation, options }, object) = (self.loaded, [self.judged()]);
        let (before, granted) = (&installation.sources.input, grants(&object, Severity::Note));
        // These go into the policy's settings, which the tests of `grant` cover.
        granted.profiles.is_empty().then_some(())?;
        let edited = installation.with(Applied::Texts(repair(before, &object).unwrap().input));
        let cured = edited.with(Applied::Grants(File::parse(Source::new("grants", granted.yaml)).unwrap()));
        let (after, [object]) = (&edited.sources.input, object);
        let position = before.manifests().position(|own| own.id == object.manifest.id).unwrap();
        let is_meant = |it: &Judged<'_>| it.manifest.id == after.manifests().nth(position).unwrap().id;
        let mut cured = cured.judge(options).unwrap().into_iter().find(is_meant);

        let report = &object.reports[0];
        let is_old = |new: &&Finding| report.findings.iter().any(|old| (old.rule, &old.path) == (new.rule, &new.path));
        let alike = cured.iter().flat_map(|it| &it.reports).filter(|it| it.outcome == report.outcome);
        if let Some(left) = alike.flat_map(|it| &it.findings).find(is_old) {
            return Some(format!("the finding is still there: {left}"));
        }
        let (old, new, edits) = (objects_of(before), objects_of(after), &object.repairs);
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
        (objects_of(&repair(after, cured.as_slice()).unwrap().input) != new)
            .then(|| "a second pass changes more".into())
    }
}

/// Whether `fix` ends each refusal with the cure that `check` puts first.
fn fix_takes_the_best_cure(object: &Judged<'_>) -> bool {
    let refusals = object.reports.iter().filter(|report| report.outcome == clusterfit_policy::Outcome::Refused);
    let is_made =
        |cure: &Cure| !cure.all_edits().is_empty() && cure.all_edits().iter().all(|edit| object.repairs.contains(edit));
    object.verdict != Verdict::Repairable || refusals.flat_map(|report| report.cures.first()).all(is_made)
}

/// Returns how many cures were held to the checks, which is at most `most`.
#[track_caller]
pub fn assert_sound(file: &str, flags: &[&str], most: usize) -> usize {
    let flags = Flags::try_parse_from([&["check", file], flags].concat()).ok();
    // Some inputs are broken on purpose, and some flags belong to one command.
    let Some(loaded) = flags.and_then(|flags| flags.common.load(Reach::Paths).ok()) else { return 0 };
    let (objects, mut cases) = (loaded.installation.judge(&loaded.options).unwrap_or_default(), Vec::new());
    for (object, judged) in objects.iter().enumerate().filter(|(_, judged)| judged.made_by.is_none()) {
        assert!(fix_takes_the_best_cure(judged), "{file}: no first cure has the repairs {:?}", judged.repairs);
        for (report, cures) in judged.reports.iter().map(|report| &report.cures).enumerate() {
            let proven = cures.iter().filter(|cure| cure.proof == Proof::Admitted);
            cases.extend(proven.map(|cure| Case { loaded: &loaded, object, report, cure }));
        }
    }
    cases.truncate(most);
    for case in &cases {
        assert_eq!(case.problem(), None, "{file}: {}", clusterfit::report::clause(case.cure));
    }
    cases.len()
}

fn assert_all_sound(folder: &str) -> usize {
    let is_yaml = |path: &Path| path.extension().is_some_and(|ending| ending == "yaml");
    let files = WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let is_plain = |file: &Path| !file.ends_with("Chart.yaml") && !file.ends_with("kustomization.yaml");
    let files = files.filter(|file| is_yaml(file) && is_plain(file) && file.metadata().unwrap().len() < 100_000);
    files.map(|file| assert_sound(file.to_str().unwrap(), &["--namespace", "shop"], usize::MAX)).sum()
}

#[test]
fn each_proven_cure_applies_cures_settles_and_changes_nothing_else() {
    assert!(assert_all_sound(&in_repository("test_data")) + assert_all_sound(&in_repository("examples")) > 50);
}

#[test]
#[ignore = "needs CORPUS"]
fn so_does_each_on_the_corpus() {
    assert!(assert_all_sound(&std::env::var("CORPUS").unwrap()) > 50);
}
