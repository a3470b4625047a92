//! `why`: a namespace that will not go.

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::objects::*;
use super::server::{Server, with_stale};
use super::why::{NOTHING, assert_one, why};

fn leaving(kind: &str, message: &str, objects: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut all = shop(objects);
    let conditions = [json!({ "type": kind, "status": "True", "message": message })];
    let state =
        json!({ "metadata": { "deletionTimestamp": "2024-01-01T11:00:00Z" }, "status": { "conditions": conditions } });
    all[0] = with(all[0].take(), state);
    all
}

fn webhook(more: Value) -> Value {
    let rule = json!({ "apiGroups": ["example.com"], "operations": ["UPDATE"], "resources": ["widgets"] });
    let webhook = json!({
        "name": "widgets.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule],
        "clientConfig": { "service": { "namespace": "tools", "name": "hook" } },
    });
    let webhooks = json!({ "metadata": { "namespace": null }, "webhooks": [with(webhook, more)] });
    object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "widgets", webhooks)
}

#[test]
fn an_api_service_is_named_though_its_discovery_is_stale() {
    let down = json!({ "type": "Available", "status": "False", "message": "service/catalog is not present" });
    let service = json!({ "status": { "conditions": [down] } });
    let service = object("apiregistration.k8s.io/v1", "APIService", "v1.catalog.example.com", service);
    let objects = leaving("NamespaceDeletionDiscoveryFailure", "Discovery failed for some groups", [service]);
    let server = Server::with(objects, |request| with_stale("catalog.example.com/v1", request));
    let cure = "delete --ignore-not-found apiservices.apiregistration.k8s.io/v1.catalog.example.com";
    let diagnosis = assert_one(&server, "stuck-deleting", "APIService v1.catalog.example.com does not answer", &[cure]);
    let evidence = diagnosis["evidence"].to_string();
    assert!(evidence.contains("Discovery failed") && evidence.contains("is not present"), "{evidence}");
}

#[test]
fn a_dead_webhook_goes_before_the_finalizer_that_it_guards() {
    let held = json!({ "metadata": { "deletionTimestamp": "2024-01-01T11:00:00Z", "finalizers": ["example.com/a"] } });
    let cluster = |more: &[Value]| {
        let widget = object("example.com/v1", "Widget", "main", held.clone());
        Server::new(leaving("NamespaceFinalizersRemaining", "example.com/a in 1", [&[widget], more].concat()))
    };
    let removal = r#"{"op":"remove","path":"/webhooks/0"}"#;
    let diagnosis =
        assert_one(&cluster(&[webhook(json!({}))]), "stuck-deleting", "tools/hook, which is gone", &[removal]);
    let last = &diagnosis["cures"].as_array().unwrap().last().unwrap()["commands"];
    assert!(last[0].as_str().unwrap().contains(removal) && last[1].to_string().contains("finalizers/0"), "{last}");
    assert!(diagnosis["evidence"][0].as_str().unwrap().contains("NamespaceFinalizersRemaining: example.com/a in 1"));

    let service = object("v1", "Service", "hook", json!({ "metadata": { "namespace": "tools" } }));
    assert_one(
        &cluster(&[webhook(json!({})), service]),
        "stuck-deleting",
        "has no ready pod",
        &["NotIn", "[\"shop\"]"],
    );
    for harmless in
        [json!({ "failurePolicy": "Ignore" }), json!({ "namespaceSelector": { "matchLabels": { "a": "b" } } })]
    {
        let diagnosis = assert_one(&cluster(&[webhook(harmless)]), "stuck-deleting", "Widget main", &["finalizers/0"]);
        assert!(!diagnosis.to_string().contains("webhook"));
    }
}

#[test]
fn a_deletion_that_has_just_begun_gets_no_removal_unless_it_cannot_finish() {
    // It lies ahead, so that a slow run does not age it.
    let since = (Timestamp::now() + SignedDuration::from_hours(1)).to_string();
    let held = json!({ "metadata": { "deletionTimestamp": since, "finalizers": ["example.com/a"] } });
    let cluster = |more: &[Value]| {
        Server::new(shop([&[object("example.com/v1", "Widget", "main", held.clone())], more].concat()))
    };
    let (server, cause) = (cluster(&[]), "Widget main is still being deleted: its finalizer example.com/a");
    let [named] = why(&server, &["widget/main"]).try_into().unwrap();
    assert!(named["problem"] == "stuck-deleting" && named["cause"].as_str().unwrap().contains(cause), "{named:#}");
    assert!(!named.to_string().contains("kubectl"), "{named:#}");
    assert!(server.requests().iter().all(|request| !request.path.ends_with("/gadgets")));
    assert_eq!(why(&server, &[]), NOTHING);
    assert!(server.run(&["why"], "").stdout.contains(cause));

    assert_one(&cluster(&[webhook(json!({}))]), "stuck-deleting", "is stuck deleting", &["/webhooks/0"]);
    let refusal = "services is forbidden: User \"system:serviceaccount:shop:web\" cannot delete resource \"services\" in \
                   API group \"\" in the namespace \"shop\"";
    let refused = [&operator_rbac(&[])[..], &[event("example.com/v1", "Widget", "main", "Failed", refusal)]].concat();
    let stuck = why(&cluster(&refused), &[]);
    assert!(stuck[0]["problem"] == "missing-permission" && stuck[1].to_string().contains("finalizers/0"), "{stuck:#?}");
}

#[test]
fn a_webhook_in_a_condition_is_named_also_to_a_project_admin() {
    let message = "Failed to delete all resource types: failed calling webhook \"maps.example.com\": no service";
    let server = Server::with(leaving("NamespaceDeletionContentFailure", message, []), as_project_admin);
    assert_one(&server, "stuck-deleting", "the webhook maps.example.com does not answer", &[]);
}

#[test]
fn nothing_is_to_be_created_in_a_namespace_that_is_leaving() {
    let left = refused("api", json!({ "serviceAccountName": "api" }), "error looking up service account shop/api");
    assert_one(
        &Server::new(leaving("NamespaceContentRemaining", "1 left", left)),
        "stuck-deleting",
        "Namespace shop",
        &[],
    );
}
