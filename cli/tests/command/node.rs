//! `check` against what a real kubelet and CRI-O did with the same objects and images. `make node-test` records that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use crate::images::made_up::{Desk, Layer, MadeUp, checked};
use crate::support::in_repository;

/// The pods that fail with no warning or error from `check --pull`, by their case and the first cure that gave them.
const MISSED: &[&str] = &["new-volume: fix"];

#[derive(Deserialize)]
struct Case {
    name: String,
    release: String,
    images: BTreeMap<String, Image>,
    runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Image {
    config: Value,
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    path: String,
    mode: u32,
    uid: u64,
    gid: u64,
    capabilities: u32,
    content: Option<String>,
    link: Option<String>,
}

#[derive(Deserialize)]
struct Run {
    cures: Vec<String>,
    objects: Vec<Value>,
    scc: Option<String>,
    outcome: Outcome,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Runs,
    Crashes,
    #[serde(rename = "not started")]
    NotStarted,
    Refused,
}

/// A recorded run, and what `check` says of its workload.
struct Prediction {
    name: String,
    run: Run,
    workload: Value,
}

impl Prediction {
    fn rules(&self, severity: &str) -> Vec<&str> {
        let findings = self.workload["findings"].as_array().unwrap().iter();
        findings.filter(|found| found["severity"] == severity).map(|found| found["rule"].as_str().unwrap()).collect()
    }
}

fn add(layer: Layer, file: &File) -> Layer {
    let (path, owner) = (file.path.trim_start_matches('/'), (file.uid, file.gid));
    let layer = if file.capabilities == 0 { layer } else { layer.capabilities(file.capabilities) };
    match (&file.link, &file.content) {
        (Some(target), _) => layer.link(path, target),
        (None, Some(content)) => layer.file(path, owner, file.mode, content),
        (None, None) => layer.folder(path, owner, file.mode),
    }
}

fn predict(case: Case) -> Vec<Prediction> {
    let desk = Desk::new();
    let mut line = format!("check - --format json --no-config --openshift {} --namespace {}", case.release, case.name);
    for (index, (name, Image { config, files })) in case.images.into_iter().enumerate() {
        let tars = vec![files.iter().fold(Layer::new(), add).tar()];
        for (path, content) in (MadeUp { config, tars, ..MadeUp::new("", []) }).layout() {
            desk.0.file(&format!("{index}/{path}"), content);
        }
        line = format!("{line} --image {name}=oci:{index}");
    }
    let arguments = Vec::from_iter(line.split(' '));
    let predict = |run: Run| {
        let manifests = Vec::from_iter(run.objects.iter().map(Value::to_string)).join("\n");
        let kind = &run.objects.iter().find(|object| object["spec"]["template"].is_object()).unwrap()["kind"];
        let mut objects = checked(desk.run(&arguments, manifests)).objects.into_iter();
        let workload = objects.find(|object| object["kind"] == *kind).unwrap();
        Prediction { name: format!("{}: {}", case.name, run.cures[0]), run, workload }
    };
    case.runs.into_iter().map(predict).collect()
}

/// `$NODE_OUTCOMES` may name another recording.
static PREDICTIONS: LazyLock<Vec<Prediction>> = LazyLock::new(|| {
    let path = std::env::var("NODE_OUTCOMES").unwrap_or(in_repository("test_data/vectors/node.jsonl.gz"));
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap())).unwrap();
    text.par_lines().flat_map(|line| predict(serde_json::from_str(line).unwrap())).collect()
});

/// Among the runs with these outcomes, the names of those for which the prediction does not hold.
fn exceptions(outcomes: &[Outcome], holds: impl Fn(&Prediction) -> bool) -> BTreeSet<&'static str> {
    let chosen = Vec::from_iter(PREDICTIONS.iter().filter(|each| outcomes.contains(&each.run.outcome)));
    assert!(!chosen.is_empty(), "the recording has no run with the outcomes {outcomes:?}");
    chosen.into_iter().filter(|each| !holds(each)).map(|each| each.name.as_str()).collect()
}

#[test]
fn a_refused_pod_has_an_error_of_admission() {
    let is_refused = |each: &Prediction| each.rules("error").iter().any(|rule| *rule != "wont-start");
    assert_eq!(exceptions(&[Outcome::Refused], is_refused), BTreeSet::new());
}

#[test]
fn an_admitted_pod_gets_the_predicted_scc() {
    let agrees = |each: &Prediction| match each.rules("error").as_slice() {
        [] => each.workload["profile"].as_str() == each.run.scc.as_deref(),
        // The report names no SCC for a pod that the kubelet will refuse.
        errors => errors.iter().all(|rule| *rule == "wont-start") && each.run.outcome == Outcome::NotStarted,
    };
    assert_eq!(exceptions(&[Outcome::Runs, Outcome::Crashes, Outcome::NotStarted], agrees), BTreeSet::new());
}

#[test]
fn a_pod_that_runs_has_no_error() {
    assert_eq!(exceptions(&[Outcome::Runs], |each| each.rules("error").is_empty()), BTreeSet::new());
}

#[test]
fn a_pod_that_fails_is_flagged_unless_it_is_a_known_miss() {
    // The node has no SELinux, so that cannot be why a pod failed there.
    let is_flagged = |each: &Prediction| {
        [each.rules("error"), each.rules("warning")].concat().iter().any(|rule| *rule != "host-path-selinux")
    };
    let missed = exceptions(&[Outcome::Crashes, Outcome::NotStarted], is_flagged);
    let is_recorded = |name: &&str| PREDICTIONS.iter().any(|each| each.name == *name);
    assert_eq!(missed, MISSED.iter().copied().filter(is_recorded).collect());
}
