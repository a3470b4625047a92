//! The inputs in `test_data/faults`, each of which stands for a kind of fault. `expect.json` has the right answers.

use std::collections::BTreeMap;
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use crate::support::*;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    name: String,
    topic: String,
    args: Vec<String>,
    right: String,
    /// A folder that is the root of a Git repository.
    git: Option<String>,
    exit: Option<Codes>,
    rules: Vec<String>,
    /// Rules that must not be reported.
    never: Vec<String>,
    /// By `Kind/name`.
    verdicts: BTreeMap<String, String>,
    says: Vec<String>,
    never_says: Vec<String>,
    prints: Vec<String>,
    never_prints: Vec<String>,
    /// Files that must not change.
    keeps: Vec<String>,
    then: Option<Box<Row>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Codes {
    One(i32),
    AnyOf(Vec<i32>),
    Relative(Relative),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Relative {
    /// It fails if and only if the run before it did.
    Same,
}

fn copy_of_inputs() -> Folder {
    let (copy, inputs) = (Folder::new(), in_repository("test_data/faults"));
    for file in WalkDir::new(&inputs).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        copy.file(file.path().strip_prefix(&inputs).unwrap().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    copy
}

impl Row {
    fn run(&self, folder: &Folder, more: &[&str]) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clusterfit"));
        run_command(command.args(&self.args).args(more).current_dir(folder.path()), "")
    }

    fn is_report_right(&self, folder: &Folder) -> bool {
        let report: Value = serde_json::from_str(&self.run(folder, &["--format", "json"]).stdout).unwrap_or_default();
        let checked = Checked { code: 0, objects: report["objects"].as_array().cloned().unwrap_or_default() };
        let has_verdict = |(object, verdict): (&String, &String)| {
            let (kind, name) = object.split_once('/').unwrap();
            checked.objects.iter().any(|it| it["kind"] == kind && it["name"] == name && it["verdict"] == *verdict)
        };
        self.rules.iter().all(|rule| checked.findings().any(|finding| finding["rule"] == *rule))
            && !self.never.iter().any(|rule| checked.findings().any(|finding| finding["rule"] == *rule))
            && self.verdicts.iter().all(has_verdict)
    }

    fn problem(&self) -> Option<String> {
        let folder = copy_of_inputs();
        self.git.iter().for_each(|root| drop(folder.file(&format!("{root}/.git/HEAD"), "")));
        self.problem_after(0, &folder).map(|problem| format!("{}: {}\n{problem}", self.name, self.right))
    }

    fn problem_after(&self, earlier_code: i32, folder: &Folder) -> Option<String> {
        let kept = || Vec::from_iter(self.keeps.iter().map(|file| read(&format!("{}/{file}", folder.path()))));
        let (before, run) = (kept(), self.run(folder, &[]));
        let said = format!("{}{}", run.stdout, run.stderr);
        let is_right = match &self.exit {
            Some(Codes::One(code)) => run.code == *code,
            Some(Codes::AnyOf(codes)) => codes.contains(&run.code),
            Some(Codes::Relative(Relative::Same)) => (run.code == 0) == (earlier_code == 0),
            None => run.code != 2,
        } && ((self.rules.is_empty() && self.verdicts.is_empty()) || self.is_report_right(folder))
            && self.says.iter().all(|text| said.contains(text))
            && !self.never_says.iter().any(|text| said.contains(text))
            && self.prints.iter().all(|text| run.stdout.contains(text))
            && !self.never_prints.iter().any(|text| run.stdout.contains(text))
            && kept() == before;
        if is_right {
            self.then.as_ref()?.problem_after(run.code, folder)
        } else {
            Some(format!("`{}` exited with {} and said:\n{said}", self.args.join(" "), run.code))
        }
    }
}

#[track_caller]
fn assert_right(topic: &str, count: usize) {
    let mut rows: Vec<Row> = serde_json::from_str(&read(&in_repository("test_data/faults/expect.json"))).unwrap();
    rows.retain(|row| row.topic == topic);
    assert_eq!(rows.len(), count);
    let problems = Vec::from_iter(rows.iter().filter_map(Row::problem));
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn admission() {
    assert_right("admission", 21);
}

#[test]
fn input() {
    assert_right("input", 9);
}

#[test]
fn coverage() {
    assert_right("coverage", 5);
}

#[test]
#[ignore = "needs helm and kubectl"]
fn charts() {
    assert_right("charts", 3);
}

#[test]
fn cures() {
    assert_right("cures", 5);
}

#[test]
fn permissions() {
    assert_right("permissions", 4);
}

#[test]
fn operators() {
    assert_right("operators", 3);
}

#[test]
#[ignore = "needs helm and kubectl"]
fn safe() {
    assert_right("safe", 18);
}

#[test]
#[ignore = "needs helm and kubectl"]
fn model() {
    assert_right("model", 8);
}

#[test]
#[ignore = "needs helm"]
fn running() {
    assert_right("running", 5);
}

#[test]
#[ignore = "needs helm and kubectl"]
fn repositories() {
    assert_right("repositories", 6);
}
