//! `why`: a running pod, an event or a status tells of a request that the API server has refused.

use serde_json::{Value, json};

use super::objects::*;
use super::server::{Server, verdict};
use super::why::{CRASHING, NOTHING, assert_one, why};

const WEB: &str = "system:serviceaccount:shop:web";
const IN_SHOP: &str = "in the namespace \"shop\"";
const EVERYWHERE: &str = "at the cluster scope";
const NO_HOST: &str = "Route.route.openshift.io \"web\" is invalid: spec.host: Forbidden: you do not have permission to \
    set the host field of the route";

fn forbidden(user: &str, verb: &str, resource: &str, place: &str) -> String {
    format!("{resource} is forbidden: User \"{user}\" cannot {verb} resource \"{resource}\" in API group \"\" {place}")
}

fn logged(log: &str, objects: impl IntoIterator<Item = Value>) -> Server {
    Server::with(shop(with_pod("restricted-v2", json!({}), running()).into_iter().chain(objects)), logging(log))
}

#[test]
fn a_forbidden_request_gets_the_least_grant() {
    let watching = format!("W0101 reflector.go:547] failed to list: {}", forbidden(WEB, "list", "pods", IN_SHOP));
    let reading = forbidden(WEB, "get", "configmaps", IN_SHOP).replace(" is forbidden", " \"flags\" is forbidden");
    let server = logged(&format!("{watching}\n{}\nserving", json!({ "error": reading })), []);
    let cause = "lacks get on configmaps named flags in namespace shop, list and watch on pods in namespace shop";
    let cure = ["kind: Role\n", "[pods]\n  verbs: [list, watch]", "resourceNames: [flags]"];
    let diagnosis = assert_one(&server, "missing-permission", cause, &cure);
    assert_eq!(diagnosis["cures"][0]["commands"][0].as_str().unwrap().matches("RoleBinding").count(), 1);
}

#[test]
fn a_line_from_before_the_grant_is_no_finding_and_hides_no_crash() {
    let log = forbidden(WEB, "list", "pods", IN_SHOP);
    let cluster = |state| {
        let log = logging(&log);
        Server::with(shop(with_pod("restricted-v2", json!({}), state)), move |request| {
            let is_asked = request.path.ends_with("/subjectaccessreviews") && request.asks()["verb"] == "list";
            is_asked.then(|| verdict(request, true)).or_else(|| log(request))
        })
    };
    assert_eq!(why(&cluster(running()), &[]), NOTHING);
    assert_one(&cluster(waiting(CRASHING, "")), "other", "crashes", &[]);
}

#[test]
fn a_log_gets_no_grant_for_another_and_none_that_reaches_far() {
    let of_another = logged(&forbidden("system:serviceaccount:shop:api", "list", "pods", IN_SHOP), []);
    assert_eq!(why(&of_another, &[]), NOTHING);
    assert!(of_another.run(&["why"], "").stdout.contains("shop:api, who does not run it"));
    assert_eq!(why(&logged(&forbidden(WEB, "list", "pods", "in the namespace \"gone\""), []), &[]), NOTHING);

    let quoting = forbidden(WEB, "get", "pods", IN_SHOP).replace(" is forbidden", " \"$(id)'\" is forbidden");
    for log in [
        forbidden(WEB, "list", "secrets", EVERYWHERE),
        forbidden(WEB, "create", "pods", EVERYWHERE),
        forbidden(WEB, "get", "nodes/proxy", EVERYWHERE),
        forbidden(WEB, "patch", "namespaces", IN_SHOP),
        forbidden(WEB, "impersonate", "serviceaccounts", IN_SHOP),
        forbidden(WEB, "*", "pods", IN_SHOP),
        forbidden(WEB, "get", "*", IN_SHOP),
        quoting,
    ] {
        assert_one(&logged(&log, []), "missing-permission", "shop:web lacks", &[]);
    }
}

#[test]
fn a_line_alone_gets_nothing_that_leads_to_more_power_also_at_home() {
    let bindings = forbidden(WEB, "create", "rolebindings", IN_SHOP).replace("\"\"", "\"rbac.authorization.k8s.io\"");
    let [exec, token] = ["pods/exec", "serviceaccounts/token"].map(|it| forbidden(WEB, "create", it, IN_SHOP));
    for log in [bindings, exec, token] {
        let diagnosis = assert_one(&logged(&log, operator_rbac(&[])), "missing-permission", "lacks create on", &[]);
        assert!(diagnosis["cures"][0]["summary"].as_str().unwrap().contains("audit log"), "{diagnosis:#}");
    }
    for (verb, resource, place) in [
        ("get", "secrets", IN_SHOP),
        ("create", "pods", IN_SHOP),
        ("list", "configmaps", EVERYWHERE),
        ("list", "nodes", EVERYWHERE),
    ] {
        let log = forbidden(WEB, verb, resource, place);
        assert_one(&logged(&log, []), "missing-permission", resource, &[]);
        assert_one(&logged(&log, operator_rbac(&[])), "missing-permission", "", &[&format!("[{resource}]")]);
    }
    let everyones = forbidden(WEB, "list", "secrets", EVERYWHERE);
    assert_one(&logged(&everyones, operator_rbac(&[])), "missing-permission", "", &[]);
    for resource in ["pods/finalizers", "routes/custom-host"] {
        assert_one(&logged(&forbidden(WEB, "update", resource, IN_SHOP), []), "missing-permission", "", &[resource]);
    }
}

#[test]
fn only_an_account_that_is_bound_elsewhere_gets_to_write_there() {
    let namespace = |name| object("v1", "Namespace", name, json!({}));
    let everywhere = with(bound_to("view"), json!({ "kind": "ClusterRoleBinding", "metadata": { "namespace": null } }));
    let writing = |name: &str| forbidden(WEB, "create", "services", &format!("in the namespace \"{name}\""));
    assert_one(&logged(&writing("bank"), [namespace("bank")]), "missing-permission", "", &[]);
    let bound = |name| logged(&writing(name), [namespace(name), everywhere.clone()]);
    assert_one(&bound("bank"), "missing-permission", "", &["kind: Role\n", "namespace: bank"]);
    assert_one(&bound("kube-system"), "missing-permission", "", &[]);
}

#[test]
fn a_log_gets_no_right_to_delete_what_its_account_cannot_write() {
    let log = "configmaps \"a\" is forbidden: cannot set an ownerRef on a resource you can't delete: , <nil>";
    assert_one(&logged(log, []), "owner-reference", "does not show whose it is", &[]);
}

#[test]
fn a_role_that_gives_too_much_gets_its_rules_and_never_escalate() {
    let log = format!(
        "roles.rbac.authorization.k8s.io \"db\" is forbidden: user \"{WEB}\" (groups=[\"a\"]) is attempting to grant RBAC \
         permissions not currently held:\n{{APIGroups:[\"\"], Resources:[\"pods\" \"configmaps\"], Verbs:[\"create\"]}}"
    );
    let cause = "does not hold itself, because service account shop:web lacks create on pods in namespace shop.";
    assert_one(&logged(&log, operator_rbac(&[])), "missing-permission", cause, &["[pods]\n  verbs: [create]"]);
}

#[test]
fn a_pod_that_it_creates_is_reported_until_it_exists() {
    let log = SCC_REFUSAL.replace("web-1-", "runner");
    let [mut role, binding] = operator_rbac(&[]);
    role["rules"][2]["resources"] = json!(["pods"]);
    let maker = [role, binding];
    assert_one(&logged(&log, maker.clone()), "pods-refused", "cannot create the pod runner", &["scc:nonroot-v2"]);
    assert_one(&logged(&log, []), "pods-refused", "no usable SCC", &[]);
    assert_one(&logged(&log.replace("65534", "0"), maker), "pods-refused", "no usable SCC", &[]);
    let made = object("v1", "Pod", "runner", json!({ "spec": pod_spec(json!({})) }));
    for cured in [made, bound_to("system:openshift:scc:anyuid")] {
        assert_eq!(why(&logged(&log, [cured]), &[]), NOTHING);
    }
    let log = "pods \"runner\" is forbidden: violates PodSecurity \"restricted:latest\": runAsNonRoot != true";
    assert_one(&logged(log, []), "pods-refused", "Pod Security's level restricted", &[]);
}

#[test]
fn a_routes_host_gets_its_permission_from_a_log_an_event_or_a_condition() {
    let rbac = |resources: &[&str]| {
        let [mut role, binding] = operator_rbac(&[]);
        let rule = json!({ "apiGroups": ["route.openshift.io"], "resources": resources, "verbs": ["create"] });
        role["rules"].as_array_mut().unwrap().push(rule);
        vec![role, binding]
    };
    let condition = json!({ "status": { "conditions": [{ "type": "Ready", "status": "False", "message": NO_HOST }] } });
    let (widget, event) = (
        object("example.com/v1", "Widget", "main", condition),
        event("example.com/v1", "Widget", "main", "Failed", NO_HOST),
    );
    for (log, more) in [(NO_HOST, None), ("", Some(event)), ("", Some(widget))] {
        let cluster = |resources| logged(log, rbac(resources).into_iter().chain(more.clone()));
        let cause = "shop:web lacks create on routes/custom-host (route.openshift.io) in namespace shop";
        assert_one(&cluster(&["routes"]), "rbac-subresource", cause, &["[routes/custom-host]"]);
        assert_eq!(why(&cluster(&["routes", "routes/custom-host"]), &[]), NOTHING);
    }
}

#[test]
fn one_custom_resource_tells_of_its_own_status() {
    let status = json!({ "status": { "message": forbidden(WEB, "create", "services", IN_SHOP) } });
    let widgets =
        [("main", status), ("calm", json!({}))].map(|(name, it)| object("example.com/v1", "Widget", name, it));
    let server = logged("", operator_rbac(&[]).into_iter().chain(widgets));
    assert_eq!(
        why(&server, &["widget/main"]),
        [assert_one(&server, "missing-permission", "Widget main", &["[services]"])]
    );
    assert_eq!(why(&server, &["widget/calm"]), NOTHING);
}
