//! What a request may cost in host calls, and what happens past the budget. Instructions are in `make bench`.

use clusterfit_host::{Call, FileCluster, Verdict};
use serde_json::{Value, json};

use crate::support::*;

fn reviews(verdict: &Verdict) -> usize {
    verdict.exchanges.iter().filter(|exchange| matches!(exchange.call, Call::CanI(_))).count()
}

fn open_sccs(count: usize) -> Value {
    let scc = |index| {
        let any = json!({ "type": "RunAsAny" });
        json!({ "metadata": { "name": format!("own-{index}") }, "runAsUser": any, "seLinuxContext": any })
    };
    json!({ "pods": { "action": "deny", "profiles": Vec::from_iter((0..count).map(scc).chain(["defaults".into()])) } })
}

#[test]
fn a_template_is_refused_or_repaired_with_one_question_for_each_scc_that_fits() {
    let send = |uid: i64, action| {
        judge(&create(&deployment(security(json!({ "runAsUser": uid }))), &dana()), &pods(action), &shop([]))
    };
    let (refused, repaired) = (send(0, "deny"), send(1001, "repair"));
    refused.is_rejected(&["scc:anyuid"]);
    assert_eq!(repaired.patched_at("$..runAsUser"), FIRST_UID);
    assert_eq!((refused.exchanges.len(), repaired.exchanges.len()), (6, 7));
}

#[test]
fn a_pod_among_many_sccs_that_it_may_not_use_gets_a_verdict() {
    let request = create(&pod(security(json!({ "runAsUser": 0 }))), &dana());
    let verdict = judge(&request, &open_sccs(130), &shop([]));
    verdict.is_rejected(&["[run-as-user]"]);
    assert!(verdict.exchanges.len() < 2 * 130 + 20, "{} host calls", verdict.exchanges.len());
    judge(&request, &open_sccs(300), &shop([])).is_rejected(&["[limit-exceeded]", "512"]);
}

#[test]
fn work_past_the_budget_gives_limit_exceeded_with_the_outcome_of_a_failed_look_up() {
    let crowd = deployment(json!({ "hostPID": true, "containers": vec![json!({ "name": "a" }); 9_000] }));
    let request = create(&crowd, &dana());
    judge(&request, &open_sccs(200), &shop([])).is_rejected(&["[limit-exceeded]", "would take longer"]);
    judge(&request, &on_openshift(open_sccs(200)), &shop([])).only_warns(&["[limit-exceeded]"]);
}

#[test]
fn nobody_is_asked_which_scc_wins_where_that_changes_nothing() {
    let questions = |object: Value, settings: Value, cluster: &FileCluster| {
        let verdict = judge(&create(&object, &dana()), &settings, cluster);
        assert!(verdict.accepted && verdict.warnings.is_empty(), "{verdict:?}");
        reviews(&verdict)
    };
    let (template, bare) = (|| deployment(json!({})), || pod(json!({})));
    assert_eq!(questions(template(), pods("repair"), &shop([])), 0);
    assert_eq!(questions(bare(), pods("warn"), &shop([])), 0);
    // `anyuid` would win by its priority, and give the Pod other defaults or the image another UID.
    assert_eq!(questions(bare(), pods("deny"), &shop([])), 2);
    let with_images = merged(pods("repair"), json!({ "pods": { "images": { "users": { "other": "0" } } } }));
    assert_eq!(questions(template(), with_images, &shop([])), 1);

    let short_list = merged(pods("repair"), json!({ "pods": { "profiles": ["restricted-v2", "nonroot-v2"] } }));
    assert_eq!(questions(bare(), short_list.clone(), &shop([])), 0);
    let repaired = judge(&create(&deployment(security(json!({ "runAsUser": 1001 }))), &dana()), &short_list, &shop([]));
    assert_eq!((repaired.patched.is_some(), reviews(&repaired)), (true, 1));

    let by_rbac = merged(pods("deny"), json!({ "pods": { "usableByAll": [] } }));
    assert_eq!(questions(template(), by_rbac, &shop(allow_sccs(WEB, &["restricted-v2"]))), 1);
}

#[test]
fn a_pod_is_repaired_with_each_question_asked_once_and_none_about_what_the_webhook_has_ruled_out() {
    let repaired = judge(&create(&pod(security(json!({ "runAsUser": 1001 }))), &dana()), &pods("repair"), &shop([]));
    assert_eq!((repaired.patched_at("$..runAsUser"), reviews(&repaired)), (FIRST_UID.into(), 12));

    let settings = merged(pods("repair"), json!({ "pods": { "notGranted": ["anyuid"] } }));
    let plain = judge(&create(&pod(json!({})), &dana()), &settings, &shop([]));
    assert_eq!((plain.patched_at("$..runAsUser"), reviews(&plain)), (FIRST_UID.into(), 0));
}
