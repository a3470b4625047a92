//! What `repair` removes, and every reason for which it holds back.

use clusterfit_host::Verdict;
use serde_json::{Value, json};

use crate::support::*;

fn repair(object: &Value) -> Verdict {
    judge(&create(object, &dana()), &pods("repair"), &shop([]))
}

fn with_claim(context: Value) -> Value {
    merged(
        security(context),
        json!({ "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": "data" } }] }),
    )
}

const CONTEXT: &str = "$.spec.template.spec.securityContext";

#[test]
fn only_the_offending_values_go() {
    let context = json!({ "runAsUser": 1001, "runAsGroup": 1001, "fsGroup": 1001, "supplementalGroups": [5], "seLinuxOptions": { "level": "s0:c1,c2" } });
    assert_eq!(
        repair(&deployment(security(context))).patched_at(CONTEXT),
        json!({ "runAsUser": FIRST_UID, "runAsGroup": 1001, "fsGroup": FIRST_UID, "supplementalGroups": [5] })
    );
    let in_range = json!({ "runAsUser": FIRST_UID + 1, "fsGroup": 1001 });
    assert_eq!(
        repair(&deployment(security(in_range))).patched_at(CONTEXT),
        json!({ "runAsUser": FIRST_UID + 1, "fsGroup": FIRST_UID })
    );
}

#[test]
fn supplemental_groups_go_one_by_one() {
    let cluster = shop(allow_sccs(WEB, &["hostnetwork-v2"]));
    let repaired = |groups: Value| {
        let object =
            deployment(merged(security(json!({ "supplementalGroups": groups })), json!({ "hostNetwork": true })));
        judge(&create(&object, &dana()), &pods("repair"), &cluster).patched_at(CONTEXT)
    };
    assert_eq!(
        repaired(json!([5, FIRST_UID, 6, 5])),
        json!({ "runAsUser": FIRST_UID, "supplementalGroups": [FIRST_UID] })
    );
    assert_eq!(repaired(json!([5, 6])), json!({ "runAsUser": FIRST_UID }));
}

#[test]
fn a_pod_level_uid_that_a_removal_uncovers_goes_too() {
    let changes = merged(
        security(json!({ "runAsUser": 7 })),
        json!({ "containers": [container("app", json!({ "runAsUser": 8 }))] }),
    );
    let verdict = repair(&deployment(changes));
    assert_eq!(verdict.patched_at(CONTEXT)["runAsUser"], FIRST_UID);
    assert_eq!(verdict.patched_at("$..containers[0].securityContext.runAsUser"), FIRST_UID);
}

#[test]
fn a_repaired_pod_gets_the_profiles_own_values() {
    let verdict = repair(&pod(security(json!({ "runAsUser": 1001, "fsGroup": 1001, "seLinuxOptions": {} }))));
    assert_eq!(verdict.patched_at("$..runAsUser"), FIRST_UID);
    assert_eq!(verdict.patched_at("$..fsGroup"), FIRST_UID);
    assert_eq!(verdict.patched_at("$..level"), "s0:c27,c24");
}

#[test]
fn nothing_goes_that_the_profile_would_not_assign() {
    let may_run_as = json!({ "name": "ids", "runAsUser": { "rule": "MayRunAs", "ranges": [{ "min": 1, "max": 9 }] } });
    let settings = json!({ "pods": { "action": "repair", "profiles": [may_run_as] } });
    judge(&create(&deployment(security(json!({ "runAsUser": 1001 }))), &dana()), &settings, &shop([]))
        .is_rejected(&["No repair"]);
}

#[test]
fn each_guard_refuses_and_says_why() {
    let uid = |uid: i64| json!({ "runAsUser": uid });
    let guarded = [
        (deployment(security(uid(0))), "UID 0"),
        (
            deployment(json!({ "containers": [container("a", uid(1)), container("b", uid(2))] })),
            "different fixed UIDs (1, 2)",
        ),
        (
            deployment(json!({ "containers": [container("a", json!({})), container("istio-proxy", uid(1337))] })),
            "istio-proxy is a mesh proxy",
        ),
        (pod(with_claim(uid(1001))), "the Pod has a volume claim"),
        (deployment(with_claim(uid(1_000_480_000))), "1000480000 is from another namespace's block"),
        (deployment(with_claim(json!({ "fsGroup": 1_000_480_000 }))), "another namespace's block"),
        (annotated(deployment(security(uid(1001))), "clusterfit/repair", "false"), "clusterfit/repair"),
        (annotated(pod(security(uid(1001))), "clusterfit/repair", "false"), "clusterfit/repair"),
        (deployment(json!({ "hostPID": true, "securityContext": uid(1001) })), "only IDs"),
        (deployment(security(json!({ "seccompProfile": { "type": "Unconfined" } }))), "only IDs"),
        (
            deployment(json!({ "containers": [container("a", json!({ "capabilities": { "add": ["NET_ADMIN"] } }))] })),
            "only IDs",
        ),
    ];
    for (object, reason) in guarded {
        repair(&object).is_rejected(&["No repair is made, because", reason]);
    }
}

#[test]
fn a_claim_stops_the_repair_only_once_its_data_may_have_that_id() {
    let sent = deployment(with_claim(json!({ "runAsUser": 1001 })));
    let stored = repair(&sent).patched.unwrap();
    let reapplied = judge(&update(&stored, &sent, &dana()), &pods("repair"), &shop([]));
    assert_eq!(reapplied.patched, Some(stored));
    judge(&update(&sent, &annotated(sent.clone(), "restartedAt", "now"), &dana()), &pods("repair"), &shop([]))
        .is_rejected(&["belongs to the IDs of the stored template"]);
}

#[test]
fn a_stored_job_keeps_its_immutable_template() {
    let sent = workload("batch/v1", "Job", security(json!({ "runAsUser": 1001 })));
    let stored = repair(&sent).patched.unwrap();
    assert_eq!(judge(&update(&stored, &sent, &dana()), &pods("repair"), &shop([])).patched, Some(stored));
    judge(&update(&sent, &annotated(sent.clone(), "queue", "a"), &dana()), &pods("repair"), &shop([]))
        .is_rejected(&["cannot change"]);
}

#[test]
fn a_stored_pod_is_never_repaired() {
    let old = pod(security(json!({ "runAsUser": 1001 })));
    judge(&update(&old, &annotated(old.clone(), "a", "b"), &dana()), &pods("repair"), &shop([]))
        .is_rejected(&["[run-as-user]"]);
}

#[test]
fn the_validating_phase_treats_repair_as_deny() {
    judge(
        &create(&deployment(security(json!({ "runAsUser": 1001 }))), &dana()),
        &validating(pods("repair")),
        &shop([]),
    )
    .is_rejected(&["is 1001"]);
}

#[test]
fn the_smallest_profile_that_fits_is_named_whatever_its_priority() {
    let named = |changes: Value| {
        let message = judge(&create(&deployment(changes), &dana()), &pods("deny"), &shop([])).message;
        Vec::from_iter(
            message.split("system:openshift:scc:").skip(1).map(|rest| rest.split(' ').next().unwrap().to_owned()),
        )
    };
    assert_eq!(named(security(json!({ "runAsUser": 1001 }))), ["nonroot-v2"]);
    assert_eq!(named(security(json!({ "runAsUser": 0 }))), ["anyuid"]);
    assert_eq!(named(json!({ "hostPID": true })), ["hostaccess"]);
    assert_eq!(named(json!({ "volumes": [{ "name": "a", "hostPath": { "path": "/" } }] })), ["hostmount-anyuid"]);
}

#[test]
fn a_safe_repair_is_preferred_to_an_earlier_one_that_a_guard_stops() {
    let only_five = json!({ "rule": "MustRunAs", "ranges": [{ "min": 5, "max": 5 }] });
    let profiles = json!([{ "name": "users", "runAsUser": only_five }, { "name": "groups", "fsGroup": only_five }]);
    let request = create(&deployment(security(json!({ "runAsUser": 0, "fsGroup": 1 }))), &dana());
    let verdict = judge(&request, &json!({ "pods": { "action": "repair", "profiles": profiles } }), &shop([]));
    assert_eq!(verdict.patched_at(CONTEXT), json!({ "runAsUser": 0, "fsGroup": 5 }));
}
