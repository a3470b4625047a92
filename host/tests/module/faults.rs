//! Every look-up, failing in every way, on both platforms.

use clusterfit_host::{Call, FileCluster};
use serde_json::{Value, json};

use crate::support::*;

/// The host's text, and what the message should make of it.
const FAULTS: [(&str, &str); 7] = [
    (
        "Callback evaluation failure: ApiError: denied: Forbidden (ErrorResponse { code: 403 })",
        "let the PolicyServer's service account",
    ),
    ("Policy has not been granted access to Kubernetes v1/Kind resources", "contextAwareResources"),
    ("Policy has not been granted access to the 'kubernetes/can_i' host capability", "hostCapabilities"),
    ("Callback evaluation failure: Cannot find resource v1/Kind", "does not serve that kind"),
    (
        "Callback evaluation failure: error finding resource v1 / Kind: ApiError { code: 404 }",
        "does not serve that kind",
    ),
    ("Callback evaluation failure: kube::Client was not initialized properly", "no connection to a cluster"),
    ("the moon is full\n\nStack backtrace:\n   0: secret frame", "failed: the moon is full"),
];

fn failing(kind: Option<&'static str>, answer: Result<&'static str, &'static str>) -> FileCluster {
    shop([]).intercepted(move |call| (call.kind() == kind).then(|| answer.map(str::to_owned).map_err(str::to_owned)))
}

/// A request that needs the look-up of this kind (none for `can_i`), and that `repair` would otherwise change.
fn dependents() -> Vec<(Option<&'static str>, Value, Value)> {
    let workload = create(&deployment(security(json!({ "runAsUser": 5 }))), &dana());
    let owned = |api_version, kind| {
        create(&config_map([reference("v1", "Secret", "s", true), reference(api_version, kind, "a", true)]), &dana())
    };
    vec![
        (Some("Namespace"), workload.clone(), pods("repair")),
        (
            Some("SecurityContextConstraints"),
            workload.clone(),
            json!({ "pods": { "action": "repair", "profiles": ["defaults", "cluster"] } }),
        ),
        (None, workload, pods("repair")),
        (Some("CustomResourceDefinition"), owned("example.com/v1", "Widget"), owners("repair")),
        (None, owned("v1", "Pod"), owners("repair")),
    ]
}

#[test]
fn a_failed_look_up_rejects_where_we_enforce_and_warns_where_the_cluster_does() {
    for (kind, request, settings) in dependents() {
        for (text, explanation) in FAULTS {
            let cluster = failing(kind, Err(text));
            let refused = judge(&request, &settings, &cluster);
            refused.is_rejected(&["[lookup-failed]", kind.unwrap_or("can_i"), explanation]);
            assert!(!refused.message.contains("secret frame"));
            // A list that is forbidden would hang the real host.
            assert!(
                !refused
                    .exchanges
                    .iter()
                    .any(|exchange| matches!(exchange.call, Call::List(_)) && exchange.call.kind() == kind)
            );
            judge(&request, &on_openshift(settings.clone()), &cluster).only_warns(&["[lookup-failed]"]);
            judge(&request, &merged(settings.clone(), merged(pods("warn"), owners("warn"))), &cluster)
                .only_warns(&["[lookup-failed]"]);
        }
    }
}

#[test]
fn an_unreadable_answer_grants_nothing() {
    for (kind, request, settings) in dependents() {
        for answer in ["", "[]", "null", "{\"allowed\":\"true\",\"items\":5,\"metadata\":5"] {
            judge(&request, &settings, &failing(kind, Ok(answer))).is_rejected(&["[lookup-failed]"]);
        }
    }
}

#[test]
fn a_missing_namespace_is_named() {
    let (request, empty) = (create(&pod(json!({})), &dana()), FileCluster::new([]).unwrap());
    judge(&request, &pods("deny"), &empty).is_rejected(&["Namespace shop", "does not exist"]);
    judge(&request, &on_openshift(pods("deny")), &empty).only_warns(&["does not exist"]);
}

#[test]
fn no_range_is_allocated_or_changed_blind() {
    let pooled = merged(pods("deny"), json!({ "namespaces": { "pool": "1000-1999/100" } }));
    for (text, explanation) in FAULTS {
        let verdict =
            judge(&create(&namespace("new", json!({})), &dana()), &pooled, &failing(Some("Namespace"), Err(text)));
        verdict.is_rejected(&["[lookup-failed]", explanation]);
        assert!(!verdict.exchanges.iter().any(|exchange| matches!(exchange.call, Call::List(_))));
        judge(&create(&namespace("new", range("0/1", "s0")), &dana()), &pooled, &failing(None, Err(text)))
            .is_rejected(&["[lookup-failed]"]);
    }
}

#[test]
fn whoever_may_finalize_everything_needs_no_crd() {
    let cluster =
        shop(allow("dana", "*", "*", "*", &[])).intercepted(|call| call.kind().map(|_| Err(FAULTS[0].0.into())));
    judge(&create(&config_map([reference("example.com/v1", "Widget", "a", true)]), &dana()), &owners("deny"), &cluster)
        .is_untouched();
}
