//! What the cluster says that it serves, and what it cannot say.

use serde_json::json;

use super::objects::*;
use super::server::{Server, status, with_stale};
use crate::support::*;

fn stale(api_version: &'static str) -> Server {
    Server::with(shop([]), move |request| with_stale(api_version, request))
}

fn check_live(server: &Server, input: &str) -> Run {
    server.run(&["check", "--live", "-"], input)
}

fn config(api_version: &str) -> String {
    deployment("").replace("apps/v1", api_version).replace("Deployment", "DeploymentConfig")
}

#[track_caller]
fn assert_stale(run: Run) {
    assert!(run.code == 2 && (run.stdout.clone() + &run.stderr).contains("discovery is stale"), "{run:?}");
}

#[test]
fn a_cluster_that_cannot_tell_whether_it_has_sccs_is_no_pass() {
    let is_down = |path: &str| path.starts_with("/apis/security.openshift.io");
    let unaggregated = Server::with(shop([]), move |request| is_down(&request.path).then(|| status(503, "down")));
    for server in [stale("security.openshift.io/v1"), unaggregated] {
        assert_stale(check_live(&server, &fixed_uid()));
        assert_stale(server.run(&["why"], ""));
    }
}

#[test]
fn a_stale_group_that_the_answer_does_not_need_changes_nothing() {
    let server = stale("metrics.k8s.io/v1beta1");
    assert_eq!([deployment(""), fixed_uid()].map(|input| check_live(&server, &input).code), [0, 1]);
    assert_eq!(server.run(&["why"], "").code, 0);
}

#[test]
fn a_stale_group_fails_the_input_that_is_in_it_or_owned_from_it_or_creates_its_objects() {
    let server = stale("apps.openshift.io/v1");
    assert_eq!(check_live(&server, &deployment("")).code, 0);
    let owned = object("v1", "ConfigMap", "a", owned_by("apps.openshift.io/v1", "DeploymentConfig", "web"));
    for input in [config("apps.openshift.io/v1"), config("v1"), owned.to_string()] {
        assert_stale(check_live(&server, &input));
    }
    let operator = operator_rbac(&[]).into_iter().chain([workload("Deployment", "web", json!({}))]);
    let operator = json!({ "apiVersion": "v1", "kind": "List", "items": Vec::from_iter(operator) }).to_string();
    assert_stale(check_live(
        &server,
        &operator.replace(r#""apiGroups":[""]"#, r#""apiGroups":["","apps.openshift.io"]"#),
    ));
}

#[test]
fn why_does_not_say_that_nothing_is_stuck_among_workloads_that_it_cannot_list() {
    let objects = shop([with(workload("Deployment", "web", json!({})), json!({ "spec": { "replicas": 0 } }))]);
    let server = Server::with(objects, |request| with_stale("apps.openshift.io/v1", request));
    assert_stale(server.run(&["why"], ""));
    assert_stale(server.run(&["why", "dc/web"], ""));
    assert_eq!(server.run(&["why", "deployment/web"], "").code, 0);
}

#[test]
fn discovery_decides_which_versions_are_served() {
    let server = Server::new(shop([]));
    let widget = |api_version| deployment("").replace("apps/v1", api_version).replace("Deployment", "Widget");
    let old = deployment("").replace("apps/v1", "extensions/v1beta1");
    for input in [old, config("apps.openshift.io/v1"), widget("example.com/v1alpha1")] {
        let run = check_live(&server, &input);
        assert!(run.code == 1 && run.stdout.contains("removed-api"), "{run:?}");
    }
    assert!(!check_live(&server, &widget("example.com/v1")).stdout.contains("removed-api"));
}

#[test]
fn what_the_cluster_is_seen_to_lack_is_an_error() {
    let server = Server::with(shop([]), |request| {
        let is_too_much =
            ["bind", "*"].iter().any(|verb| request.asks()["verb"] == *verb) || request.asks()["resource"] == "*";
        is_too_much.then(|| super::server::verdict(request, false))
    });
    let cases = [
        (deployment("volumes: [{name: a, csi: {driver: a.example.com}}]"), "error[csi-volume]"),
        (binding("no-such-scc"), "error[rbac-escalation]"),
        (
            object("v1", "ConfigMap", "a", owned_by("gone.example.org/v1", "Kite", "a")).to_string(),
            "error[owner-unknown-kind]",
        ),
    ];
    for (input, expected) in cases {
        let run = server.run(&["check", "--live", "--format", "short", "-"], &input);
        assert!(run.code == 1 && run.stdout.contains(expected), "{run:?}");
    }
}
