//! `rollout` on plain Kubernetes. `cluster-test/data.bats` follows its commands on a real node.

use serde_json::{Value, json};

use super::objects::*;
use super::server::{Server, status};

const LABEL: &str = "kubectl label --overwrite namespace shop clusterfit/mode=enforce";

fn on_kubernetes(objects: impl IntoIterator<Item = Value>) -> Server {
    Server::on_kubernetes(shop(objects), |_| None)
}

fn plan(server: &Server, code: i32) -> Value {
    let run = server.run(&["rollout", "-o", "json"], "");
    assert_eq!(run.code, code, "{run:?}");
    serde_json::from_str::<Value>(&run.stdout).unwrap()["namespaces"][0].take()
}

fn commands(plan: &Value) -> Vec<&str> {
    plan["commands"].as_array().unwrap().iter().map(|command| command.as_str().unwrap()).collect()
}

/// The StatefulSet `web` with its claim, and its Pod, whose node reports this user.
fn database(written: Value, user: Value) -> [Value; 3] {
    let claims = json!({ "spec": { "volumeClaimTemplates": [{ "metadata": { "name": "data" } }] } });
    let volumes = json!({ "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": "data-web-0" } }] });
    let container =
        json!({ "name": "app", "image": "app:1", "imageID": "", "ready": true, "restartCount": 0, "user": user });
    let pod = json!({ "spec": pod_spec(with(written.clone(), volumes)), "status": { "phase": "Running", "containerStatuses": [container] } });
    [
        with(workload("StatefulSet", "web", written), claims),
        with(object("v1", "Pod", "web-0", pod), owned_by("apps/v1", "StatefulSet", "web")),
        object("v1", "PersistentVolumeClaim", "data-web-0", json!({})),
    ]
}

#[test]
fn a_written_uid_takes_a_grant_and_no_restart() {
    let plan = plan(&on_kubernetes(database(runs_as(999), Value::Null)), 0);
    let workload = &plan["workloads"][0];
    assert_eq!([&workload["verdict"], &workload["volumes"][0]], ["refused", "claim data-web-0"]);
    assert_eq!(workload["keeping"], json!({ "by": "grant", "scc": "nonroot-v2", "pin": [] }));
    assert!(matches!(commands(&plan)[..], [grant, LABEL] if grant.contains("scc:nonroot-v2")), "{plan}");
}

#[test]
fn the_user_that_the_node_reports_is_pinned_and_an_unknown_one_may_be_root() {
    let known = plan(&on_kubernetes(database(json!({}), json!({ "linux": { "uid": 999, "gid": 70 } }))), 0);
    let workload = &known["workloads"][0];
    assert_eq!([&workload["today"]["users"]["app"], &workload["verdict"]], [&json!(999), &json!("refused")]);
    let [grant, pin, LABEL] = commands(&known)[..] else { panic!("{known}") };
    assert!(
        grant.contains("scc:nonroot-v2") && pin.contains(r#""runAsUser":999"#) && pin.contains(r#""runAsGroup":70"#),
        "{known}"
    );

    let unknown = plan(&on_kubernetes(database(json!({}), Value::Null)), 0);
    assert_eq!(unknown["workloads"][0]["keeping"], json!({ "by": "grant", "scc": "anyuid", "pin": [] }));
}

#[test]
fn a_claim_that_is_used_under_the_namespaces_ids_is_marked() {
    let own = json!({ "securityContext": { "runAsUser": 1_000_750_000, "fsGroup": 1_000_750_000 } });
    let mark =
        "kubectl -n shop annotate --overwrite persistentvolumeclaim data-web-0 'clusterfit/range=1000750000/10000'";
    assert_eq!(commands(&plan(&on_kubernetes(database(own, Value::Null)), 0)), [mark, LABEL]);
}

#[test]
fn a_repair_is_shown_and_prevented_while_nothing_tells_that_the_image_survives_it() {
    let server = on_kubernetes([
        workload("Deployment", "web", runs_as(101)),
        object("v1", "Pod", "once", json!({ "spec": pod_spec(runs_as(5)) })),
    ]);
    let text = server.run(&["rollout"], "").stdout;
    assert!(text.contains("repaired: 1000750000") && text.contains("Pod once") && text.contains("--pull"), "{text}");
    assert_eq!(commands(&plan(&server, 0)).len(), 2);
}

#[test]
fn there_is_no_label_while_a_workload_cannot_be_kept_or_read() {
    let capable = json!({ "containers": [{ "name": "app", "image": "app:1", "securityContext": { "capabilities": { "add": ["SYS_ADMIN"] } } }] });
    let blocked = plan(&on_kubernetes([workload("Deployment", "web", capable)]), 1);
    assert_eq!((&blocked["workloads"][0]["keeping"]["by"], commands(&blocked)), (&json!("no-grant"), Vec::new()));

    let hiding = Server::on_kubernetes(shop([]), |it| {
        it.path.ends_with("/statefulsets").then(|| status(403, "dana cannot list"))
    });
    assert_eq!(commands(&plan(&hiding, 2)), [""; 0]);
}

#[test]
fn on_openshift_the_label_changes_no_pod() {
    assert_eq!(commands(&plan(&Server::new(shop(database(runs_as(999), Value::Null))), 0)), [LABEL]);
}

#[test]
fn live_applies_the_profiles_only_where_the_label_enforces() {
    for (mode, code) in [("enforce", 1), ("warn", 0), ("exempt", 0)] {
        let mut objects = shop([]);
        objects[0]["metadata"]["labels"] = json!({ "clusterfit/mode": mode });
        let input = workload("Deployment", "web", runs_as(0)).to_string();
        assert_eq!(
            Server::on_kubernetes(objects, |_| None).run(&["check", "--live", "-"], &input).code,
            code,
            "{mode}"
        );
    }
}

#[test]
fn a_grant_for_one_workload_does_not_take_the_assigned_uid_of_another() {
    let running = json!({ "running": {} });
    let repaired = with_pod(
        "restricted-v2",
        json!({ "securityContext": { "runAsUser": 1_000_750_000, "fsGroup": 1_000_750_000 } }),
        running,
    );
    let plan = plan(&on_kubernetes(repaired.into_iter().chain([workload("Deployment", "root", runs_as(0))])), 0);
    let [grant, pin, LABEL] = commands(&plan)[..] else { panic!("{plan}") };
    assert!(
        grant.contains("scc:anyuid") && pin.contains("statefulsets.apps/web") && pin.contains("restricted-v2"),
        "{plan}"
    );
}

#[test]
fn a_namespace_that_the_cluster_needs_is_not_to_be_enforced() {
    let plan = plan(
        &on_kubernetes([workload("Deployment", "dns", json!({ "priorityClassName": "system-cluster-critical" }))]),
        1,
    );
    assert_eq!((&plan["workloads"][0]["keeping"]["by"], commands(&plan)), (&json!("exemption"), Vec::new()));
}

#[test]
fn a_priority_class_of_the_users_own_needs_no_exemption() {
    let server = on_kubernetes([workload("Deployment", "web", json!({ "priorityClassName": "business-critical" }))]);
    assert_eq!(commands(&plan(&server, 0)).last(), Some(&LABEL));
}

#[test]
fn there_is_no_label_while_a_workload_without_pods_would_lose_its_claim() {
    let own = json!({ "securityContext": { "runAsUser": 1_000_750_000, "fsGroup": 1_000_750_000 } });
    let volumes = json!({ "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": "data-web-0" } }] });
    let idle = workload("Deployment", "backup", with(own.clone(), volumes));
    let [database, pod, claim] = database(own, Value::Null);
    for without_pods in [&idle, &database] {
        let blocked = plan(&on_kubernetes([without_pods.clone(), claim.clone()]), 1);
        let keeping = json!({ "by": "unmarked-claim", "claim": "data-web-0" });
        assert_eq!((&blocked["workloads"][0]["keeping"], commands(&blocked)), (&keeping, Vec::new()));
    }
    assert!(matches!(commands(&plan(&on_kubernetes([idle, database, pod, claim]), 0))[..], [_mark, LABEL]));
}
