//! The kinds of profile, and what each needs from the namespace.

use clusterfit_host::{FileCluster, Verdict, read_documents};
use clusterfit_policy::Scc;
use clusterfit_policy::json::{Keys, Reader};
use clusterfit_policy::model::stock;
use serde_json::{Value, json};

use crate::support::*;

fn under(profiles: Value, changes: Value) -> Verdict {
    judge(&create(&pod(changes), &dana()), &json!({ "pods": { "action": "deny", "profiles": profiles } }), &shop([]))
}

fn rule(rule: &str) -> Value {
    json!({ "rule": rule, "ranges": [{ "min": 1000, "max": 1999 }, { "min": 3000, "max": 3000 }] })
}

#[test]
#[ignore = "needs OpenShift's own SCC files, as one JSON list, in $DEFAULT_SCCS"]
fn the_built_in_sccs_equal_openshifts() {
    let theirs = read_documents(std::env::var("DEFAULT_SCCS").unwrap()).unwrap().remove(0);
    assert_eq!(items(&theirs).len(), stock::NAMES.len());
    for object in items(&theirs) {
        let theirs: Scc = Reader::document(&object.to_string(), Keys::RefuseUnknown).unwrap();
        assert_eq!(stock::all().find(|ours| ours.name == theirs.name), Some(theirs));
    }
}

#[test]
fn both_ends_of_each_range_count_for_each_field() {
    let fields = [
        ("runAsUser", "run-as-user"),
        ("runAsGroup", "run-as-group"),
        ("fsGroup", "fs-group"),
        ("supplementalGroups", "supplemental-groups"),
    ];
    for (field, rule_id) in fields {
        for (id, is_allowed) in [(999, false), (1000, true), (1999, true), (2000, false), (3000, true)] {
            let value = if field == "supplementalGroups" { json!([1000, id]) } else { json!(id) };
            let verdict = under(json!([{ "name": "ids", field: rule("MayRunAs") }]), security(json!({ field: value })));
            assert_eq!(verdict.accepted, is_allowed, "{field} {id}");
            assert_eq!(findings(&verdict.message).first().map(|(rule, _)| *rule), (!is_allowed).then_some(rule_id));
            assert!(verdict.exchanges.is_empty());
        }
    }
}

#[test]
fn must_run_as_fills_ids_and_nothing_else_and_may_run_as_fills_none() {
    let all = |name| json!([{ "name": "ids", "runAsUser": rule(name), "runAsGroup": rule(name), "fsGroup": rule(name), "supplementalGroups": rule(name) }]);
    let filled = json!({
        "hostNetwork": true,
        "securityContext": { "fsGroup": 1000, "supplementalGroups": [1000] },
        "containers": [container("app", json!({ "runAsUser": 1000, "runAsGroup": 1000, "runAsNonRoot": true }))],
    });
    assert_eq!(under(all("MustRunAs"), json!({ "hostNetwork": true })).patched, Some(pod(filled)));
    under(all("MayRunAs"), json!({})).is_untouched();
}

#[test]
fn an_id_profile_without_ranges_takes_the_namespaces() {
    let profiles = json!([{ "name": "ids", "runAsUser": { "rule": "MustRunAs" }, "fsGroup": { "rule": "MustRunAs" } }]);
    let verdict = under(profiles.clone(), security(json!({ "fsGroup": FIRST_UID + 9999 })));
    assert_eq!(verdict.patched_at("$..runAsUser"), FIRST_UID);
    assert_eq!(verdict.exchanges.len(), 1);
    under(profiles, security(json!({ "fsGroup": FIRST_UID + 10_000 })))
        .is_rejected(&["allowed: 1000750000-1000759999"]);
}

#[test]
fn id_profiles_go_by_priority_then_by_the_list_and_may_name_their_users() {
    let giving = |uid: i64, more: Value| {
        merged(
            json!({ "name": format!("p{uid}"), "runAsUser": { "rule": "MustRunAs", "ranges": [{ "min": uid, "max": uid }] } }),
            more,
        )
    };
    let assigned =
        |second: Value| under(json!([giving(9, json!({})), giving(2, second)]), json!({})).patched_at("$..runAsUser");
    assert_eq!(assigned(json!({})), 9);
    assert_eq!(assigned(json!({ "priority": 1 })), 2);
    assert_eq!(assigned(json!({ "priority": 1, "users": ["erin"] })), 9);
    assert_eq!(assigned(json!({ "priority": 1, "users": ["dana"] })), 2);
    assert_eq!(assigned(json!({ "priority": 1, "groups": ["system:serviceaccounts:shop"] })), 2);
}

#[test]
fn a_pasted_scc_replaces_the_built_in_one_of_its_name() {
    let own = json!({ "metadata": { "name": "restricted-v2" }, "runAsUser": { "type": "MustRunAs", "uid": 7 }, "seLinuxContext": { "type": "RunAsAny" } });
    assert_eq!(under(json!([own, "defaults"]), json!({})).patched_at("$..runAsUser"), 7);
}

#[test]
fn the_default_range_serves_only_a_namespace_without_one() {
    let settings = json!({ "pods": { "action": "deny", "defaultRange": "1000700000/10000" } });
    let request = create(&pod(json!({})), &dana());
    let bare = FileCluster::new([&namespace("shop", json!({}))]).unwrap();
    let verdict = judge(&request, &settings, &bare);
    assert_eq!(verdict.patched_at("$..fsGroup"), 1_000_700_000);
    assert_eq!(verdict.patched_at("$..level"), "s0:c26,c25");
    assert_eq!(judge(&request, &settings, &shop([])).patched_at("$..fsGroup"), FIRST_UID);
    judge(&request, &pods("deny"), &bare).is_rejected(&["[namespace-range]", "pods.defaultRange"]);
}
