//! The answers of kube-apiserver 1.34.3, for 395 requests.

use std::collections::HashSet;

use clusterfit_host::{Call, FileCluster};
use serde_json::{Value, json};

use crate::support::*;

fn settings(action: &str) -> Value {
    json!({ "pods": { "action": "ignore" }, "owners": { "action": action } })
}

fn cluster(case: &Value, more: &[Value]) -> FileCluster {
    FileCluster::new(items(&case["cluster"]).iter().chain(more)).unwrap()
}

#[test]
fn every_vector_gives_the_recorded_verdict_and_cause() {
    let cases = vectors("owners");
    assert_eq!(cases.len(), 395);
    for case in cases {
        let verdict = judge(&case["request"], &settings("deny"), &cluster(&case, &[]));
        let rule = match text(&case["expect"]["cause"]) {
            "delete" => Some("owner-delete"),
            "finalizers" => Some("owner-finalizers"),
            "unmapped" => Some("owner-unknown-kind"),
            _ => None,
        };
        assert_eq!(verdict.accepted, case["expect"]["allowed"], "{}: {}", case["id"], verdict.message);
        assert_eq!(
            findings(&verdict.message).first().map(|(rule, _)| *rule),
            rule,
            "{}: {}",
            case["id"],
            verdict.message
        );
        assert_eq!(verdict.patched, None, "{}", case["id"]);
    }
}

#[test]
fn each_question_is_one_that_the_api_server_asks_and_is_asked_once() {
    for case in vectors("owners") {
        let mut asked = HashSet::new();
        for exchange in judge(&case["request"], &settings("repair"), &cluster(&case, &[])).exchanges {
            let Call::CanI(question) = exchange.call else { continue };
            let about = question.subject_access_review.resource_attributes;
            let [group, subresource, namespace, name] =
                [&about.group, &about.subresource, &about.namespace, &about.name]
                    .map(|part| part.clone().unwrap_or_default());
            let allowed = exchange.answer.unwrap().contains("true");
            let access = json!({
                "verb": about.verb, "group": group, "resource": about.resource, "subresource": subresource,
                "namespace": namespace, "name": name, "allowed": allowed,
            });
            assert!(items(&case["access"]).contains(&access), "{}: {access}", case["id"]);
            assert!(asked.insert(about), "{}: asked twice: {access}", case["id"]);
        }
    }
}

#[test]
fn the_rbac_in_a_rejection_cures_it() {
    let mut cured = 0;
    for case in vectors("owners") {
        let message = judge(&case["request"], &settings("deny"), &cluster(&case, &[])).message;
        if !message.is_empty() && !message.contains("[owner-unknown-kind]") {
            let again = judge(&case["request"], &settings("deny"), &cluster(&case, &rbac_in(&message)));
            assert!(again.accepted, "{}: {message}\n{}", case["id"], again.message);
            cured += 1;
        }
    }
    assert!(cured > 100, "{cured}");
}

#[test]
fn repair_changes_only_flags_and_only_of_requests_that_would_fail() {
    let mut repaired = 0;
    for case in vectors("owners") {
        let (id, request, cluster) = (&case["id"], &case["request"], cluster(&case, &[]));
        let verdict = judge(request, &settings("repair"), &cluster);
        if case["expect"]["allowed"] == true {
            assert!(verdict.accepted && verdict.patched.is_none(), "{id}: {verdict:?}");
        } else if verdict.accepted {
            let patch = verdict.patch(request);
            assert!(
                !patch.is_empty()
                    && patch.iter().all(|operation| operation.path().as_str().ends_with("/blockOwnerDeletion")),
                "{id}: {patch}"
            );
            let mut again = request.clone();
            again["object"] = verdict.patched.unwrap();
            let second = judge(&again, &validating(settings("repair")), &cluster);
            assert!(second.accepted, "{id}: {}", second.message);
            repaired += 1;
        } else {
            assert!(
                findings(&verdict.message).iter().all(|(rule, _)| *rule != "owner-finalizers"),
                "{id}: {}",
                verdict.message
            );
        }
    }
    assert!(repaired > 50, "{repaired}");
}
