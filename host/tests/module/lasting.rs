//! Data keeps its IDs, and a repaired workload never falls back to its image's user, whatever comes after the request.

use clusterfit_host::{Call, FileCluster, Verdict};
use serde_json::{Value, json};

use crate::support::*;

const CONTEXT: &str = "$.spec.template.spec.securityContext";
const PIN: &str = "$..['openshift.io/required-scc']";
const RANGE: &str = "1000750000/10000";

fn postgres() -> Value {
    json!({ "runAsUser": 999, "fsGroup": 999 })
}

fn assigned() -> Value {
    json!({ "runAsUser": FIRST_UID, "fsGroup": FIRST_UID })
}

fn database(context: Value) -> Value {
    let claims = json!({ "spec": { "volumeClaimTemplates": [{ "metadata": { "name": "data" } }] } });
    merged(workload("apps/v1", "StatefulSet", security(context)), claims)
}

fn mounting(context: Value) -> Value {
    merged(
        security(context),
        json!({ "volumes": [{ "name": "a", "persistentVolumeClaim": { "claimName": "data-web-0" } }] }),
    )
}

fn claim(spec: Value) -> Value {
    let metadata = json!({ "name": "data-web-0", "namespace": "shop" });
    json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec })
}

/// The namespace with the claim `data-web-0`, and with these SCCs granted.
fn with_claim(mark: Option<&str>, sccs: &[&str]) -> FileCluster {
    let stored =
        mark.map_or(claim(json!({})), |mark| annotated(claim(json!({})), "clusterfit/range", mark)).to_string();
    shop((!sccs.is_empty()).then(|| allow_sccs(WEB, sccs)).into_iter().flatten()).intercepted(move |call| match call {
        Call::Get(get) if get.name == "data-web-0" && get.namespace.as_deref() == Some("shop") => {
            Some(Ok(stored.clone()))
        }
        _ => None,
    })
}

fn install(object: &Value, settings: &Value) -> Verdict {
    judge(&create(object, &dana()), settings, &shop([]))
}

#[test]
fn on_kubernetes_a_repair_writes_the_assigned_ids_for_every_container() {
    let containers =
        json!({ "containers": [container("app", json!({ "runAsUser": 999 })), container("log", json!({}))] });
    let verdict = install(&deployment(containers), &pods("repair"));
    assert_eq!(verdict.patched_at(CONTEXT), json!({ "runAsUser": FIRST_UID }));
    assert_eq!(verdict.patched_at("$..containers[*].securityContext.runAsUser"), FIRST_UID);
    assert!(verdict.warnings.concat().contains("had 999, which is replaced by the assigned 1000750000"));
    install(&verdict.patched.unwrap(), &pods("deny")).is_untouched();
}

#[test]
fn beside_a_claim_the_assigned_ids_are_written_even_where_nothing_is_wrong() {
    for context in [json!({}), json!({ "runAsUser": 999 }), postgres()] {
        assert_eq!(install(&database(context), &pods("repair")).patched_at(CONTEXT), assigned());
    }
    install(&deployment(json!({})), &pods("repair")).is_untouched();
    install(&database(json!({})), &on_openshift(pods("repair"))).is_untouched();
    install(&annotated(database(json!({})), "clusterfit/repair", "false"), &pods("repair")).is_untouched();
    judge(&create(&database(json!({})), &dana()), &pods("repair"), &with_claim(None, &["anyuid"])).is_untouched();
}

#[test]
fn on_openshift_a_repair_pins_its_profile_if_a_later_grant_could_bring_root_or_another_uid() {
    let pin = |object: Value| install(&object, &on_openshift(pods("repair"))).patched_at(PIN);
    let non_root = json!({ "runAsUser": 999, "runAsNonRoot": true });
    assert_eq!(pin(deployment(security(json!({ "runAsUser": 999 })))), "restricted-v2");
    assert_eq!(pin(database(non_root.clone())), "restricted-v2");
    assert_eq!(pin(deployment(security(non_root))), Value::Null);
}

#[test]
fn a_job_that_was_stored_without_ids_gets_none() {
    let (stored, sent) = (json!({}), json!({ "runAsUser": 999 }));
    let [stored, sent] = [stored, sent].map(|context| workload("batch/v1", "Job", security(context)));
    for settings in [pods("repair"), on_openshift(pods("repair"))] {
        let verdict = judge(&update(&stored, &sent, &dana()), &settings, &shop([]));
        assert_eq!(verdict.patched_at("$.spec"), stored["spec"]);
    }
}

#[test]
fn a_repaired_database_keeps_its_ids_through_a_later_grant_and_under_warn() {
    for on in [|settings| settings, on_openshift] {
        let stored = install(&database(postgres()), &on(pods("repair"))).patched.unwrap();
        for action in ["repair", "warn"] {
            for sccs in [&[][..], &["nonroot-v2"], &["anyuid"]] {
                let request = update(&stored, &database(postgres()), &dana());
                let verdict = judge(&request, &on(pods(action)), &with_claim(Some(RANGE), sccs));
                assert_eq!(verdict.patched.as_ref(), Some(&stored), "{action} {sccs:?} {verdict:?}");
            }
        }
    }
}

#[test]
fn so_does_one_whose_source_drops_its_ids_or_whose_record_only_tells_of_a_removal() {
    let cluster = with_claim(Some("any"), &["anyuid"]);
    let stored = install(&database(postgres()), &pods("repair")).patched.unwrap();
    let verdict = judge(&update(&stored, &database(json!({})), &dana()), &pods("repair"), &cluster);
    assert_eq!(verdict.patched, Some(stored));

    let record = "removed spec.template.spec.securityContext.runAsUser=999; removed spec.template.spec.securityContext.fsGroup=999";
    let stored =
        merged(database(json!({})), json!({ "metadata": { "annotations": { "clusterfit/repaired": record } } }));
    let verdict = judge(&update(&stored, &database(postgres()), &dana()), &pods("repair"), &cluster);
    assert_eq!(verdict.patched_at(CONTEXT), json!({ "runAsUser": FIRST_UID }));
    assert!(verdict.warnings.concat().contains("stays 1000750000 and does not become 999"));
}

#[test]
fn refusing_repairs_takes_the_ids_back_and_ends_the_record() {
    let stored = install(&database(postgres()), &pods("repair")).patched.unwrap();
    let sent = annotated(merged(stored.clone(), database(postgres())), "clusterfit/repair", "false");
    let verdict = judge(&update(&stored, &sent, &dana()), &pods("repair"), &with_claim(Some(RANGE), &["nonroot-v2"]));
    assert_eq!(verdict.patched_at(CONTEXT), postgres());
    assert_eq!(verdict.patched_at("$..['clusterfit/repaired']"), Value::Null);
}

#[test]
fn a_workload_that_was_never_repaired_may_get_its_uid_written() {
    let request = update(&database(json!({})), &database(postgres()), &dana());
    judge(&request, &pods("repair"), &with_claim(None, &["nonroot-v2"])).is_untouched();
}

#[test]
fn on_openshift_a_repair_that_an_outage_has_undone_is_made_again() {
    let settings = on_openshift(pods("repair"));
    let repaired = install(&database(postgres()), &settings).patched.unwrap();
    let undone = merged(repaired, database(postgres()));
    let request = update(&undone, &annotated(undone.clone(), "restartedAt", "now"), &dana());
    assert_eq!(judge(&request, &settings, &with_claim(Some(RANGE), &[])).patched_at(CONTEXT), json!({}));
    judge(&request, &pods("repair"), &with_claim(Some(RANGE), &[])).is_rejected(&["IDs of the stored template"]);
}

#[test]
fn only_a_claim_that_starts_empty_under_enforcing_is_marked() {
    let mark = "$..['clusterfit/range']";
    assert_eq!(install(&claim(json!({ "storageClassName": "fast" })), &pods("deny")).patched_at(mark), RANGE);
    install(&claim(json!({})), &pods("warn")).is_untouched();
    install(&annotated(claim(json!({})), "clusterfit/range", "1000000000/10000"), &pods("repair")).is_untouched();
    let filled = [
        json!({ "volumeName": "old" }),
        json!({ "dataSource": { "name": "snapshot" } }),
        json!({ "selector": { "matchLabels": { "a": "b" } } }),
        json!({ "storageClassName": "" }),
    ];
    filled.into_iter().for_each(|spec| install(&claim(spec), &pods("repair")).is_untouched());
}

#[test]
fn nothing_gets_the_namespaces_ids_on_a_claim_without_its_mark() {
    let objects =
        [database(json!({})), database(assigned()), deployment(mounting(json!({}))), pod(mounting(json!({})))];
    for object in objects {
        let send = |user: &Value, action, mark| judge(&create(&object, user), &pods(action), &with_claim(mark, &[]));
        for mark in [None, Some("1000480000/10000")] {
            send(&dana(), "repair", mark).is_rejected(&["the claim data-web-0 may hold data", "clusterfit rollout"]);
            send(&auditor(), "warn", mark).is_rejected(&["the claim data-web-0 may hold data"]);
            send(&dana(), "warn", mark).only_warns(&["the claim data-web-0 may hold data"]);
        }
        assert!([RANGE, "any"].iter().all(|mark| send(&dana(), "repair", Some(mark)).accepted));
    }
}

#[test]
fn a_new_workload_on_an_old_claim_is_not_repaired_and_its_first_cure_keeps_the_ids() {
    let request = create(&database(postgres()), &dana());
    for settings in [pods("repair"), on_openshift(pods("repair"))] {
        let verdict = judge(&request, &settings, &with_claim(None, &[]));
        verdict.is_rejected(&["the claim data-web-0 lacks the annotation clusterfit/range"]);
        assert!(verdict.message.lines().find(|line| line.starts_with("  - ")).unwrap().contains("nonroot-v2"));
        judge(&request, &settings, &with_claim(None, &["nonroot-v2"])).is_untouched();
    }
}

#[test]
fn a_claim_that_cannot_be_read_stops_the_repair() {
    let failing =
        shop([]).intercepted(|call| (call.kind() == Some("PersistentVolumeClaim")).then(|| Err("timed out".into())));
    judge(&create(&database(postgres()), &dana()), &pods("repair"), &failing).is_rejected(&["[lookup-failed]"]);
}

#[test]
fn a_claim_template_with_a_source_is_old_data_before_its_claim_exists() {
    let restoring = |annotations: Value| {
        let template = json!({ "metadata": { "name": "data", "annotations": annotations }, "spec": { "dataSource": { "name": "snapshot" } } });
        merged(database(postgres()), json!({ "spec": { "volumeClaimTemplates": [template] } }))
    };
    for settings in [pods("repair"), on_openshift(pods("repair"))] {
        install(&restoring(json!({})), &settings).is_rejected(&["the claim data-web-0 lacks"]);
        assert!(install(&restoring(json!({ "clusterfit/range": RANGE })), &settings).patched.is_some());
    }
}

#[test]
fn an_update_of_a_repaired_database_never_passes_unjudged() {
    let failing = shop([]).intercepted(|_| Some(Err("timed out".into())));
    for on in [|settings| settings, on_openshift] {
        let stored = install(&database(postgres()), &on(pods("repair"))).patched.unwrap();
        judge(&update(&stored, &database(postgres()), &dana()), &on(pods("warn")), &failing)
            .is_rejected(&["[lookup-failed]"]);
    }
}
