//! Requests of up to 3 MB in which two sizes multiply. Each must stay under 1,000 million instructions.

use serde_json::{Value, json};

use crate::requests::{create, merged, update};

fn many(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

fn named(count: usize, member: impl Fn(usize) -> (String, Value)) -> Value {
    (0..count).map(member).collect()
}

fn pod(metadata: Value, spec: Value) -> Value {
    let base = json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": "web", "namespace": "shop" }, "spec": { "serviceAccountName": "web" } });
    merged(base, json!({ "metadata": metadata, "spec": spec }))
}

fn containers(count: usize, security: Value) -> Value {
    let container = |index| json!({ "name": format!("c{index}"), "image": format!("example.com/c{index}:1"), "securityContext": security });
    json!({ "containers": many(count, container) })
}

pub(super) fn image_patterns(count: usize) -> Value {
    let users = named(count, |index| (format!("example.org/team-{index}/*"), json!("1001")));
    json!({ "pods": { "action": "repair", "images": { "users": users } } })
}

/// The name, the request and the settings of each.
pub(super) fn all() -> Vec<(&'static str, Value, Value)> {
    let dana = json!({ "username": "dana", "groups": ["system:authenticated"] });
    let repair = json!({ "pods": { "action": "repair" } });
    let (none, fixed) = (json!({}), json!({ "runAsUser": 1001 }));
    let plain = |spec| create(&pod(json!({}), spec), &dana);

    let seccomp = |index| (format!("container.seccomp.security.alpha.kubernetes.io/c{index}"), json!("unconfined"));
    let annotated = pod(json!({ "annotations": named(10_000, seccomp) }), containers(10_000, fixed.clone()));
    let groups =
        json!({ "securityContext": { "supplementalGroups": many(300_000, Value::from) }, "hostNetwork": true });
    let member =
        json!({ "username": "dana", "groups": many(200_000, |index| json!(format!("g{}", index * 7919 % 200_000))) });
    let any = json!({ "type": "RunAsAny" });
    let scc = |index| json!({ "metadata": { "name": format!("s{index}") }, "runAsUser": any, "seLinuxContext": any });
    let sccs = json!({ "pods": { "action": "repair", "profiles": many(2_000, scc) } });
    let noted = |last: &str| {
        let notes = named(100_000, |index| (format!("{index:06}"), json!(if index == 99_999 { last } else { "" })));
        pod(json!({ "annotations": notes }), containers(1, json!({})))
    };
    let fleet = json!({ "apiVersion": "example.com/v1", "kind": "Fleet", "metadata": { "name": "f", "namespace": "shop" }, "spec": { "pools": many(900_000, |_| json!({})) } });
    let location = json!({ "apiGroup": "example.com", "kind": "Fleet", "path": "$.spec.pools[*].template" });
    vec![
        ("10,000 containers, admitted", plain(containers(10_000, none.clone())), repair.clone()),
        ("10,000 containers, repaired", plain(containers(10_000, fixed.clone())), repair.clone()),
        ("10,000 containers, root", plain(containers(10_000, json!({ "runAsUser": 0 }))), repair.clone()),
        ("the same x seccomp annotations", create(&annotated, &dana), repair.clone()),
        ("the same x 5,000 image patterns", plain(containers(10_000, none.clone())), image_patterns(5_000)),
        ("the same x 2,000 SCCs", plain(containers(10_000, json!({ "privileged": true }))), sccs),
        ("300,000 supplemental groups", plain(merged(containers(1_000, fixed.clone()), groups)), repair.clone()),
        ("a requester in 200,000 groups", create(&pod(none, containers(1, fixed)), &member), repair.clone()),
        ("900,000 empty containers", plain(json!({ "containers": many(900_000, |_| json!({})) })), repair.clone()),
        ("an update of 100,000 annotations", update(&noted(""), &noted("x"), &dana), repair.clone()),
        (
            "900,000 places for a template",
            create(&fleet, &dana),
            merged(repair, json!({ "pods": { "templates": [location] } })),
        ),
    ]
}
