//! `--live`: the cluster's facts replace our assumptions.

use serde_json::{Value, json};

use super::objects::*;
use super::server::{Reply, Server, status, verdict};
use crate::support::*;

const NAMESPACE: &str = "apiVersion: v1\nkind: Namespace\nmetadata: {name: solar-web}\n";

/// With the assumptions, as one text.
fn check_live(server: &Server, yaml: &str) -> (Checked, String) {
    let run = server.run(&["check", "--live", "--format", "json", "-"], yaml);
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    (
        Checked { code: run.code, objects: report["objects"].as_array().unwrap().clone() },
        report["assumptions"].to_string(),
    )
}

fn with_uid(uid: i64) -> String {
    deployment(&format!("securityContext: {{runAsUser: {uid}}}"))
}

#[test]
fn the_namespaces_range_and_the_stored_grants_count() {
    let server = Server::new(shop([]));
    assert_eq!(check_live(&server, &with_uid(1_000_750_005)).0.summary(), [ADMITTED]);
    assert_eq!(check_live(&server, &with_uid(1_000_760_000)).0.summary(), [REMOVABLE]);
    assert!(server.run(&["grant", "--live", "-"], &with_uid(1001)).stdout.contains("namespace: shop"));

    let server = Server::new(shop([bound_to("system:openshift:scc:nonroot-v2")]));
    assert_eq!(check_live(&server, &with_uid(1001)).0.summary(), ["admitted nonroot-v2"]);
    assert_eq!(server.run(&["fix", "--live", "-"], &with_uid(1001)).stdout, with_uid(1001));
}

#[test]
fn the_release_follows_from_the_version_of_kubernetes() {
    for (minor, expected) in [
        ("31", "OpenShift 4.18 at"),
        ("34+", "OpenShift 4.21 at"),
        ("36", "OpenShift 4.23 or 5.0 at"),
        ("28", "takes this one for 4.16"),
    ] {
        let version = move || Reply::Json(200, json!({ "major": "1", "minor": minor }));
        let server = Server::with(shop([]), move |request| (request.path == "/version").then(version));
        let (_, assumptions) = check_live(&server, &deployment(""));
        assert!(assumptions.contains(expected), "{assumptions}");
    }
}

#[test]
fn a_default_grant_that_the_cluster_lacks_does_not_count() {
    let mut objects = shop([]);
    objects.retain(|object| object["kind"] != "ClusterRoleBinding");
    assert_eq!(check_live(&Server::new(objects), &deployment("")).0.code, 1);
}

#[test]
fn a_project_admin_gets_an_answer_with_its_assumptions_and_the_parts_for_an_admin() {
    let server = Server::with(shop([]), |request| match request.path.ends_with("/localsubjectaccessreviews") {
        true => Some(verdict(request, request.asks()["name"] == "nonroot-v2")),
        false => as_project_admin(request),
    });
    let driver = "---\napiVersion: storage.k8s.io/v1\nkind: CSIDriver\nmetadata: {name: disk}\n";
    let (checked, assumptions) = check_live(&server, &(with_uid(1001) + driver + &binding("anyuid")));
    assert_eq!(
        checked.summary(),
        ["admitted nonroot-v2", "refused - error:needs-admin", "refused - error:rbac-escalation"]
    );
    assert!(server.run(&["grant", "--live", "-"], &fixed_uid()).stderr.contains("note: You may not list SCCs"));
    assert!(checked.messages("needs-admin").contains("user dana may not create csidrivers"));
    assert!(assumptions.contains("may not list SCCs") && assumptions.contains("cluster's RBAC"), "{assumptions}");
}

#[test]
fn each_distinct_question_is_asked_once() {
    let is_review = |path: &str| path.ends_with("/localsubjectaccessreviews");
    let server = Server::with(shop([]), move |request| match is_review(&request.path) {
        true => Some(verdict(request, request.asks()["name"] == "nonroot-v2")),
        false => as_project_admin(request),
    });
    assert_eq!(check_live(&server, &format!("---\n{}", with_uid(1001)).repeat(20)).0.code, 0);
    assert_eq!(
        server.requests().iter().filter(|it| is_review(&it.path) && it.asks()["name"] == "nonroot-v2").count(),
        1
    );
}

#[test]
fn the_owner_that_a_webhook_adds_to_a_namespace_is_found_by_a_dry_run() {
    let server = Server::with(shop([]), |request| {
        let created = with(request.body.clone(), owned_by("capsule.clastix.io/v1beta2", "Tenant", "solar"));
        request.query.contains("dryRun=All").then_some(Reply::Json(201, created))
    });
    assert_eq!(check_live(&server, NAMESPACE).0.code, 0);
    let no_owners = with(as_json(NAMESPACE), json!({ "metadata": { "ownerReferences": [] } })).to_string();
    for namespace in [NAMESPACE, &no_owners] {
        let grants = server.run(&["grant", "--live", "--as", "alice", "-"], namespace).stdout;
        let rule = &as_json(&grants)["rules"][0];
        assert_eq!([&rule["resources"], &rule["resourceNames"]], [&json!(["tenants/finalizers"]), &json!(["solar"])]);
    }

    let server = Server::with(shop([]), |request| request.query.contains("dryRun").then(|| status(403, OWNER_REFUSAL)));
    let (checked, _) = check_live(&server, NAMESPACE);
    assert!(checked.code == 1 && checked.messages("owner-finalizers").contains("a webhook"), "{checked:?}");
}

#[test]
fn owners_are_learnt_from_the_clusters_objects_and_no_secret_is_read() {
    let child = object("v1", "ConfigMap", "settings", owned_by("example.com/v1", "Gadget", "main"));
    let server = Server::new(shop([child]));
    let secret = object("v1", "Secret", "login", owned_by("example.com/v1", "Widget", "main"));
    let operator = |more| {
        let objects = operator_rbac(more).into_iter().chain([workload("Deployment", "web", json!({})), secret.clone()]);
        check_live(
            &server,
            &json!({ "apiVersion": "v1", "kind": "List", "items": Vec::from_iter(objects) }).to_string(),
        )
        .0
    };
    let lacking = operator(&[]);
    assert!(lacking.code == 1 && lacking.messages("rbac-finalizers").contains("gadgets/finalizers"), "{lacking:?}");
    assert_eq!(operator(&["gadgets/finalizers"]).messages("rbac-finalizers"), "");
    for request in server.requests() {
        assert!(
            !request.path.contains("secrets") && (request.method == "GET" || request.path.ends_with("reviews")),
            "{request:?}"
        );
    }
}

#[test]
fn nothing_is_asked_without_the_flag() {
    let server = Server::new(shop([]));
    assert_eq!(server.run(&["check", "-"], &deployment("")).code, 0);
    for flags in [&["--context", "test"][..], &["--live", "--openshift", "4.18"]] {
        let run = server.run(&[&["check", "-"], flags].concat(), &deployment(""));
        assert!(run.code == 2 && run.stderr.contains("--live"), "{run:?}");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_name_in_a_manifest_stays_a_name() {
    let server = Server::new(shop([]));
    let yaml = deployment("").replace("name: web\n", "name: ../../secrets\n")
        + "---\n"
        + &NAMESPACE.replace("solar-web", "'..'");
    check_live(&server, &yaml);
    assert!(server.requests().iter().all(|request| !request.path.contains("..")));
}

#[test]
fn only_the_operators_own_workloads_are_read_whole_and_judged_in_their_namespace() {
    let made = |name, owner: Value| {
        let set = with(workload("StatefulSet", name, json!({ "securityContext": { "runAsUser": 999 } })), owner);
        with(set, json!({ "metadata": { "namespace": "data" } }))
    };
    let (ours, theirs) = (owned_by("example.com/v1", "Widget", "main"), owned_by("other.io/v1", "Thing", "main"));
    let ranges =
        json!({ "openshift.io/sa.scc.uid-range": "1000900000/10000", "openshift.io/sa.scc.mcs": "s0:c30,c15" });
    let namespace = object("v1", "Namespace", "data", json!({ "metadata": { "annotations": ranges } }));
    let server = Server::new(shop([made("ours", ours), made("theirs", theirs), namespace]));
    let narrow = "{apiGroups: [apps], resources: [statefulsets], verbs: [create]}";
    for rule in [narrow, "{apiGroups: ['*'], resources: ['*'], verbs: ['*']}"] {
        let (checked, _) = check_live(&server, &crate::children::operator(&[rule]));
        let made = Vec::from_iter(checked.objects.iter().filter(|it| it["kind"] == "StatefulSet"));
        assert!(made.len() == 1 && made[0]["madeBy"]["resource"]["kind"] == "Widget", "{checked:?}");
        assert!(checked.messages("run-as-user").contains("is 999; allowed: 1000900000-"), "{checked:?}");
    }
    assert!(server.requests().iter().all(|it| !it.path.contains("theirs") && !it.path.contains("secrets")));
}
