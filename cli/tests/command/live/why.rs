//! `why`: each kind of cause, with its evidence and its cure.

use serde_json::{Value, json};

use super::objects::*;
use super::server::{Reply, Server, status};

pub const CRASHING: &str = "CrashLoopBackOff";
pub const ASSIGNED: i64 = 1_000_750_000;
pub const NOTHING: [Value; 0] = [];

pub fn why(server: &Server, arguments: &[&str]) -> Vec<Value> {
    let run = server.run(&[&["why", "-o", "json"], arguments].concat(), "");
    let answer: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    let stuck = answer["stuck"].as_array().unwrap().clone();
    assert_eq!(run.code, i32::from(!stuck.is_empty()), "{run:?}");
    stuck
}

/// The one diagnosis, whose first cure with commands has each of these texts.
#[track_caller]
pub fn assert_one(server: &Server, problem: &str, cause: &str, cure: &[&str]) -> Value {
    let [diagnosis] = why(server, &[]).try_into().unwrap_or_else(|stuck| panic!("{stuck:#?}"));
    let cures = diagnosis["cures"].as_array().unwrap().iter().map(|cure| cure["commands"].as_array().unwrap());
    let first = cures.into_iter().find(|commands| !commands.is_empty()).into_iter().flatten();
    let commands = Vec::from_iter(first.filter_map(Value::as_str)).join("\n");
    assert!(diagnosis["problem"] == problem && diagnosis["cause"].as_str().unwrap().contains(cause), "{diagnosis:#}");
    assert!(cure.iter().all(|text| commands.contains(text)) && cure.is_empty() == commands.is_empty(), "{diagnosis:#}");
    diagnosis
}

#[test]
fn a_fixed_uid_is_kept_or_granted_also_for_a_project_admin() {
    let objects = || shop(refused("web", runs_as(65534), SCC_REFUSAL));
    for (server, needs_admin) in [(Server::new(objects()), false), (Server::with(objects(), as_project_admin), true)] {
        let patch = r#"kubectl -n shop patch deployments.apps/web --type=json -p '[{"op":"add","path":"/spec/template/spec/hostUsers"#;
        let diagnosis = assert_one(&server, "pods-refused", "runAsUser is 65534", &[patch]);
        assert!(!diagnosis["evidence"].to_string().contains("anyuid"), "{diagnosis:#}");
        let grant = diagnosis["cures"].as_array().unwrap().last().unwrap();
        assert!(
            grant["commands"][0].as_str().unwrap().contains("scc:nonroot-v2") && grant["needsAdmin"] == needs_admin,
            "{grant}"
        );
    }
}

#[test]
fn a_missing_account_is_named_and_a_quota_is_none_of_ours() {
    let no_account =
        refused("web", json!({ "serviceAccountName": "api" }), "error looking up service account shop/api");
    assert_one(
        &Server::new(shop(no_account)),
        "missing-service-account",
        "api does not exist",
        &["create serviceaccount api"],
    );
    let over_quota = refused("web", json!({}), "pods \"web-1-\" is forbidden: exceeded quota: pods");
    let diagnosis = assert_one(&Server::new(shop(over_quota)), "other", "none that clusterfit knows", &[]);
    assert!(diagnosis["evidence"].to_string().contains("exceeded quota"));
}

#[test]
fn a_container_that_a_webhook_adds_is_blamed() {
    let message = SCC_REFUSAL.replace("containers[0]", "containers[1]");
    assert_one(
        &Server::new(shop(refused("web", json!({}), &message))),
        "pods-refused",
        "a webhook adds a container",
        &[],
    );
}

#[test]
fn a_job_is_replaced_since_its_template_cannot_change() {
    let objects =
        [workload("Job", "load", runs_as(1001)), event("batch/v1", "Job", "load", "FailedCreate", SCC_REFUSAL)];
    assert_one(
        &Server::new(shop(objects)),
        "pods-refused",
        "Job load gets no pods",
        &["patch --local", "replace --force"],
    );
}

#[test]
fn evidence_from_before_the_cure_is_passed_over() {
    let [set, pod] = with_pod("restricted-v2", json!({}), running());
    let old_event = event("apps/v1", "StatefulSet", "web", "FailedCreate", SCC_REFUSAL);
    assert_eq!(
        why(&Server::new(shop([with(set, json!({ "spec": { "replicas": 3 } })), pod, old_event])), &[]),
        NOTHING
    );

    let [deployment, old] = refused("web", json!({}), SCC_REFUSAL);
    let new = json!({ "metadata": { "uid": "new", "annotations": { "deployment.kubernetes.io/revision": "2" } } });
    let new = with(with(old.clone(), new), json!({ "status": { "replicas": 1, "conditions": [] } }));
    assert_eq!(why(&Server::new(shop([deployment, new, old])), &[]), NOTHING);
}

#[test]
fn a_pod_that_the_kubelet_refuses_gets_a_profile_under_which_it_starts() {
    let refusing = |message| with_pod("nonroot-v2", json!({}), waiting("CreateContainerConfigError", message));
    let root = Server::new(shop(refusing("container has runAsNonRoot and image will run as root")));
    let cure = ["scc:anyuid", r#"required-scc":"anyuid""#, "delete --wait=false pods/web-0"];
    assert_one(&root, "wont-start", "app:1 runs as root", &cure);
    let named =
        refusing("container has runAsNonRoot and image has non-numeric user (nobody), cannot verify user is non-root");
    let named = Server::new(shop(named.into_iter().chain([bound_to("system:openshift:scc:nonroot-v2")])));
    assert_one(&named, "wont-start", "user nobody", &[r#""runAsUser":65534"#]);
}

#[test]
fn a_crash_is_ours_only_if_the_log_shows_a_permission() {
    let crashing =
        |log| Server::with(shop(with_pod("restricted-v2", runs_as(ASSIGNED), waiting(CRASHING, ""))), logging(log));
    let files = crashing("starting\nmkdir /var/cache/app: Permission denied\u{1b}[2J\nbye");
    // The image may be root's, which nonroot-v2 would stop.
    assert_one(&files, "assigned-uid", "assigned UID 1000750000", &["scc:anyuid", "required-scc"]);
    assert!(!files.run(&["why"], "").stdout.contains('\u{1b}'));
    assert!(
        files
            .requests()
            .iter()
            .any(|it| ["previous=true", "tailLines=", "limitBytes="].iter().all(|part| it.query.contains(part)))
    );
    assert_one(&crashing("chown: /data: Operation not permitted"), "assigned-uid", "", &["scc:anyuid"]);
    let port = crashing("2024/01/01 10:00:00 bind() to 0.0.0.0:80 failed (13: Permission denied)");
    assert_one(&port, "low-port", "port 80", &["ip_unprivileged_port_start"]);
    assert_one(&crashing("cannot parse config.yaml"), "other", "no sign of a missing permission", &[]);

    let keyed = json!({
        "volumes": [{ "name": "ssh-key", "secret": { "secretName": "key", "defaultMode": 0o400 } }],
        "containers": [{ "name": "app", "image": "app:1", "volumeMounts": [{ "name": "ssh-key", "mountPath": "/keys" }] }],
    });
    let [_, pod] = with_pod("restricted-v2", runs_as(ASSIGNED), waiting("CrashLoopBackOff", ""));
    let key = Server::with(shop([workload("StatefulSet", "web", keyed), pod]), logging("bad key"));
    assert_one(&key, "likely-restricted", "perhaps because", &["anyuid", "delete --wait=false"]);

    let no_image = with_pod("restricted-v2", runs_as(ASSIGNED), waiting("ErrImagePull", "permission denied"));
    assert_one(&Server::new(shop(no_image)), "other", "ErrImagePull", &[]);
}

#[test]
fn no_evidence_holds_a_credential() {
    let crashing = with_pod("restricted-v2", runs_as(ASSIGNED), waiting(CRASHING, "token=tulips"));
    // The start of a long line is cut off, here within the password.
    let complaint = format!("postgres://app:{}@db: {OWNER_REFUSAL}", "tulips".repeat(40));
    let complaint = event("example.com/v1", "Widget", "main", "ReconcileError", &complaint);
    let objects = shop(operator_rbac(&[]).into_iter().chain(crashing).chain([complaint]));
    let server = Server::with(objects, logging("postgres://app:tulips@db: open /data: permission denied"));
    for format in ["text", "json"] {
        let said = server.run(&["why", "-o", format], "").stdout;
        let parts = ["app:[secret]@db: open /data: permission denied", "token=[secret]", "an event on Widget main"];
        assert!(parts.iter().all(|part| said.contains(part)) && !said.contains("tulips"), "{said}");
    }
}

#[test]
fn a_pod_that_an_scc_has_taken_over_asks_for_one_that_it_may_use_already() {
    let objects = with_pod("pipeline", runs_as(1000), waiting(CRASHING, ""))
        .into_iter()
        .chain([bound_to("system:openshift:scc:anyuid")]);
    let server = Server::with(shop(objects), logging("open /opt/manifests: permission denied"));
    let diagnosis = assert_one(
        &server,
        "taken-over",
        "pipeline has taken it over and runs it as UID 1000",
        &[r#"required-scc":"anyuid""#],
    );
    assert!(!diagnosis["cures"][0].to_string().contains("rolebinding"));
}

#[test]
fn an_event_names_the_owner_and_rbac_the_account() {
    let cluster = |more| {
        let complaint = event("example.com/v1", "Widget", "main", "ReconcileError", OWNER_REFUSAL);
        Server::new(shop(operator_rbac(more).into_iter().chain([complaint])))
    };
    let cause = "service account shop:web lacks update on widgets/finalizers";
    assert_one(&cluster(&[]), "owner-reference", cause, &["kind: Role\n", "[widgets/finalizers]"]);
    assert_eq!(why(&cluster(&["widgets/finalizers"]), &[]), NOTHING);
}

#[test]
fn a_log_names_the_account_and_the_kind_that_it_reconciles() {
    let log = r#"{"msg":"Reconciler error","controllerKind":"Gadget","error":"configmaps \"a\" is forbidden: cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: , <nil>"}"#;
    let pod = || with_pod("restricted-v2", json!({}), running());
    let cluster = |more, log| Server::with(shop(operator_rbac(more).into_iter().chain(pod())), logging(log));
    let diagnosis = assert_one(&cluster(&[], log), "owner-reference", "gadgets/finalizers", &["[gadgets/finalizers]"]);
    assert!(!diagnosis.to_string().contains("widgets"));
    assert_one(
        &cluster(&["gadgets/finalizers"], OWNER_REFUSAL),
        "owner-reference",
        "widgets/finalizers",
        &["[widgets/finalizers]"],
    );
    let adoption = "configmaps \"a\" is forbidden: cannot set an ownerRef on a resource you can't delete: , <nil>";
    assert_one(&cluster(&[], adoption), "owner-reference", "lacks delete on configmaps", &["verbs: [delete]"]);
    let unmapped = "configmaps \"a\" is forbidden: cannot set blockOwnerDeletion in this case because cannot find \
                    RESTMapping for APIVersion example.com/v2 Kind Widget: no matches";
    assert_one(&cluster(&[], unmapped), "owner-reference", "Widget in example.com/v2", &[]);
}

#[test]
fn a_stuck_deletion_gets_its_finalizer_and_the_children_that_hold_it() {
    let deleting =
        |finalizer| json!({ "metadata": { "deletionTimestamp": "2024-01-01T11:00:00Z", "finalizers": [finalizer] } });
    let child = with(
        object("v1", "ConfigMap", "it's $HOME", deleting("example.com/clean")),
        owned_by("example.com/v1", "Widget", "main"),
    );
    let server = Server::new(shop([object("example.com/v1", "Widget", "main", deleting("foregroundDeletion")), child]));
    let diagnosis =
        assert_one(&server, "stuck-deleting", "blocking children ConfigMap", &["patch widgets.example.com/main"]);
    let last_resort = diagnosis["cures"][2]["commands"][0].as_str().unwrap();
    assert_eq!(shlex::split(last_resort).unwrap()[4], "configmaps/it's $HOME");
    assert_eq!(why(&server, &["widget/main"]), [diagnosis]);
    assert!(server.requests().iter().all(|request| !request.path.contains("secrets")));
}

#[test]
fn one_object_leaves_out_the_others() {
    let server = Server::new(shop(
        [refused("web", runs_as(1001), SCC_REFUSAL), refused("api", runs_as(1001), SCC_REFUSAL)].concat(),
    ));
    for target in [&["deployment/api"][..], &["replicasets.apps", "api-1"]] {
        assert_eq!(Vec::from_iter(why(&server, target).iter().map(|it| it["name"].clone())), ["api"]);
    }
}

#[test]
fn requests_grow_with_pages_and_not_with_objects() {
    let requests = |count: usize| {
        let healthy = (0..count).map(|number| {
            with(workload("StatefulSet", &format!("ok-{number}"), json!({})), json!({ "status": { "replicas": 1 } }))
        });
        let stuck = (0..count / 50).map(|number| workload("StatefulSet", &format!("stuck-{number}"), runs_as(1001)));
        let server = Server::new(shop(healthy.chain(stuck)));
        assert_eq!(why(&server, &["-A"]).len(), count / 50);
        server.requests().len()
    };
    // The StatefulSets are listed twice: whole, and for their finalizers.
    assert_eq!(requests(1050), requests(50) + 2 * 2);
}

#[test]
fn no_more_logs_are_read_than_allowed() {
    let crashing = (0..5).map(|number| {
        let [_, pod] = with_pod("restricted-v2", json!({}), waiting(CRASHING, ""));
        with(pod, json!({ "metadata": { "name": format!("bare-{number}"), "uid": number.to_string(), "ownerReferences": [] } }))
    });
    let server = Server::new(shop(crashing));
    assert!(server.run(&["why", "--max-logs", "2"], "").stdout.contains("Only 2 of 5 logs"));
    assert_eq!(server.requests().iter().filter(|request| request.path.ends_with("/log")).count(), 2);

    let operator = operator_rbac(&[]).into_iter().chain(with_pod("restricted-v2", json!({}), running()));
    let unread = Server::with(shop(operator), logging(OWNER_REFUSAL)).run(&["why", "--max-logs", "0"], "");
    assert!(
        unread.code == 2
            && unread.stdout.contains("not checked: Only 0 of 1 logs were read, and not those of StatefulSet web"),
        "{unread:?}"
    );
}

#[test]
fn the_unread_log_of_a_ready_pod_is_a_note_unless_it_may_be_a_controller() {
    let without_token = json!({ "automountServiceAccountToken": false });
    let rbac = operator_rbac(&[]);
    for (spec, rbac, code) in [(json!({}), &[][..], 0), (without_token, &rbac[..], 0), (json!({}), &rbac[..], 2)] {
        let objects = shop([&with_pod("restricted-v2", spec, running()), rbac].concat());
        let server = Server::with(objects, |it| it.path.ends_with("/log").then(|| status(500, "no route to the node")));
        for (most, sentence) in [("0", "Only 0 of 1 logs were read"), ("1", "1 of 1 logs could not be read")] {
            let run = server.run(&["why", "--max-logs", most], "");
            assert!(run.code == code && run.stdout.contains(sentence), "{run:?}");
        }
    }
}

#[test]
fn the_log_of_the_named_workload_comes_first() {
    let [_, pod] = with_pod("restricted-v2", json!({}), running());
    let pod = with(pod, json!({ "metadata": { "name": "manager-0", "uid": "manager-0" } }));
    let owned = [
        with(workload("Deployment", "manager", json!({})), owned_by("apps/v1", "StatefulSet", "web")),
        with(pod, owned_by("apps/v1", "Deployment", "manager")),
    ];
    let server = Server::new(shop([owned, with_pod("restricted-v2", json!({}), running())].concat()));
    let run = server.run(&["why", "statefulset/web", "--max-logs", "1"], "");
    assert!(run.stdout.contains("Only 1 of 2 logs were read, and not those of Deployment manager"), "{run:?}");
}

#[test]
fn a_kind_that_cannot_be_listed_in_time_is_a_note() {
    let server = Server::with(shop([]), |request| request.path.ends_with("/gadgets").then_some(Reply::Silence));
    let run = server.run(&["why", "--request-timeout", "3s"], "");
    assert!(run.code == 0 && run.stdout.contains("searched for stuck deletions: gadgets"), "{run:?}");
}

#[cfg(unix)]
#[test]
fn as_a_plugin_it_prints_commands_for_the_same_program_and_context() {
    let server = Server::new(shop(refused("web", runs_as(1001), SCC_REFUSAL)));
    for host in ["kubectl", "oc"] {
        let plugin = format!("{}/{host}-clusterfit", server.folder.path());
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_clusterfit"), &plugin).unwrap();
        let run = crate::support::run_command(server.command(&plugin).args(["why", "--context", "test"]), "");
        assert!(run.stdout.contains(&format!("    {host} --context=test -n shop patch ")), "{run:?}");
    }
}

#[test]
fn the_latest_event_counts_and_not_the_first_failure() {
    let failed = refused("web", json!({}), "error looking up service account shop/web");
    let latest = event("apps/v1", "ReplicaSet", "web-1", "FailedCreate", "exceeded quota: pods");
    let diagnosis = assert_one(&Server::new(shop(failed.into_iter().chain([latest]))), "other", "lacks pods", &[]);
    assert!(diagnosis["evidence"].to_string().contains("exceeded quota"));
}

#[test]
fn a_pod_that_never_gets_ready_is_stuck_but_none_of_ours() {
    let [set, pod] = with_pod("restricted-v2", json!({}), waiting("ContainerCreating", ""));
    let since = |time| {
        let unready =
            json!({ "type": "Ready", "status": "False", "reason": "ContainersNotReady", "lastTransitionTime": time });
        let pod = with(pod.clone(), json!({ "status": { "conditions": [unready] } }));
        Server::new(shop([
            set.clone(),
            pod,
            event("v1", "Pod", "web-0", "FailedMount", "configmap \"settings\" not found"),
        ]))
    };
    let diagnosis = assert_one(&since("2024-01-01T10:00:00Z".to_owned()), "other", "does not run", &[]);
    assert!(diagnosis["evidence"].to_string().contains("settings"));
    assert_eq!(why(&since(k8s_openapi::jiff::Timestamp::now().to_string()), &[]), NOTHING);
}

#[test]
fn a_pod_that_no_stock_scc_fits_narrowly_gets_a_written_one() {
    let container =
        json!({ "name": "app", "image": "app:1", "securityContext": { "capabilities": { "add": ["NET_ADMIN"] } } });
    let server = Server::new(shop(refused("web", json!({ "containers": [container] }), SCC_REFUSAL)));
    let diagnosis = assert_one(&server, "pods-refused", "NET_ADMIN", &["<<'EOF'", "kind: SecurityContextConstraints"]);
    assert!(!diagnosis["cures"][0].to_string().contains("scc:privileged"));
}

#[test]
fn a_pin_that_may_not_be_used_is_removed() {
    let pin =
        json!({ "spec": { "template": { "metadata": { "annotations": { "openshift.io/required-scc": "anyuid" } } } } });
    let server = Server::new(shop(refused("web", json!({}), SCC_REFUSAL).map(|object| with(object, pin.clone()))));
    assert_one(&server, "pods-refused", "anyuid", &[r#""op":"remove""#]);
}
