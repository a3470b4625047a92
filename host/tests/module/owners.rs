//! Owner references and finalizers, beyond the vectors.

use clusterfit_host::{Call, Verdict, read_documents};
use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use serde_json::{Value, json};

use crate::support::*;

fn web(blocks: bool) -> Value {
    reference("apps/v1", "Deployment", "web", blocks)
}

fn send(
    references: impl IntoIterator<Item = Value>,
    settings: &Value,
    objects: impl IntoIterator<Item = Value>,
) -> Verdict {
    judge(&create(&config_map(references), &dana()), settings, &shop(objects))
}

fn crd(kind: &str, plural: &str) -> Value {
    let spec = json!({ "group": "zoo.example.com", "scope": "Namespaced", "names": { "kind": kind, "plural": plural }, "versions": [{ "name": "v1", "served": true }] });
    json!({ "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": { "name": format!("{plural}.zoo.example.com") }, "spec": spec })
}

#[test]
fn the_built_in_table_has_every_kind_that_kubernetes_serves() {
    let ours = Vec::from_iter(built_in_kinds().map(|served| {
        json!({ "group": served.group, "version": served.version, "kind": served.kind, "plural": served.plural(), "namespaced": served.namespaced })
    }));
    let theirs = read_documents("test_data/vectors/builtin-resources.json").unwrap().remove(0);
    assert_eq!(items(&theirs).len(), 66);
    items(&theirs).iter().for_each(|resource| assert!(ours.contains(resource), "{resource}"));
}

#[test]
fn a_plural_comes_from_the_cheapest_source_that_has_it() {
    let reads = |kind, settings: &Value, plural: &str| {
        let verdict = send(
            [reference("zoo.example.com/v1", kind, "a", true)],
            settings,
            [crd("Mouse", "mice"), crd("Fox", "foxes")],
        );
        verdict.is_rejected(&[&format!("{plural}/finalizers")]);
        verdict.exchanges.iter().filter(|exchange| exchange.call.kind().is_some()).count()
    };
    let stated = merged(
        owners("deny"),
        json!({ "owners": { "kinds": [{ "apiGroup": "zoo.example.com", "kind": "Mouse", "plural": "mice" }] } }),
    );
    assert_eq!(reads("Mouse", &stated, "mice"), 0);
    assert_eq!(reads("Fox", &owners("deny"), "foxes"), 1);
    assert_eq!(reads("Mouse", &owners("deny"), "mice"), 2);
    send([reference("route.openshift.io/v1", "Route", "a", true)], &owners("deny"), [])
        .is_rejected(&["routes/finalizers", "kind: Role\n"]);
}

#[test]
fn an_unknown_kind_gets_a_suggestion_and_neither_rbac_nor_a_repair() {
    let typo = || [reference("zoo.example.com/v1", "Mouze", "a", true)];
    let verdict = send(typo(), &owners("repair"), [crd("Mouse", "mice")]);
    verdict.is_rejected(&["[owner-unknown-kind]", "Did you mean kind Mouse in zoo.example.com/v1?"]);
    assert!(!verdict.message.contains("rbac"), "{}", verdict.message);
    send(typo(), &on_openshift(owners("repair")), []).only_warns(&["[owner-unknown-kind]"]);
}

#[test]
fn repair_unblocks_only_what_lacks_permission() {
    let references = [web(true), reference("apps/v1", "Deployment", "api", true)];
    let verdict =
        send(references, &owners("repair"), allow("dana", "update", "apps", "deployments/finalizers", &["web"]));
    assert_eq!(verdict.patched, Some(config_map([web(true), reference("apps/v1", "Deployment", "api", false)])));
}

#[test]
fn an_operator_that_sends_true_again_gets_the_stored_flag_back_and_needs_no_delete() {
    for stored in [web(false), merged(web(false), json!({ "blockOwnerDeletion": null }))] {
        let request = update(&config_map([stored.clone()]), &config_map([web(true)]), &dana());
        assert_eq!(judge(&request, &owners("repair"), &shop([])).patched, Some(config_map([stored])));
    }
    let adopting = update(&config_map([]), &config_map([web(true)]), &dana());
    judge(&adopting, &owners("repair"), &shop([])).is_rejected(&["[owner-delete]"]);
}

#[test]
fn a_fresh_grant_is_never_repaired_around() {
    let cluster = with_stale_cache(&shop(allow("dana", "update", "apps", "deployments/finalizers", &[])));
    judge(&create(&config_map([web(true)]), &dana()), &owners("repair"), &cluster).is_untouched();
}

#[test]
fn unchanged_owners_and_audits_cost_no_host_call() {
    let object = config_map([web(true)]);
    for request in [
        update(&object, &merged(object.clone(), json!({ "data": { "a": "b" } })), &dana()),
        create(&object, &auditor()),
    ] {
        let verdict = judge(&request, &owners("deny"), &shop([]));
        verdict.is_untouched();
        assert!(verdict.exchanges.is_empty());
    }
}

#[test]
fn hundreds_of_owners_are_refused_at_the_limit_unless_one_question_settles_them() {
    let many = || (0..500).map(|index| reference("apps/v1", "Deployment", &format!("d{index}"), true));
    let verdict = send(many(), &owners("repair"), []);
    verdict.is_rejected(&["[limit-exceeded]", "at most 64"]);
    assert_eq!(verdict.exchanges.len(), 1);
    send(many(), &owners("repair"), allow("dana", "update", "*", "*/finalizers", &[])).is_untouched();
    let same_name = (0..500).map(|index| merged(web(true), json!({ "uid": index.to_string() })));
    let verdict = send(same_name, &owners("repair"), []);
    assert_eq!((verdict.accepted, verdict.exchanges.len()), (true, 2));
    assert!(verdict.warnings.contains(&"and 492 more".to_owned()), "{:?}", verdict.warnings);
}

#[test]
fn names_stay_text_in_the_printed_rbac() {
    let (owner, sender) = ("a\"]\n  verbs: ['*'] #", "x\n- {kind: Group, name: system:authenticated}");
    let request = create(&config_map([reference("apps/v1", "Deployment", owner, true)]), &user(sender));
    let rbac = rbac_in(&judge(&request, &owners("deny"), &shop([])).message);
    assert_eq!(
        rbac[0]["rules"],
        json!([{ "apiGroups": ["apps"], "resources": ["deployments/finalizers"], "verbs": ["update"], "resourceNames": [owner] }])
    );
    assert_eq!(
        rbac[1]["subjects"],
        json!([{ "apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": sender }])
    );
}

#[test]
fn a_name_that_is_unsafe_in_a_shell_gets_yaml_and_no_command() {
    let changes = json!({ "serviceAccountName": "a;rm -rf $HOME", "securityContext": { "runAsUser": 5 } });
    let message = judge(&create(&deployment(changes), &dana()), &pods("deny"), &shop([])).message;
    assert!(!message.contains("kubectl"), "{message}");
    assert_eq!(rbac_in(&message)[0]["subjects"][0]["name"], "a;rm -rf $HOME");
}

#[test]
fn claim_templates_are_judged_as_the_stateful_set_controller() {
    let set = |owner: Value| {
        merged(
            workload("apps/v1", "StatefulSet", json!({})),
            json!({ "spec": { "volumeClaimTemplates": [{ "metadata": { "ownerReferences": [owner] } }] } }),
        )
    };
    let cluster = shop(allow("dana", "*", "*", "*", &[]));
    let request = create(&set(web(true)), &dana());
    judge(&request, &owners("deny"), &cluster)
        .is_rejected(&["spec.volumeClaimTemplates[0].metadata.ownerReferences[0]", "statefulset-controller"]);
    assert_eq!(judge(&request, &owners("repair"), &cluster).patched, Some(set(web(false))));
    assert_eq!(
        judge(&update(&set(web(false)), &set(web(true)), &dana()), &owners("repair"), &cluster).patched,
        Some(set(web(false)))
    );
    judge(&update(&set(web(true)), &set(web(true)), &dana()), &owners("repair"), &cluster).is_untouched();
    judge(&create(&set(reference("apps/v1", "StatefulSet", "web", true)), &dana()), &owners("deny"), &cluster)
        .is_untouched();
}

#[test]
fn a_cluster_scoped_child_of_a_namespaced_owner_is_a_warning() {
    let child = |owner: Value| json!({ "apiVersion": "v1", "kind": "Node", "metadata": { "name": "n", "ownerReferences": [owner] } });
    judge(&create(&child(web(false)), &dana()), &owners("deny"), &shop([]))
        .only_warns(&["[owner-scope]", "Deployment web"]);
    judge(&create(&child(reference("v1", "Namespace", "shop", false)), &dana()), &owners("deny"), &shop([]))
        .is_untouched();
    assert!(
        judge(&create(&child(web(false)), &auditor()), &owners("deny"), &shop([])).message.contains("[owner-scope]")
    );
}

#[test]
fn a_protected_finalizer_is_removed_only_by_its_owners_or_with_the_permission() {
    let protecting = |action| json!({ "owners": { "action": action, "finalizers": [{ "name": "example.com/backup", "users": ["backup-*"], "groups": ["sre"] }] } });
    let with = |finalizers: Value| merged(config_map([]), json!({ "metadata": { "finalizers": finalizers } }));
    let removal =
        |left: Value, sender: Value| update(&with(json!(["example.com/backup", "other"])), &with(left), &sender);
    let refused = judge(&removal(json!(["other"]), dana()), &protecting("repair"), &shop([]));
    refused.is_rejected(&["[finalizer-protected]", "example.com/backup", "configmaps/finalizers"]);
    judge(&removal(json!(["other"]), dana()), &protecting("deny"), &shop(rbac_in(&refused.message))).is_untouched();
    judge(&removal(json!(["other"]), dana()), &protecting("warn"), &shop([])).only_warns(&["[finalizer-protected]"]);
    let allowed = [
        (json!(["example.com/backup"]), dana()),
        (json!([]), user("backup-1")),
        (json!([]), json!({ "username": "erin", "groups": ["sre"] })),
    ];
    for (left, sender) in allowed {
        let verdict = judge(&removal(left, sender), &protecting("deny"), &shop([]));
        verdict.is_untouched();
        assert!(!verdict.exchanges.iter().any(|exchange| matches!(exchange.call, Call::CanI(_))));
    }
}
