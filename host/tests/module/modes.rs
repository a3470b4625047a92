//! Namespaces that only get warnings beside enforced ones, and what is recorded of each decision.

use clusterfit_host::FileCluster;
use serde_json::{Value, json};

use crate::support::*;

const MODE: &str = "$.metadata.labels['clusterfit/mode']";

fn with_modes(action: &str, of_new: &str) -> Value {
    merged(pods(action), json!({ "namespaces": { "pool": "1000-1099/100", "mode": of_new } }))
}

fn labelled(mode: Option<&str>) -> Value {
    merged(namespace("shop", json!({})), json!({ "metadata": { "labels": { "clusterfit/mode": mode } } }))
}

fn only(namespace: Value) -> FileCluster {
    FileCluster::new([&namespace]).unwrap()
}

#[test]
fn only_a_new_namespace_gets_the_mode_of_the_settings() {
    for settings in [with_modes("repair", "enforce"), on_openshift(with_modes("repair", "enforce"))] {
        let mode = |request: Value| judge(&request, &settings, &shop([])).patched_at(MODE);
        assert_eq!(mode(create(&labelled(None), &dana())), "enforce");
        assert_eq!(mode(update(&labelled(None), &labelled(None), &dana())), "warn");
        assert_eq!(mode(update(&labelled(Some("enforce")), &labelled(None), &dana())), "enforce");
    }
    let request = update(&labelled(Some("enforce")), &labelled(Some("warn")), &dana());
    assert_eq!(judge(&request, &with_modes("repair", "enforce"), &shop([])).patched_at(MODE), "warn");
}

#[test]
fn only_an_enforced_namespace_must_have_a_range() {
    let full = only(namespace("other", range("1000/100", "s0:c1,c0")));
    let send = |mode, user: Value| judge(&create(&labelled(Some(mode)), &user), &with_modes("repair", "warn"), &full);
    send("warn", dana()).only_warns(&["the pool is full"]);
    send("warn", auditor()).is_untouched();
    send("enforce", dana()).is_rejected(&["the pool is full"]);
    send("enforce", auditor()).is_rejected(&["is unset"]);
}

#[test]
fn under_warn_a_pod_misses_neither_its_defaults_nor_a_range_that_is_still_to_come() {
    for cluster in [shop([]), only(labelled(None))] {
        let send = |object: Value, user: Value| judge(&create(&object, &user), &with_modes("warn", "warn"), &cluster);
        send(pod(json!({})), dana()).is_untouched();
        send(pod(json!({})), auditor()).is_untouched();
        send(pod(security(json!({ "runAsUser": 5 }))), dana()).only_warns(&["[run-as-user]"]);
        send(deployment(security(json!({ "runAsUser": 5 }))), auditor()).is_rejected(&["[run-as-user]"]);
    }
}

#[test]
fn the_audit_log_gets_the_outcome_and_the_rules() {
    let annotations =
        |object: Value, action| json!(judge(&create(&object, &dana()), &pods(action), &shop([])).audit_annotations);
    for (action, outcome) in [("warn", "warned"), ("deny", "refused"), ("repair", "repaired")] {
        let fixed = pod(security(json!({ "runAsUser": 5, "fsGroup": 5 })));
        assert_eq!(annotations(fixed, action), json!({ "outcome": outcome, "rules": "run-as-user,fs-group" }));
        assert_eq!(annotations(pod(json!({})), action), json!({}));
    }
}
