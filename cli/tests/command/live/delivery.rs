//! `why`: the commands of a cure suit what the server lets change.

use serde_json::json;

use super::objects::*;
use super::server::Server;
use super::why::{CRASHING, assert_one, why};

#[test]
fn claim_templates_are_never_patched() {
    let template = with(json!({ "metadata": { "name": "data" } }), owned_by("example.com/v1", "Widget", "main"));
    let set =
        with(workload("StatefulSet", "web", json!({})), json!({ "spec": { "volumeClaimTemplates": [template] } }));
    let server = Server::new(shop([set, event("apps/v1", "StatefulSet", "web", "FailedCreate", OWNER_REFUSAL)]));
    let diagnosis = assert_one(&server, "owner-reference", "volumeClaimTemplates", &["widgets/finalizers"]);
    let second = diagnosis["cures"][1]["commands"].to_string();
    assert!(second.contains("--cascade=orphan") && !second.contains("patch statefulsets"), "{diagnosis:#}");
}

#[test]
fn a_refused_claim_is_the_cause_and_like_faults_of_its_pods_are_one_note() {
    let template = with(json!({ "metadata": { "name": "data" } }), owned_by("example.com/v1", "Widget", "main"));
    let container = |name| json!({ "name": name, "image": "db:1", "securityContext": { "runAsUser": 999 } });
    let set = workload("StatefulSet", "web", json!({ "containers": (["db", "agent", "log"].map(container)) }));
    let set = with(set, json!({ "spec": { "volumeClaimTemplates": [template] } }));
    let server = Server::new(shop([set, event("apps/v1", "StatefulSet", "web", "FailedCreate", OWNER_REFUSAL)]));
    let diagnosis = assert_one(&server, "owner-reference", "volumeClaimTemplates", &["widgets/finalizers"]);
    let notes = diagnosis["notes"].to_string();
    assert!(notes.matches("runAsUser is 999").count() == 1 && notes.contains("2 more like it"), "{notes}");
    assert!(!diagnosis.to_string().contains("--live"), "{diagnosis:#}");
}

#[test]
fn what_an_operator_writes_is_changed_through_its_resource() {
    let by_olm = json!({ "metadata": { "ownerReferences": [
        { "apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion", "name": "main", "uid": "main" },
    ] } });
    for owner in [owned_by("example.com/v1", "Widget", "main"), by_olm] {
        let [deployment, replica_set] = refused("web", runs_as(1001), SCC_REFUSAL);
        let server = Server::new(shop([with(deployment, owner), replica_set]));
        let diagnosis = assert_one(&server, "pods-refused", "runAsUser is 1001", &["scc:nonroot-v2"]).to_string();
        assert!(diagnosis.contains("main, whose operator would undo") && !diagnosis.contains(" patch "), "{diagnosis}");
    }
}

#[test]
fn a_binding_gets_a_name_that_is_free_and_may_be_made_twice() {
    let taken = with(bound_to("view"), json!({ "metadata": { "name": "web-nonroot-v2" } }));
    let both = [refused("web", runs_as(1001), SCC_REFUSAL), refused("api", runs_as(1001), SCC_REFUSAL)].concat();
    let stuck = why(&Server::new(shop(both.into_iter().chain([taken]))), &[]);
    assert_eq!(stuck.len(), 2);
    for diagnosis in stuck {
        let grant = diagnosis["cures"].as_array().unwrap().last().unwrap()["commands"][0].as_str().unwrap();
        assert!(grant.contains("rolebinding web-nonroot-v2-2 ") && grant.ends_with("apply -f -"), "{grant}");
    }
}

#[test]
fn a_broken_pod_of_an_earlier_template_blocks_the_rollout() {
    let [set, pod] = with_pod("restricted-v2", json!({}), waiting(CRASHING, ""));
    let set = with(set, json!({ "status": { "updateRevision": "web-2" } }));
    let pod = with(pod, json!({ "metadata": { "labels": { "controller-revision-hash": "web-1" } } }));
    assert_one(&Server::new(shop([set, pod])), "blocked-rollout", "web-0", &["delete --wait=false pods/web-0"]);
}
