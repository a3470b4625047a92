//! Objects as a cluster stores them. All are in the namespace `shop`, and each has its name for its UID.

use serde_json::{Value, json};

use super::server::{Reply, Request, status, verdict};

pub const SCC_REFUSAL: &str = "pods \"web-1-\" is forbidden: unable to validate against any security context constraint: \
    [provider \"anyuid\": Forbidden: not usable by user or serviceaccount, provider restricted-v2: \
    .containers[0].runAsUser: Invalid value: 65534: must be in the ranges: [1000750000, 1000759999]]";
pub const OWNER_REFUSAL: &str = "configmaps \"settings\" is forbidden: cannot set blockOwnerDeletion if an ownerReference \
    refers to a resource you can't set finalizers on: , <nil>";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// The object, with the members of `more` merged in at any depth.
pub fn with(mut object: Value, more: Value) -> Value {
    match more {
        Value::Object(members) => {
            members.into_iter().for_each(|(key, value)| object[&key] = with(object[&key].take(), value))
        }
        other => object = other,
    }
    object
}

pub fn object(api_version: &str, kind: &str, name: &str, more: Value) -> Value {
    let mut metadata = json!({ "name": name, "uid": name, "creationTimestamp": "2024-01-01T10:00:00Z" });
    if !kind.starts_with("Cluster") && kind != "Namespace" && kind != "SecurityContextConstraints" {
        metadata["namespace"] = "shop".into();
    }
    with(json!({ "apiVersion": api_version, "kind": kind, "metadata": metadata }), more)
}

pub fn owned_by(api_version: &str, kind: &str, name: &str) -> Value {
    let owner = json!({ "apiVersion": api_version, "kind": kind, "name": name, "uid": name, "controller": true, "blockOwnerDeletion": true });
    json!({ "metadata": { "ownerReferences": [owner] } })
}

/// The namespace, its account `web`, OpenShift's grants to everyone, and these objects.
pub fn shop(objects: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let ranges = json!({ "metadata": { "annotations": {
        "openshift.io/sa.scc.uid-range": "1000750000/10000",
        "openshift.io/sa.scc.supplemental-groups": "1000750000/10000",
        "openshift.io/sa.scc.mcs": "s0:c27,c24",
    } } });
    let for_everyone = ["restricted-v2", "restricted-v3"].map(|scc| {
        let name = format!("system:openshift:scc:{scc}");
        let subjects = json!([{ "kind": "Group", "name": "system:authenticated" }]);
        object(
            RBAC,
            "ClusterRoleBinding",
            &name,
            json!({ "roleRef": { "kind": "ClusterRole", "name": name }, "subjects": subjects }),
        )
    });
    let basics = [object("v1", "Namespace", "shop", ranges), object("v1", "ServiceAccount", "web", json!({}))];
    basics.into_iter().chain(for_everyone).chain(objects).collect()
}

/// Binds the account `web` to a ClusterRole, in its namespace.
pub fn bound_to(role: &str) -> Value {
    let subjects = json!([{ "kind": "ServiceAccount", "name": "web", "namespace": "shop" }]);
    object(
        RBAC,
        "RoleBinding",
        role,
        json!({ "roleRef": { "kind": "ClusterRole", "name": role }, "subjects": subjects }),
    )
}

/// The account `web` reconciles widgets and gadgets and creates ConfigMaps, and may also update these resources.
pub fn operator_rbac(more: &[&str]) -> [Value; 2] {
    let rule = |group, resources: &[&str], verbs: &[&str]| json!({ "apiGroups": [group], "resources": resources, "verbs": verbs });
    let rules = [
        rule("example.com", &["widgets", "gadgets"], &["watch"]),
        rule("example.com", &[&["widgets/status", "gadgets/status"], more].concat(), &["update"]),
        rule("", &["configmaps", "secrets"], &["create"]),
    ];
    [object(RBAC, "ClusterRole", "operator", json!({ "rules": rules })), bound_to("operator")]
}

pub fn pod_spec(more: Value) -> Value {
    with(json!({ "serviceAccountName": "web", "containers": [{ "name": "app", "image": "app:1" }] }), more)
}

pub fn runs_as(uid: i64) -> Value {
    json!({ "securityContext": { "runAsUser": uid } })
}

pub fn workload(kind: &str, name: &str, spec: Value) -> Value {
    let api_version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
    object(api_version, kind, name, json!({ "spec": { "template": { "spec": pod_spec(spec) } } }))
}

/// A Deployment and its ReplicaSet, which has failed to create a pod with this message.
pub fn refused(name: &str, spec: Value, message: &str) -> [Value; 2] {
    let failure =
        json!({ "status": { "conditions": [{ "type": "ReplicaFailure", "status": "True", "message": message }] } });
    let replica_set =
        with(workload("ReplicaSet", &format!("{name}-1"), spec.clone()), owned_by("apps/v1", "Deployment", name));
    [workload("Deployment", name, spec), with(replica_set, failure)]
}

/// The StatefulSet `web` and its pod, which an SCC has admitted with these changes, and whose container is in this state.
pub fn with_pod(scc: &str, filled_in: Value, state: Value) -> [Value; 2] {
    let container =
        json!({ "name": "app", "image": "app:1", "imageID": "", "ready": false, "restartCount": 1, "state": state });
    let pod = json!({
        "metadata": { "annotations": { "openshift.io/scc": scc } },
        "spec": pod_spec(filled_in),
        "status": { "phase": "Running", "containerStatuses": [container] },
    });
    [
        workload("StatefulSet", "web", json!({})),
        with(object("v1", "Pod", "web-0", pod), owned_by("apps/v1", "StatefulSet", "web")),
    ]
}

pub fn running() -> Value {
    json!({ "running": {} })
}

pub fn waiting(reason: &str, message: &str) -> Value {
    json!({ "waiting": { "reason": reason, "message": message } })
}

pub fn event(api_version: &str, kind: &str, name: &str, reason: &str, message: &str) -> Value {
    let about = json!({ "apiVersion": api_version, "kind": kind, "name": name, "uid": name, "namespace": "shop" });
    let event = json!({ "involvedObject": about, "reason": reason, "message": message, "lastTimestamp": "2024-01-01T09:00:00Z" });
    object("v1", "Event", &format!("{name}.1"), event)
}

pub fn logging(log: &str) -> impl Fn(&Request) -> Option<Reply> + use<> {
    let log = log.to_owned();
    move |request| request.path.ends_with("/log").then(|| Reply::Text(log.clone()))
}

/// Dana may do anything inside `shop` but use SCCs and finalize, and nothing outside it.
pub fn as_project_admin(request: &Request) -> Option<Reply> {
    let (asks, path) = (request.asks(), &request.path);
    let is_discovery = path.matches('/').count() <= if path.starts_with("/apis") { 3 } else { 2 };
    if path.ends_with("/selfsubjectaccessreviews") {
        let is_everyones = asks["name"].as_str().is_some_and(|name| name.starts_with("restricted-v"));
        let is_ordinary =
            !["use", "bind", "escalate"].iter().any(|verb| asks["verb"] == *verb) && asks["subresource"].is_null();
        return Some(verdict(request, is_everyones || (asks["namespace"] == "shop" && is_ordinary)));
    }
    (!is_discovery && !path.contains("/self") && !path.contains("/namespaces/shop"))
        .then(|| status(403, "User \"dana\" cannot"))
}
