//! The inputs in `test_data/faults`, each of which stands for a kind of fault. `expect.json` has the right answers.

use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

use crate::support::*;

#[derive(Deserialize)]
struct Row {
    name: String,
    topic: String,
    args: Vec<String>,
    right: String,
    exit: Option<Codes>,
    #[serde(default)]
    rules: Vec<String>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    never_says: Vec<String>,
    #[serde(default)]
    never_prints: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Codes {
    One(i32),
    AnyOf(Vec<i32>),
}

impl Row {
    fn run(&self, more: &[&str]) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clusterfit"));
        run_command(command.args(&self.args).args(more).current_dir(in_repository("test_data/faults")), "")
    }

    fn rules_found(&self) -> Vec<Value> {
        let report: Value = serde_json::from_str(&self.run(&["--format", "json"]).stdout).unwrap_or_default();
        let checked = Checked { code: 0, objects: report["objects"].as_array().cloned().unwrap_or_default() };
        checked.findings().map(|finding| finding["rule"].clone()).collect()
    }

    fn problem(&self) -> Option<String> {
        let run = self.run(&[]);
        let said = format!("{}{}", run.stdout, run.stderr);
        let is_right = match &self.exit {
            Some(Codes::One(code)) => run.code == *code,
            Some(Codes::AnyOf(codes)) => codes.contains(&run.code),
            None => run.code != 2,
        } && self.rules.iter().all(|rule| self.rules_found().contains(&rule.as_str().into()))
            && self.says.iter().all(|text| said.contains(text))
            && !self.never_says.iter().any(|text| said.contains(text))
            && !self.never_prints.iter().any(|text| run.stdout.contains(text));
        (!is_right).then(|| format!("{}: {}\nIt exited with {} and said:\n{said}", self.name, self.right, run.code))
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
fn operators() {
    assert_right("operators", 3);
}
