//! `validate_settings` and `protocol_version`.

use clusterfit_host::FileCluster;
use serde_json::{Value, json};

use crate::support::*;

fn profile(item: Value) -> Value {
    json!({ "pods": { "profiles": [item] } })
}

fn scc(changes: Value) -> Value {
    let base = json!({ "kind": "SecurityContextConstraints", "metadata": { "name": "own", "uid": "1" }, "runAsUser": { "type": "RunAsAny" }, "seLinuxContext": { "type": "RunAsAny" } });
    merged(base, changes)
}

#[test]
fn the_protocol_is_v1() {
    assert_eq!(MODULE.call("protocol_version", b"", &FileCluster::new([]).unwrap()).unwrap().0, br#""v1""#);
}

#[test]
fn absent_and_empty_keys_mean_the_defaults() {
    for settings in [
        json!({}),
        json!(null),
        json!({ "pods": null, "exempt": { "users": null }, "namespaces": { "pool": null } }),
        profile(scc(json!({ "fsGroup": { "type": "" }, "userNamespaceLevel": "" }))),
    ] {
        assert_eq!(MODULE.validate_settings(&settings).unwrap(), None, "{settings}");
    }
}

#[test]
fn a_wrong_key_or_value_is_refused_with_its_path_and_what_is_accepted() {
    let ids = |setting: Value| profile(json!({ "name": "ids", "runAsUser": setting }));
    let refusals = [
        (
            json!({ "pod": {} }),
            "pod is not a known key; accepted: platform, openshiftVersion, phase, exempt, pods, owners, namespaces",
        ),
        (json!([]), "the document must be an object, but is a list"),
        (json!({ "platform": "okd" }), "platform must be one of: kubernetes, openshift"),
        (pods("enforce"), "pods.action must be one of: ignore, warn, deny, repair"),
        (json!({ "exempt": { "users": "dana" } }), "exempt.users must be a list, but is a string"),
        (json!({ "openshiftVersion": 4.20 }), "openshiftVersion must be in quotes"),
        (
            json!({ "openshiftVersion": "4.19", "pods": { "profiles": ["restricted-v3"] } }),
            "pods.profiles[0] is restricted-v3, which OpenShift 4.19 does not have",
        ),
        (
            json!({ "pods": { "repairs": ["drop"] } }),
            "pods.repairs[0] must be one of: drop-ids, user-namespace, low-ports",
        ),
        (json!({ "pods": { "profiles": [] } }), "pods.profiles is empty"),
        (
            profile(json!("restricted-v9")),
            "pods.profiles[0] must be a SecurityContextConstraints object, an ID profile, or one of: defaults, cluster, anyuid",
        ),
        (
            json!({ "pods": { "profiles": ["defaults", { "name": "ids" }] } }),
            "pods.profiles[1] mixes ID profiles and SCCs",
        ),
        (json!({ "pods": { "profiles": [{ "name": "a" }, { "name": "a" }] } }), "pods.profiles[1] repeats the name a"),
        (
            json!({ "pods": { "profiles": ["defaults"], "usableByAll": ["restricted-2"] } }),
            "pods.usableByAll[0] must be the name of",
        ),
        (profile(json!({ "priority": 1 })), "pods.profiles[0].name is missing"),
        (ids(json!({ "rule": "Must" })), "pods.profiles[0].runAsUser.rule must be one of: MustRunAs, MayRunAs"),
        (ids(json!({ "ranges": [] })), "pods.profiles[0].runAsUser.rule is missing; accepted: MustRunAs"),
        (ids(json!({ "rule": "MustRunAs", "ranges": [{ "max": 5 }] })), "runAsUser.ranges[0].min is missing"),
        (
            ids(json!({ "rule": "MustRunAs", "ranges": [{ "min": 6, "max": 5 }] })),
            "runAsUser.ranges[0] must have 0 <= min <= max",
        ),
        (
            ids(json!({ "rule": "RunAsAny", "ranges": [{ "min": 1, "max": 5 }] })),
            "runAsUser.ranges is accepted only with",
        ),
        (profile(scc(json!({ "allowHostNetwrk": true }))), "pods.profiles[0].allowHostNetwrk is not a known key"),
        (profile(scc(json!({ "runAsUser": { "type": "MustRunAs" } }))), "pods.profiles[0].runAsUser.uid is missing"),
        (profile(scc(json!({ "seLinuxContext": null }))), "pods.profiles[0].seLinuxContext.type is missing"),
        (
            profile(scc(json!({ "allowedCapabilities": ["*"], "requiredDropCapabilities": ["KILL"] }))),
            "requiredDropCapabilities must not",
        ),
        (json!({ "pods": { "defaultRange": "0/10" } }), "pods.defaultRange must be start/size"),
        (
            json!({ "pods": { "templates": [{ "kind": "A", "path": "$..a" }] } }),
            "pods.templates[0].path must be a JSONPath of child and [*] steps",
        ),
        (
            json!({ "pods": { "templates": [{ "apiGroup": "a.io/v1", "kind": "A", "path": "$.a" }] } }),
            "apiGroup must be a group without its version",
        ),
        (
            json!({ "pods": { "images": { "users": { "nginx:*": true } } } }),
            "pods.images.users[\"nginx:*\"] must be the image's USER",
        ),
        (json!({ "owners": { "kinds": [{ "kind": "A" }] } }), "owners.kinds[0].plural is missing"),
        (json!({ "owners": { "finalizers": [{ "users": [] }] } }), "owners.finalizers[0].name is missing"),
        (json!({ "namespaces": { "pool": "1000/10" } }), "namespaces.pool must be first-last/blockSize"),
    ];
    for (settings, expected) in refusals {
        let message = MODULE.validate_settings(&settings).unwrap().unwrap_or_else(|| panic!("accepted: {settings}"));
        assert!(message.contains(expected), "{settings}: {message}");
    }
}

#[test]
fn validate_rejects_under_unreadable_settings() {
    judge(&create(&pod(json!({})), &dana()), &pods("enforce"), &shop([]))
        .is_rejected(&["settings are invalid: pods.action"]);
}
