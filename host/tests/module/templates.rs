//! Pod templates: where they are, as whom they are judged, and when they are left alone.

use clusterfit_host::FileCluster;
use serde_json::{Value, json};

use crate::support::*;

fn fixed() -> Value {
    security(json!({ "runAsUser": 1001 }))
}

#[test]
fn every_built_in_kind_is_judged_by_group_and_kind() {
    let kinds = [
        ("apps/v1", "Deployment"),
        ("apps/v1", "ReplicaSet"),
        ("apps/v1", "StatefulSet"),
        ("apps/v1", "DaemonSet"),
        ("batch/v1", "Job"),
        ("v1", "ReplicationController"),
        ("apps.openshift.io/v1", "DeploymentConfig"),
    ];
    for (api_version, kind) in kinds {
        judge(&create(&workload(api_version, kind, fixed()), &dana()), &pods("deny"), &shop([]))
            .is_rejected(&["spec.template.spec.securityContext.runAsUser is 1001"]);
        judge(&create(&workload(api_version, kind, json!({})), &dana()), &pods("repair"), &shop([])).is_untouched();
        judge(&create(&workload("example.com/v1", kind, fixed()), &dana()), &pods("deny"), &shop([])).is_untouched();
    }
    let mut cron_job = workload("batch/v1", "CronJob", fixed());
    cron_job["spec"] = json!({ "jobTemplate": { "spec": cron_job["spec"] } });
    judge(&create(&cron_job, &dana()), &pods("deny"), &shop([]))
        .is_rejected(&["spec.jobTemplate.spec.template.spec.securityContext"]);
}

#[test]
fn the_service_accounts_grants_count_and_the_authors_do_not() {
    let request = create(&deployment(fixed()), &dana());
    judge(&request, &pods("deny"), &shop(allow_sccs("dana", &["privileged"]))).is_rejected(&["[run-as-user]"]);
    judge(&request, &pods("deny"), &shop(allow_sccs(WEB, &["nonroot-v2"]))).is_untouched();
    let [role, mut binding] = allow_sccs("anyone", &["nonroot-v2"]);
    binding["subjects"] = json!([{ "kind": "Group", "name": "system:authenticated" }]);
    judge(&request, &pods("deny"), &shop([role, binding])).is_untouched();
    let unnamed = create(&deployment(merged(fixed(), json!({ "serviceAccountName": "" }))), &dana());
    judge(&unnamed, &pods("deny"), &shop([])).is_rejected(&["--serviceaccount=shop:default"]);
}

#[test]
fn an_update_that_leaves_the_template_alone_costs_nothing() {
    let old = deployment(fixed());
    let scaled = merged(
        old.clone(),
        json!({ "metadata": { "labels": { "a": "b" }, "finalizers": [] }, "spec": { "replicas": 0 } }),
    );
    let verdict = judge(&update(&old, &scaled, &dana()), &pods("repair"), &shop([]));
    verdict.is_untouched();
    assert!(verdict.exchanges.is_empty());
    let restarted = annotated(old.clone(), "restartedAt", "now");
    judge(&update(&old, &restarted, &dana()), &pods("deny"), &shop([])).is_rejected(&["[run-as-user]"]);
}

#[test]
fn a_replica_set_with_a_controller_is_left_to_it() {
    let controlled = json!({ "metadata": { "ownerReferences": [merged(reference("apps/v1", "Deployment", "web", false), json!({ "controller": true }))] } });
    for (api_version, kind) in [("apps/v1", "ReplicaSet"), ("v1", "ReplicationController")] {
        let object = merged(workload(api_version, kind, fixed()), controlled.clone());
        judge(&create(&object, &dana()), &pods("repair"), &shop([])).is_untouched();
    }
}

#[test]
fn a_namespace_without_a_range_is_only_a_warning() {
    let bare = FileCluster::new([&namespace("shop", json!({}))]).unwrap();
    judge(&create(&deployment(fixed()), &dana()), &pods("repair"), &bare).only_warns(&["[namespace-range]"]);
}

#[test]
fn host_network_makes_container_ports_host_ports() {
    let changes =
        json!({ "hostNetwork": true, "containers": [{ "name": "app", "ports": [{ "containerPort": 8080 }] }] });
    judge(&create(&deployment(changes), &dana()), &pods("deny"), &shop([]))
        .is_rejected(&["hostPort is 8080 through hostNetwork", "hostnetwork-v2"]);
}

#[test]
fn custom_resources_are_judged_at_each_match_of_their_path() {
    let settings = |action| json!({ "pods": { "action": action, "templates": [{ "apiGroup": "example.com", "kind": "Fleet", "path": "$.spec.pools[*].template" }] } });
    let fleet = |pools: Value| json!({ "apiVersion": "example.com/v1", "kind": "Fleet", "metadata": { "name": "f", "namespace": "shop" }, "spec": { "pools": pools } });
    // The last has no containers, because the operator adds them.
    let object = fleet(
        json!([{ "template": { "spec": spec(json!({})) } }, {}, { "template": { "spec": spec(fixed()) } }, { "template": { "spec": fixed() } }]),
    );
    let message = judge(&create(&object, &dana()), &settings("deny"), &shop([])).message;
    let paths = Vec::from_iter(findings(&message).into_iter().map(|(_, path)| path));
    assert_eq!(paths, [2, 3].map(|index| format!("spec.pools[{index}].template.spec.securityContext.runAsUser")));
    let repaired = judge(&create(&object, &dana()), &settings("repair"), &shop([]));
    let uids = [0, 2, 3].map(|index| repaired.patched_at(&format!("$.spec.pools[{index}]..runAsUser")));
    assert_eq!(uids, [Value::Null, FIRST_UID.into(), FIRST_UID.into()]);

    let misshapen = fleet(json!("none"));
    judge(&create(&misshapen, &dana()), &settings("deny"), &shop([]))
        .is_rejected(&["request.object.spec.pools must be a list"]);
    judge(&update(&misshapen, &misshapen, &dana()), &settings("deny"), &shop([])).is_untouched();
}
