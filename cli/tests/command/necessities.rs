//! A grant gives a pod that works, and no more than that takes.

use serde_json::{Value, json};

use crate::images::pods::*;
use crate::support::*;

/// The SCC that `grant` writes or binds, and the name of the one that then admits the pod.
fn granted(pod: Value, container: Value) -> (Value, Value) {
    let manifest = workload("app", pod, container);
    let grants = run(&["grant", "-n", "shop", "-"], &manifest).stdout;
    let checked = check(format!("{manifest}{grants}"), &["-n", "shop"]);
    assert_eq!(checked.code, 0, "{grants}");
    (as_json(&grants), checked.objects[0]["profile"].clone())
}

fn host_path() -> Value {
    json!({ "hostPID": true, "volumes": [{ "name": "logs", "hostPath": { "path": "/var/log" } }] })
}

fn mounting(context: Value) -> Value {
    json!({ "volumeMounts": [{ "name": "logs", "mountPath": "/logs" }], "securityContext": context })
}

#[test]
fn what_only_root_can_use_leaves_the_image_its_user_and_roots_capabilities() {
    for (pod, container) in [
        (json!({}), secured(json!({ "capabilities": { "add": ["NET_ADMIN"] } }))),
        (host_path(), mounting(json!({}))),
        (json!({ "hostNetwork": true }), json!({ "ports": [{ "containerPort": 53 }] })),
        (json!({}), json!({ "ports": [{ "containerPort": 80, "hostPort": 80 }] })),
    ] {
        let (scc, _) = granted(pod, container);
        let rules = (&scc["runAsUser"]["type"], &scc["requiredDropCapabilities"]);
        assert_eq!(rules, (&json!("RunAsAny"), &json!(["MKNOD"])), "{scc}");
    }
}

#[test]
fn a_pod_that_does_without_root_or_its_capabilities_gets_neither() {
    let (scc, _) = granted(host_path(), mounting(json!({ "runAsNonRoot": true })));
    assert_eq!(
        (&scc["runAsUser"]["type"], &scc["requiredDropCapabilities"]),
        (&json!("MustRunAsRange"), &json!(["ALL"]))
    );
    let (scc, _) = granted(host_path(), mounting(json!({ "capabilities": { "drop": ["ALL"] } })));
    assert_eq!((&scc["runAsUser"]["type"], &scc["requiredDropCapabilities"]), (&json!("RunAsAny"), &json!(["ALL"])));
    assert_eq!(granted(host_path(), json!({})).0["runAsUser"]["type"], "MustRunAsRange", "it mounts no host path");
    let high_port = json!({ "ports": [{ "containerPort": 9100 }] });
    assert_eq!(granted(json!({ "hostNetwork": true }), high_port).1, "hostnetwork-v2");
}

#[test]
fn an_added_capability_under_an_assigned_uid_is_pointed_out() {
    let scc = json!({
        "apiVersion": "security.openshift.io/v1", "kind": "SecurityContextConstraints", "metadata": { "name": "own" },
        "runAsUser": { "type": "MustRunAsRange" }, "seLinuxContext": { "type": "MustRunAs" },
        "allowedCapabilities": ["NET_ADMIN"], "groups": ["system:authenticated"],
    });
    let pod = workload("app", json!({}), secured(json!({ "capabilities": { "add": ["NET_ADMIN"] } })));
    assert_says(&check(format!("{pod}---\n{scc}"), &[]).messages("capabilities"), "not root nothing");
}

#[test]
fn a_key_whose_mode_the_assigned_group_changes_is_pointed_out() {
    let said = |mode: i32, context: Value| {
        let volumes = json!([{ "name": "ssh", "secret": { "secretName": "ssh", "defaultMode": mode } }]);
        let mounts = json!({ "volumeMounts": [{ "name": "ssh", "mountPath": "/keys" }] });
        check(workload("app", json!({ "volumes": volumes, "securityContext": context }), mounts), &[])
            .messages("fs-group")
    };
    assert_says(&said(0o400, json!({})), "the mode 0400, which the assigned fsGroup makes 0440");
    assert_eq!(said(0o440, json!({})) + &said(0o400, json!({ "runAsNonRoot": true })), "");
}
