//! The warnings that need no image.

use serde_json::{Value, json};

use super::pods::*;
use crate::support::*;

fn checked(pod: Value, container: Value, scc: Option<&str>) -> Checked {
    check(workload("app", pod, container) + &scc.map(binding).unwrap_or_default(), &[])
}

fn listening(port: i32, security_context: Value) -> Value {
    json!({ "ports": [{ "containerPort": port }], "securityContext": security_context })
}

fn sysctl(name: &str, value: &str) -> Value {
    secured(json!({ "sysctls": [{ "name": name, "value": value }] }))
}

#[test]
fn a_low_port_is_closed_to_an_assigned_uid() {
    let found = checked(json!({}), listening(1023, json!({})), None);
    assert_eq!((found.code, found.summary()), (0, vec![format!("{ADMITTED} warning:low-port")]));
    assert_says(&found.messages("low-port"), "containers[0].ports[0].containerPort is 1023");
    assert_says(&help(&found, "low-port"), "net.ipv4.ip_unprivileged_port_start to \"1023\"");
    assert_eq!(checked(json!({}), listening(1024, json!({})), None).summary(), [ADMITTED]);
}

#[test]
fn the_sysctl_opens_the_ports_from_its_value_up() {
    for name in ["net.ipv4.ip_unprivileged_port_start", "net/ipv4/ip_unprivileged_port_start"] {
        assert_eq!(
            checked(sysctl(name, "80"), listening(80, json!({ "runAsNonRoot": true })), None).messages("low-port"),
            ""
        );
        assert_says(
            &checked(sysctl(name, "81"), listening(80, json!({ "runAsNonRoot": true })), None).messages("low-port"),
            "below 81",
        );
    }
}

#[test]
fn only_root_gains_from_the_capability() {
    let warns = |security, scc| !checked(json!({}), listening(80, security), scc).messages("low-port").is_empty();
    let added = json!({ "drop": ["ALL"], "add": ["NET_BIND_SERVICE"] });
    assert!(warns(json!({ "capabilities": added }), None));
    assert!(warns(json!({ "runAsUser": 0, "capabilities": { "drop": ["ALL"] } }), Some("anyuid")));
    assert!(warns(json!({ "runAsUser": 1001 }), Some("anyuid")));
    assert!(!warns(json!({ "runAsUser": 0, "capabilities": added }), Some("privileged")));
    assert!(!warns(json!({ "runAsUser": 0 }), Some("anyuid")));
    assert!(!warns(json!({}), Some("anyuid")), "the image may run as root");
}

#[test]
fn the_sysctl_is_not_offered_where_it_would_be_refused() {
    let on_the_node = checked(json!({ "hostNetwork": true }), listening(53, json!({})), Some("hostnetwork-v2"));
    assert_says(&help(&on_the_node, "low-port"), "forbids the sysctl");
    assert!(!help(&on_the_node, "low-port").contains("low-ports"));

    let any = json!({ "type": "RunAsAny" });
    let scc = json!({
        "apiVersion": "security.openshift.io/v1", "kind": "SecurityContextConstraints", "metadata": { "name": "own" },
        "runAsUser": any, "seLinuxContext": any, "fsGroup": any, "supplementalGroups": any,
        "allowHostPID": true, "forbiddenSysctls": ["*"], "groups": ["system:authenticated"],
    });
    let pod = workload("app", json!({ "hostPID": true }), listening(80, json!({ "runAsUser": 7 })));
    let cures = help(&check(format!("{pod}---\n{scc}"), &[]), "low-port");
    assert!(cures.contains("from 1024 up") && !cures.contains("sysctl"), "{cures}");
}

#[test]
fn selinux_is_named_for_a_confined_reader_of_a_host_path() {
    let warns = |mut pod: Value, security: Value, scc| {
        pod["volumes"] = json!([{ "name": "logs", "hostPath": { "path": "/var/log" } }]);
        let container =
            json!({ "volumeMounts": [{ "name": "logs", "mountPath": "/logs" }], "securityContext": security });
        checked(pod, container, scc).messages("host-path-selinux").contains("hostPath.path is /var/log, and SELinux")
    };
    let unconfined = json!({ "seLinuxOptions": { "type": "spc_t" } });
    assert!(warns(json!({}), json!({}), None), "also while the pod is refused");
    assert!(warns(json!({}), json!({ "runAsUser": 0 }), Some("hostmount-anyuid")));
    assert!(!warns(secured(unconfined.clone()), json!({}), Some("privileged")));
    assert!(warns(secured(unconfined), json!({ "seLinuxOptions": { "level": "s0" } }), Some("privileged")));
    assert!(!warns(json!({}), json!({ "privileged": true }), Some("privileged")));
    assert!(!warns(json!({ "hostPID": true }), json!({}), Some("privileged")));
}

#[test]
fn a_group_is_left_behind_only_beside_an_assigned_uid() {
    let ids = json!({ "runAsUser": 1001, "runAsGroup": 1001 });
    let repaired = check(workload("app", secured(ids.clone()), json!({})), &[DROP_IDS]);
    assert_eq!(repaired.summary(), [format!("{REMOVABLE} warning:run-as-group")]);
    assert_says(&repaired.messages("run-as-group"), "spec.template.spec.securityContext.runAsGroup is 1001");
    let own = checked(json!({}), secured(json!({ "runAsGroup": 5 })), None);
    assert_says(&own.messages("run-as-group"), "containers[0].securityContext.runAsGroup is 5");

    assert_eq!(checked(secured(ids), json!({}), Some("nonroot-v2")).summary(), ["admitted nonroot-v2"]);
    for in_group_0 in [json!({ "runAsGroup": 0 }), json!({ "runAsGroup": 5, "supplementalGroups": [0] })] {
        assert_eq!(checked(secured(in_group_0), json!({}), None).summary(), [ADMITTED]);
    }
}

#[test]
fn a_repair_says_what_it_does_to_plain_kubernetes() {
    let notes = help(&check(fixed_uid(), &[DROP_IDS]), "run-as-user");
    assert_says(&notes, "plain Kubernetes will start the same manifest only if the image's USER is a number");
    assert_says(&notes, "was not checked against the image's files");
    let notes = help(&checked(secured(json!({ "runAsUser": 1001 })), json!({}), None), "run-as-user");
    assert!(!notes.contains("plain Kubernetes"), "{notes}");
}
