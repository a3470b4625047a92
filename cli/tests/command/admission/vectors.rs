//! The answers of a real OpenShift API server to generated workloads, Pods, roles, bindings and SCCs.

use std::collections::BTreeSet;

use clusterfit::judge::check;
use clusterfit::model::{Input, Judged, Options, Repairs};
use clusterfit::text::Source;
use clusterfit_policy::{Outcome, Rule};
use serde::Deserialize;
use serde_json::Value;

use crate::support::in_repository;

#[derive(Deserialize)]
struct Scenario {
    id: String,
    release: String,
    objects: Vec<Value>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    object: Value,
    #[serde(rename = "as")]
    sender: Option<String>,
    expect: Answer,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
struct Answer {
    allowed: bool,
    scc: Option<String>,
    cause: Option<String>,
}

fn input<'v>(objects: impl IntoIterator<Item = &'v Value>) -> Input {
    Input::parse([Source::new("vector", objects.into_iter().map(|object| format!("{object}\n")).collect())]).unwrap()
}

/// What the command says of each of these objects, when it gets them after `others`.
fn answers(cases: &[Case], others: &[Value], options: &Options) -> Vec<Answer> {
    let input = input(others.iter().chain(cases.iter().map(|case| &case.object)));
    let judged = check(&input, options).unwrap();
    let about = |manifest| judged.iter().find(|judged| std::ptr::eq(judged.manifest, manifest));
    input.manifests().skip(others.len()).map(|manifest| answer(about(manifest))).collect()
}

fn answer(judged: Option<&Judged<'_>>) -> Answer {
    let Some(judged) = judged else { return Answer { allowed: true, ..Answer::default() } };
    let errors = judged.reports.iter().filter(|report| report.outcome == Outcome::Refused);
    let mut rules = BTreeSet::from_iter(errors.flat_map(|report| &report.findings).map(|finding| finding.rule));
    // That server had no kubelet, which is what refuses these.
    rules.remove(&Rule::WontStart);
    let scc = judged.choice.as_deref().or_else(|| judged.pods.first()?.choice()).map(|choice| choice.profile.clone());
    // The server reports the first cause. A CSI volume refuses a workload itself, but a Pod last of all.
    if judged.manifest.identity.kind == "Pod" && rules.len() > 1 {
        rules.remove(&Rule::CsiVolume);
    }
    let cause = match Vec::from_iter(rules).as_slice() {
        [] => return Answer { allowed: true, scc, cause: None },
        rules if rules.contains(&Rule::CsiVolume) => "csi-volume",
        [Rule::PodSecurity] => "pod-security",
        [Rule::RbacEscalation] => "rbac-escalation",
        [Rule::InvalidScc] => "invalid-scc",
        _ => "scc",
    };
    Answer { allowed: false, scc: None, cause: Some(cause.into()) }
}

#[test]
fn every_deployment_and_every_grant_gets_the_recorded_answer() {
    assert_eq!(replay(&in_repository("test_data/vectors/openshift.jsonl.gz")), 1529);
}

/// `$OPENSHIFT_ANSWERS` may name another compressed recording of `cluster-test/record.py`.
#[test]
fn every_kind_of_workload_and_every_scc_gets_the_recorded_answer() {
    let path =
        std::env::var("OPENSHIFT_ANSWERS").unwrap_or(in_repository("test_data/vectors/openshift-kinds.jsonl.gz"));
    assert!(replay(&path) > 0);
}

/// Returns the number of cases.
fn replay(path: &str) -> usize {
    let file = std::fs::File::open(path).unwrap();
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap();
    let (mut answered, mut wrong) = (0, Vec::new());
    for Scenario { id, release, objects, cases } in text.lines().map(|line| serde_json::from_str(line).unwrap()) {
        // No repair may change the SCC of a pod that is admitted as it is.
        let mut options = Options { repairs: Repairs::only(Vec::new()), ..Options::default() };
        options.settings.openshift_version = release.parse().unwrap();
        let mut compare = |cases: &[Case], answers: Vec<Answer>| {
            assert_eq!(cases.len(), answers.len());
            for (Case { object, expect, .. }, answer) in
                cases.iter().zip(answers).filter(|(case, answer)| case.expect != *answer)
            {
                wrong.push(format!("{id} {}: {answer:?}, not {expect:?}", object["metadata"]["name"]));
            }
        };
        answered += cases.len();
        let (workloads, sent): (Vec<Case>, Vec<Case>) = cases.into_iter().partition(|case| case.sender.is_none());
        // A workload fares the same whether it brings the other objects along or finds them there.
        compare(&workloads, answers(&workloads, &objects, &options));
        options.existing = input(&objects);
        compare(&workloads, answers(&workloads, &[], &options));
        for case in sent.chunks(1) {
            options.user.clone_from(&case[0].sender);
            compare(case, answers(case, &[], &options));
        }
    }
    assert!(wrong.is_empty(), "{} wrong answers to {answered} cases:\n{}", wrong.len(), wrong.join("\n"));
    answered
}
