//! Requests in which the policy could let too much through, or break a workload that works.

use clusterfit_host::{FileCluster, read_documents};
use serde_json::{Value, json};

use crate::support::*;

fn fixed(uid: i64) -> Value {
    deployment(security(json!({ "runAsUser": uid })))
}

#[test]
fn a_uid_stays_where_a_label_has_switched_scc_admission_off() {
    let labelled = |value: &str| {
        let labels =
            json!({ "metadata": { "labels": { "security.openshift.io/disable-securitycontextconstraints": value } } });
        FileCluster::new([&merged(namespace("shop", range("1000750000/10000", "s0:c1,c0")), labels)]).unwrap()
    };
    let request = create(&fixed(1001), &dana());
    judge(&request, &on_openshift(pods("repair")), &labelled("true")).is_untouched();
    assert_eq!(
        judge(&request, &on_openshift(pods("repair")), &labelled("false")).patched_at("$..runAsUser"),
        Value::Null
    );
    judge(&request, &pods("deny"), &labelled("true")).is_rejected(&["[run-as-user]"]);
}

#[test]
fn on_openshift_only_an_scc_of_the_cluster_is_pinned() {
    let ids = json!([{ "name": "non-root", "runAsUser": { "rule": "MustRunAsNonRoot" } }, { "name": "any-user" }]);
    let scc = |name, rule| json!({ "metadata": { "name": name }, "users": [WEB], "runAsUser": { "type": rule }, "seLinuxContext": { "type": "RunAsAny" } });
    for profiles in [ids, json!([scc("non-root", "MustRunAsNonRoot"), scc("any-user", "RunAsAny")])] {
        let settings =
            json!({ "pods": { "action": "repair", "profiles": profiles, "images": { "users": { "*": "0" } } } });
        let request = create(&deployment(json!({})), &dana());
        assert_eq!(judge(&request, &settings, &shop([])).patched_at("$..['openshift.io/required-scc']"), "any-user");
        judge(&request, &merged(settings, json!({ "platform": "openshift" })), &shop([])).is_untouched();
    }
}

#[test]
fn an_id_outside_the_pool_is_repaired_before_the_range_is_known() {
    let bare = FileCluster::new([&namespace("shop", json!({}))]).unwrap();
    let pooled = merged(pods("repair"), json!({ "namespaces": { "pool": "1000000000-1999999999/10000" } }));
    for settings in [pooled, on_openshift(pods("repair"))] {
        let send = |object: &Value| judge(&create(object, &dana()), &settings, &bare);
        assert_eq!(send(&fixed(65534)).patched_at("$..runAsUser"), Value::Null);
        send(&fixed(FIRST_UID)).only_warns(&["[namespace-range]"]);
        send(&deployment(json!({}))).only_warns(&["[namespace-range]"]);
    }
}

#[test]
fn a_debug_container_is_judged_with_the_stored_pod_whatever_else_it_claims() {
    let recorded = read_documents("test_data/faults/ephemeral-windows.request.json").unwrap().remove(0);
    judge(&recorded["request"], &recorded["settings"], &shop([])).is_rejected(&["[privileges]", "[run-as-user]"]);

    let other_account = json!({ "object": { "spec": { "os": null, "serviceAccountName": "admin" } } });
    let cluster = shop(allow_sccs("system:serviceaccount:shop:admin", &["privileged"]));
    judge(&merged(recorded["request"].clone(), other_account), &recorded["settings"], &cluster)
        .is_rejected(&["[privileges]"]);
}

#[test]
fn a_harmless_old_pod_is_to_be_recreated_and_needs_no_grant() {
    let old = pod(json!({}));
    let relabelled = merged(old.clone(), json!({ "metadata": { "labels": { "a": "b" } } }));
    for request in [update(&old, &relabelled, &dana()), create(&old, &auditor())] {
        let verdict = judge(&request, &pods("deny"), &shop([]));
        verdict.is_rejected(&["recreate the Pod"]);
        assert!(!verdict.message.contains("cluster admin"), "{}", verdict.message);
    }
}

#[test]
fn a_scheduling_gate_comes_off_unjudged_from_4_22() {
    let gated = pod(json!({ "schedulingGates": [{ "name": "quota" }] }));
    let request = update(&gated, &pod(json!({})), &dana());
    let on = |release: &str| judge(&request, &merged(pods("deny"), json!({ "openshiftVersion": release })), &shop([]));
    on("4.22").is_untouched();
    on("4.21").is_rejected(&["cannot be filled in"]);
}

#[test]
fn a_path_that_leads_to_no_template_admits_nothing() {
    let settings = json!({ "pods": { "action": "deny", "templates": [{ "apiGroup": "example.com", "kind": "Task", "path": "$.spec.run" }] } });
    for spec in [json!({}), json!({ "run": { "steps": [{}] } }), json!({ "run": { "spec": { "template": {} } } })] {
        let task = json!({ "apiVersion": "example.com/v1", "kind": "Task", "metadata": { "name": "t", "namespace": "shop" }, "spec": spec });
        judge(&create(&task, &dana()), &settings, &shop([])).only_warns(&["[not-judged]"]);
    }
}

#[test]
fn a_claim_template_replaces_the_volume_of_its_name() {
    let with_claim = |name: &str| {
        let set =
            workload("apps/v1", "StatefulSet", json!({ "volumes": [{ "name": "data", "hostPath": { "path": "/" } }] }));
        let set = merged(set, json!({ "spec": { "volumeClaimTemplates": [{ "metadata": { "name": name } }] } }));
        judge(&create(&set, &dana()), &pods("deny"), &shop([]))
    };
    with_claim("data").is_untouched();
    with_claim("other").is_rejected(&["[volumes]"]);
}
