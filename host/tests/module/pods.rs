//! Pods on both platforms, in both phases and in audit, and exemptions.

use clusterfit_host::FileCluster;
use serde_json::{Value, json};

use crate::support::*;

fn root() -> Value {
    pod(security(json!({ "runAsUser": 0 })))
}

fn admitted() -> Value {
    judge(&create(&pod(json!({})), &dana()), &pods("deny"), &shop([])).patched.unwrap()
}

#[test]
fn an_ordinary_pod_gets_its_ids_with_three_host_calls() {
    let verdict = judge(&create(&pod(json!({})), &dana()), &pods("deny"), &shop([]));
    assert_eq!(verdict.patched_at("$.spec.containers[0].securityContext.runAsUser"), FIRST_UID);
    assert_eq!(verdict.patched_at("$.metadata.annotations['openshift.io/scc']"), "restricted-v2");
    assert_eq!(verdict.exchanges.len(), 3);
}

#[test]
fn a_patch_keeps_unknown_fields_and_number_spellings() {
    let future = r#"{"n":1.50,"big":123456789012345678901234567890,"e":1E+2,"s":"\u00e9"}"#;
    let changes = json!({ "future": "@", "securityContext": { "future": "@" }, "containers": [container("app", json!({ "future": "@" }))] });
    let payload = json!({ "request": create(&pod(changes), &dana()), "settings": pods("deny") })
        .to_string()
        .replace("\"@\"", future);
    let reply = String::from_utf8(MODULE.call("validate", payload.as_bytes(), &shop([])).unwrap().0).unwrap();
    assert!(reply.contains("\"mutated_object\""));
    assert_eq!(reply.matches(&format!("\"future\":{future}")).count(), 3, "{reply}");
}

#[test]
fn the_default_settings_only_warn() {
    judge(&create(&root(), &dana()), &json!({}), &shop([])).only_warns(&["[run-as-user]", "anyuid"]);
    judge(&create(&pod(json!({})), &dana()), &json!({}), &shop([])).is_untouched();
    judge(&create(&pod(json!({})), &dana()), &validating(json!({})), &shop([])).is_untouched();
}

#[test]
fn an_inherited_value_is_reported_once_where_it_is_written() {
    let changes = json!({
        "securityContext": { "runAsUser": 5 },
        "initContainers": [container("a", json!({})), container("b", json!({ "runAsUser": 6 }))],
    });
    let message = judge(&create(&pod(changes), &dana()), &pods("deny"), &shop([])).message;
    let expected = [
        ("run-as-user", "spec.securityContext.runAsUser"),
        ("run-as-user", "spec.initContainers[1].securityContext.runAsUser"),
    ];
    assert_eq!(findings(&message), expected);
}

#[test]
fn the_validating_phase_refuses_a_sidecar_that_would_need_defaults() {
    let mut object = admitted();
    judge(&create(&object, &dana()), &validating(pods("repair")), &shop([])).is_untouched();
    object["spec"]["containers"].as_array_mut().unwrap().push(container("late", json!({})));
    judge(&create(&object, &dana()), &validating(pods("repair")), &shop([]))
        .is_rejected(&["spec.containers[1].securityContext.runAsUser must be 1000750000", "(container late)"]);
}

#[test]
fn the_validating_phase_does_not_miss_our_annotations() {
    let bare = merged(admitted(), json!({ "metadata": { "annotations": null } }));
    judge(&create(&bare, &dana()), &validating(pods("deny")), &shop([])).is_untouched();
}

#[test]
fn on_openshift_a_pod_gets_warnings_only() {
    for action in ["deny", "repair"] {
        judge(&create(&root(), &dana()), &on_openshift(pods(action)), &shop([])).only_warns(&["[run-as-user]"]);
        judge(&create(&pod(json!({})), &dana()), &on_openshift(pods(action)), &shop([])).is_untouched();
    }
}

#[test]
fn only_openshift_skips_its_own_namespaces_and_run_levels() {
    let run_level = merged(
        namespace("shop", range("1000750000/10000", "s0:c1,c0")),
        json!({ "metadata": { "labels": { "openshift.io/run-level": "1" } } }),
    );
    let cluster = FileCluster::new([&run_level, &namespace("default", range("1000/10", "s0"))]).unwrap();
    for name in ["shop", "default"] {
        let request = create(
            &merged(deployment(security(json!({ "runAsUser": 0 }))), json!({ "metadata": { "namespace": name } })),
            &dana(),
        );
        judge(&request, &on_openshift(pods("deny")), &cluster).is_untouched();
        judge(&request, &pods("deny"), &cluster).is_rejected(&["[run-as-user]"]);
    }
}

#[test]
fn an_audit_rejects_every_violation_and_never_patches() {
    for settings in [pods("warn"), pods("repair"), on_openshift(pods("warn"))] {
        judge(&create(&root(), &auditor()), &settings, &shop([])).is_rejected(&["[run-as-user]"]);

        judge(&create(&deployment(security(json!({ "runAsUser": 5 }))), &auditor()), &settings, &shop([]))
            .is_rejected(&["is 5"]);
        judge(&create(&admitted(), &auditor()), &settings, &shop([])).is_untouched();
    }
    judge(&create(&pod(json!({})), &auditor()), &pods("repair"), &shop([])).is_rejected(&["runAsUser must be"]);
    judge(&create(&root(), &auditor()), &pods("ignore"), &shop([])).is_untouched();
}

#[test]
fn the_recorded_profile_counts_in_an_audit_and_not_in_a_request() {
    let stored =
        judge(&create(&root(), &dana()), &pods("deny"), &shop(allow_sccs("dana", &["anyuid"]))).patched.unwrap();
    judge(&create(&stored, &auditor()), &pods("deny"), &shop([])).is_untouched();
    judge(&create(&stored, &dana()), &pods("deny"), &shop([])).is_rejected(&["[run-as-user]"]);
    judge(&create(&stored, &dana()), &validating(pods("deny")), &shop([])).is_rejected(&["[run-as-user]"]);
}

#[test]
fn exemptions_match_names_and_prefixes_and_cost_no_look_up() {
    let exempting =
        |exempt: Value| judge(&create(&root(), &dana()), &merged(pods("deny"), json!({ "exempt": exempt })), &shop([]));
    for exempt in
        [json!({ "namespaces": ["sh*"] }), json!({ "users": ["dana"] }), json!({ "groups": ["system:auth*"] })]
    {
        let verdict = exempting(exempt);
        assert!(verdict.accepted && verdict.exchanges.is_empty(), "{verdict:?}");
    }
    exempting(json!({ "namespaces": ["sh"], "users": ["dan"] })).is_rejected(&["[run-as-user]"]);
    let in_kube_system = merged(root(), json!({ "metadata": { "namespace": "kube-system" } }));
    judge(&create(&in_kube_system, &dana()), &pods("deny"), &shop([])).is_untouched();
}

#[test]
fn exempt_users_never_cover_the_pods_of_kubernetes_own_controllers() {
    let settings =
        merged(pods("deny"), json!({ "exempt": { "users": ["system:*"], "groups": ["system:authenticated"] } }));
    for controller in ["system:serviceaccount:kube-system:replicaset-controller", "system:kube-controller-manager"] {
        judge(&create(&root(), &user(controller)), &settings, &shop([])).is_rejected(&["[run-as-user]"]);
    }
}

#[test]
fn every_delete_is_accepted() {
    let delete = merged(
        create(&root(), &dana()),
        json!({ "operation": "DELETE", "object": null, "oldObject": { "metadata": 5 } }),
    );
    for settings in [pods("deny"), pods("nonsense")] {
        judge(&delete, &settings, &shop([])).is_untouched();
    }
}

#[test]
fn a_fresh_grant_is_seen_through_the_cache() {
    let cluster = with_stale_cache(&shop(allow_sccs(WEB, &["nonroot-v2"])));
    let request = create(&pod(security(json!({ "runAsUser": 1001 }))), &dana());
    for action in ["deny", "repair"] {
        assert_eq!(judge(&request, &pods(action), &cluster).patched_at("$..runAsUser"), 1001);
    }
}
