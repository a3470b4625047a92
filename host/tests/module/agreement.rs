//! The module and the command give the same answers to the same workloads.

use std::collections::BTreeSet;

use clusterfit::judge::check;
use clusterfit::model::{Input, Options, Repairs, Verdict};
use clusterfit::text::Source;
use clusterfit_host::FileCluster;
use clusterfit_policy::json::{Keys, Reader, splice};
use clusterfit_policy::settings::Platform;
use clusterfit_policy::{Outcome, Rule};
use proptest::sample::subsequence;
use serde_json::{Value, json};

use crate::properties::pod_changes;
use crate::support::*;

fn input(objects: &[Value]) -> Input {
    Input::parse([Source::new("objects", objects.iter().map(|object| format!("{object}\n")).collect())]).unwrap()
}

#[test]
fn the_verdict_the_fields_at_fault_and_the_repair_are_the_same() {
    let grants = subsequence(vec!["anyuid", "nonroot-v2", "hostnetwork-v2", "restricted"], 0..3);
    let repairs = subsequence(vec!["user-namespace", "drop-ids"], 1..3);
    let seen = std::cell::RefCell::new(BTreeSet::new());
    for_all(300, (pod_changes(), grants, repairs), |(changes, grants, repairs)| {
        let mut existing = vec![namespace("shop", range("1000750000/10000", "s0:c27,c24"))];
        existing.extend(allow_sccs(WEB, &[grants, vec!["restricted-v2"]].concat()));
        let (object, settings) = (deployment(changes), json!({ "pods": { "repairs": repairs } }));
        let module = |action| {
            judge(
                &create(&object, &dana()),
                &merged(settings.clone(), pods(action)),
                &FileCluster::new(&existing).unwrap(),
            )
        };
        let (denied, repaired) = (module("deny"), module("repair"));

        let settings = clusterfit_policy::Settings::parse(&settings.to_string()).unwrap();
        let options = Options {
            repairs: Repairs::only(settings.pods.repairs.clone().unwrap()),
            settings,
            platform: Platform::Kubernetes,
            existing: input(&existing),
            ..Options::default()
        };
        // Only the command keeps the IDs beside a claim that may hold data, so this one is new.
        let metadata = json!({ "name": "data", "namespace": "shop" });
        let claim = json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": {} });
        let sent = input(&[object.clone(), claim]);
        let judged = check(&sent, &options).unwrap().remove(0);
        let errors =
            judged.reports.iter().filter(|report| report.outcome == Outcome::Refused).flat_map(|it| &it.findings);
        // Only the command follows a pod to the kubelet.
        let (of_kubelet, errors): (Vec<_>, Vec<_>) = errors.partition(|finding| finding.rule == Rule::WontStart);
        let paths = Vec::from_iter(errors.iter().map(|finding| finding.path.to_string()));
        let found = Vec::from_iter(errors.iter().zip(&paths).map(|(finding, path)| (finding.rule.id(), path.as_str())));
        assert_eq!(found, findings(&denied.message), "{object}");
        let expected = match (denied.accepted, repaired.accepted) {
            _ if !of_kubelet.is_empty() => Verdict::Refused,
            (true, _) => Verdict::Admitted,
            (false, true) => Verdict::Repairable,
            (false, false) => Verdict::Refused,
        };
        assert_eq!(judged.verdict, expected, "{object}");
        let mut fixed = String::new();
        splice(Reader::document(&judged.manifest.json, Keys::SkipUnknown).unwrap(), &judged.repairs, &mut fixed)
            .unwrap();
        let fixed: Value = serde_json::from_str(&fixed).unwrap();
        let patched = repaired.patched.as_ref().unwrap_or(&object);
        assert_eq!(without_assigned_ids(&fixed["spec"]), without_assigned_ids(&patched["spec"]));
        seen.borrow_mut().insert(format!("{expected:?}"));
    });
    assert_eq!(seen.into_inner().len(), 3);
}

/// Only the policy writes them, since a manifest must fit any namespace.
fn without_assigned_ids(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_assigned_ids).collect(),
        Value::Object(members) => members
            .iter()
            .filter(|(_, it)| **it != FIRST_UID)
            .map(|(key, it)| (key, without_assigned_ids(it)))
            .collect(),
        other => other.clone(),
    }
}
