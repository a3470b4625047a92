//! The repairs that keep a pod's IDs, and the ways out that a refusal offers.

use clusterfit_host::Verdict;
use serde_json::{Value, json};

use crate::support::*;

const HOST_USERS: &str = "$.spec.template.spec.hostUsers";
const SYSCTLS: &str = "$.spec.template.spec.securityContext.sysctls";
const PORT_SYSCTL: &str = "net.ipv4.ip_unprivileged_port_start";

fn repairs(kinds: &[&str]) -> Value {
    json!({ "pods": { "action": "repair", "repairs": kinds } })
}

fn under(settings: &Value, object: &Value) -> Verdict {
    judge(&create(object, &dana()), settings, &shop([]))
}

fn uid(uid: i64) -> Value {
    security(json!({ "runAsUser": uid }))
}

fn listening(ports: &[i64]) -> Value {
    let ports = Vec::from_iter(ports.iter().map(|port| json!({ "containerPort": port })));
    json!({ "containers": [{ "name": "app", "ports": ports }] })
}

#[test]
fn repairs_are_tried_in_the_order_of_the_settings() {
    let fixed = deployment(uid(1001));
    let kept = under(&repairs(&["user-namespace", "drop-ids"]), &fixed);
    assert_eq!((kept.patched_at(HOST_USERS), kept.patched_at("$..runAsUser")), (json!(false), json!(1001)));
    assert_eq!(
        kept.patched_at("$.metadata.annotations['clusterfit/repaired']"),
        "set spec.template.spec.hostUsers=false"
    );
    under(&repairs(&["user-namespace"]), &kept.patched.unwrap()).is_untouched();
    let dropped = under(&repairs(&["drop-ids", "user-namespace"]), &fixed);
    assert_eq!((dropped.patched_at(HOST_USERS), dropped.patched_at("$..runAsUser")), (Value::Null, FIRST_UID.into()));
    under(&repairs(&[]), &fixed).is_rejected(&["pods.repairs does not list", "remove that field", "hostUsers: false"]);
}

#[test]
fn a_user_namespace_serves_pods_whose_uids_must_stay() {
    let settings = merged(
        repairs(&["drop-ids", "user-namespace"]),
        json!({ "pods": { "images": { "needOwnUid": ["example.com/app:*"] } } }),
    );
    let two = json!({ "containers": [container("a", json!({ "runAsUser": 1001 })), container("b", json!({ "runAsUser": 1002 }))] });
    for object in [deployment(two), deployment(uid(1001))] {
        assert_eq!(under(&settings, &object).patched_at(HOST_USERS), false);
    }
    under(&merged(settings, repairs(&["drop-ids"])), &deployment(uid(1001)))
        .is_rejected(&["the image example.com/app:1 needs its own UID", "hostUsers: false"]);
    let repaired_pod = under(&repairs(&["user-namespace"]), &pod(uid(1001)));
    assert_eq!(repaired_pod.patched_at("$.metadata.annotations['openshift.io/scc']"), "restricted-v3");
}

#[test]
fn a_user_namespace_is_neither_set_nor_offered_where_it_cannot_work() {
    let with = |changes: Value| deployment(merged(uid(1001), changes));
    let device =
        json!({ "containers": [{ "name": "app", "volumeDevices": [{ "name": "d", "devicePath": "/dev/d" }] }] });
    let hopeless = [
        with(json!({ "hostUsers": true })),
        with(json!({ "hostNetwork": true })),
        with(device),
        with(security(json!({ "runAsGroup": 70_000 }))),
        deployment(uid(999)),
        deployment(uid(70_000)),
        deployment(security(json!({ "fsGroup": 1001 }))),
    ];
    let before_4_20 = merged(repairs(&["user-namespace"]), json!({ "openshiftVersion": "4.19" }));
    let verdicts = hopeless.iter().map(|object| under(&repairs(&["user-namespace"]), object));
    for verdict in verdicts.chain([under(&before_4_20, &with(json!({})))]) {
        verdict.is_rejected(&["No repair"]);
        assert!(!verdict.message.contains("hostUsers: false"), "{}", verdict.message);
    }
}

#[test]
fn a_pod_with_a_claim_gets_a_user_namespace_only_on_its_authors_word() {
    let claiming = deployment(merged(uid(1001), json!({ "volumes": [{ "name": "d", "persistentVolumeClaim": {} }] })));
    let settings = repairs(&["user-namespace"]);
    under(&settings, &claiming).is_rejected(&["clusterfit/repair: user-namespace", "NFS"]);
    let vouched = annotated(claiming, "clusterfit/repair", "user-namespace");
    assert_eq!(under(&settings, &vouched).patched_at(HOST_USERS), false);
    under(&settings, &annotated(deployment(uid(1001)), "clusterfit/repair", "false")).is_rejected(&["No repair"]);
}

#[test]
fn ids_are_not_dropped_in_a_user_namespace_that_would_not_map_the_assigned_ones() {
    under(&pods("repair"), &deployment(merged(uid(999), json!({ "hostUsers": false }))))
        .is_rejected(&["would not map"]);
}

#[test]
fn low_ports_sets_the_sysctl_to_the_lowest_port_and_keeps_other_sysctls() {
    let (settings, lowered) = (repairs(&["drop-ids", "low-ports"]), json!({ "name": PORT_SYSCTL, "value": "80" }));
    let web = || listening(&[8080, 443, 80]);
    assert_eq!(under(&settings, &deployment(web())).patched_at(SYSCTLS), json!([lowered]));
    let other = json!({ "name": "net.ipv4.tcp_syncookies", "value": "1" });
    let both = under(&settings, &deployment(merged(web(), security(json!({ "runAsUser": 7, "sysctls": [other] })))));
    assert_eq!(
        both.patched_at("$.spec.template.spec.securityContext"),
        json!({ "runAsUser": FIRST_UID, "sysctls": [other, lowered] })
    );
    under(&settings, &both.patched.unwrap()).is_untouched();
}

#[test]
fn low_ports_leaves_alone_a_pod_that_does_not_need_it_or_cannot_have_it() {
    let cluster = shop(allow_sccs(WEB, &["anyuid", "hostnetwork-v2"]));
    let web = |changes: Value| deployment(merged(listening(&[80]), changes));
    let own = json!({ "sysctls": [{ "name": PORT_SYSCTL, "value": "443" }], "runAsUser": 7 });
    let objects = [
        deployment(merged(listening(&[1024]), uid(7))),
        web(uid(0)),
        web(json!({ "hostNetwork": true })),
        web(security(own)),
        annotated(web(uid(7)), "clusterfit/repair", "false"),
    ];
    for object in objects {
        judge(&create(&object, &dana()), &repairs(&["low-ports"]), &cluster).is_untouched();
    }
    under(&pods("repair"), &web(json!({}))).is_untouched();
}

#[test]
fn cures_go_from_a_change_over_a_user_namespace_to_a_grant() {
    let message = under(&pods("deny"), &deployment(uid(1001))).message;
    let positions = [
        "remove that field",
        "hostUsers: false",
        "cluster admin bind the SCC nonroot-v2, which allows any UID but root",
    ]
    .map(|cure| message.find(cure).expect(&message));
    assert!(positions.is_sorted(), "{message}");
}

#[test]
fn a_new_scc_comes_before_a_wide_one_and_privileged_is_for_privileged_containers() {
    let message = |changes| under(&pods("deny"), &deployment(changes)).message;
    let capable = message(
        json!({ "containers": [container("a", json!({ "runAsNonRoot": true, "capabilities": { "add": ["IPC_LOCK"] } }))] }),
    );
    assert!(
        capable.contains("restricted-v2 but allows the capability IPC_LOCK") && !capable.contains("privileged"),
        "{capable}"
    );
    let watching = message(json!({ "hostPID": true }));
    let positions = ["new SCC", "hostaccess, which allows more than the pod asks for"]
        .map(|cure| watching.find(cure).expect(&watching));
    assert!(positions.is_sorted(), "{watching}");
    let privileged = message(json!({ "containers": [container("a", json!({ "privileged": true }))] }));
    assert!(privileged.contains("scc:privileged") && !privileged.contains("new SCC"), "{privileged}");
}

#[test]
fn a_grant_to_the_default_account_comes_with_a_warning() {
    let unnamed = deployment(merged(uid(0), json!({ "serviceAccountName": "" })));
    under(&pods("deny"), &unnamed).is_rejected(&["reaches every pod in the namespace that names no account"]);
    assert!(!under(&pods("deny"), &deployment(uid(0))).message.contains("names no account"));
}

#[test]
fn the_one_key_of_a_users_scc_that_keeps_a_pod_out_is_named() {
    let own = json!({
        "metadata": { "name": "own" }, "users": [WEB], "runAsUser": { "type": "RunAsAny" },
        "seLinuxContext": { "type": "MustRunAs" }, "allowedCapabilities": ["CHOWN"],
    });
    let settings = json!({ "pods": { "action": "deny", "profiles": ["defaults", own] } });
    let capable =
        json!({ "containers": [container("a", json!({ "runAsUser": 0, "capabilities": { "add": ["KILL"] } }))] });
    under(&settings, &deployment(capable.clone()))
        .is_rejected(&[r#"set allowedCapabilities to ["CHOWN","KILL"] in the SCC own"#]);
    let twice = under(&settings, &deployment(merged(capable, json!({ "hostPID": true }))));
    assert!(!twice.accepted && !twice.message.contains("in the SCC own"), "{}", twice.message);
}
