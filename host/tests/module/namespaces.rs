//! Allocating ranges, and guarding them.

use clusterfit_host::{FileCluster, Verdict};
use serde_json::{Value, json};

use crate::support::*;

const BLOCKS: [(&str, &str); 3] = [("1000/100", "s0:c1,c0"), ("1100/100", "s0:c3,c2"), ("1200/100", "s0:c5,c0")];

fn block(number: usize) -> Value {
    range(BLOCKS[number].0, BLOCKS[number].1)
}

fn pooled(action: &str) -> Value {
    merged(pods(action), json!({ "namespaces": { "pool": "1000-1299/100" } }))
}

fn using(blocks: &[usize]) -> FileCluster {
    FileCluster::new(&Vec::from_iter(blocks.iter().map(|number| namespace(&format!("n{number}"), block(*number)))))
        .unwrap()
}

fn send(annotations: Value, settings: &Value, cluster: &FileCluster) -> Verdict {
    judge(&create(&namespace("new", annotations), &dana()), settings, cluster)
}

fn change(old: Value, new: Value) -> Value {
    update(&namespace("n0", old), &namespace("n0", new), &dana())
}

#[test]
fn a_namespace_gets_the_free_block_whatever_the_action_and_the_validating_phase_accepts_it() {
    for (free, used) in [(0, [1, 2]), (1, [0, 2]), (2, [0, 1])] {
        for action in ["ignore", "warn", "deny"] {
            assert_eq!(
                send(json!({}), &pooled(action), &using(&used)).patched_at("$.metadata.annotations"),
                block(free)
            );
        }
        send(block(free), &validating(pooled("deny")), &using(&used)).is_untouched();
    }
    assert_eq!(
        judge(&change(json!({}), json!({})), &pooled("deny"), &using(&[1, 2])).patched_at("$.metadata.annotations"),
        block(0)
    );
    send(json!({}), &validating(pooled("deny")), &using(&[])).is_untouched();
    send(json!({}), &pods("deny"), &using(&[])).is_untouched();
    send(json!({}), &on_openshift(pooled("deny")), &using(&[])).is_untouched();
}

#[test]
fn nothing_that_a_sender_writes_picks_the_block() {
    let settings = json!({ "namespaces": { "pool": "1000000000-1999999999/10000" } });
    let allocated = |name: &str, annotations: Value, uid: &str| {
        let request = merged(create(&namespace(name, annotations), &dana()), json!({ "uid": uid }));
        judge(&request, &settings, &using(&[])).patched_at("$.metadata.annotations")
    };
    assert_ne!(allocated("a", json!({}), "1"), allocated("a", json!({}), "2"));
    assert_eq!(allocated("a", json!({}), "1"), allocated("b", range("1000000000/10000", "s0:c1,c0"), "1"));
}

#[test]
fn the_default_range_is_never_allocated() {
    let settings = merged(pooled("deny"), json!({ "pods": { "defaultRange": BLOCKS[1].0 } }));
    send(json!({}), &settings, &using(&[0, 2])).is_rejected(&["the pool is full"]);
}

#[test]
fn a_full_pool_refuses_but_holds_up_no_deletion() {
    let full = using(&[0, 1, 2]);
    send(json!({}), &pooled("warn"), &full).is_rejected(&[
        "[namespace-range]",
        "the pool is full, all 3 blocks",
        "namespaces.pool",
    ]);
    let terminating =
        merged(namespace("old", json!({})), json!({ "metadata": { "deletionTimestamp": "2026-01-01T00:00:00Z" } }));
    judge(&update(&terminating, &terminating, &dana()), &pooled("deny"), &full).is_untouched();
}

#[test]
fn an_update_that_omits_the_annotations_gets_them_back_with_no_look_up() {
    for sent in [json!(null), json!({ UID_RANGE: BLOCKS[0].0 })] {
        let verdict = judge(&change(block(0), sent), &pooled("deny"), &using(&[0]));
        assert_eq!(verdict.patched_at("$.metadata.annotations"), block(0));
        assert!(verdict.exchanges.is_empty());
    }
}

#[test]
fn a_tenant_cannot_choose_its_ids() {
    let cluster = using(&[0]);
    let first_ranges = [
        range("0/100", "s0:c1,c0"),
        block(0),
        range("1100/200", BLOCKS[1].1),
        merged(block(1), json!({ GROUP_RANGE: "0/100" })),
        merged(block(1), json!({ MCS: BLOCKS[0].1 })),
        merged(block(1), json!({ GROUP_RANGE: "1100/100,0/1" })),
        json!({ MCS: BLOCKS[0].1 }),
    ];
    for annotations in first_ranges {
        send(annotations.clone(), &pooled("deny"), &cluster).is_rejected(&["[namespace-range]", "rangeallocations"]);
        let replaced = send(annotations, &pooled("repair"), &using(&[0, 1]));
        assert_eq!(replaced.patched_at("$.metadata.annotations"), block(2));
        assert!(replaced.warnings.concat().contains("is replaced"));
    }
    assert!(send(block(1), &pooled("deny"), &cluster).warnings.concat().contains("is replaced"));
    send(block(1), &pooled("repair"), &using(&[0, 1, 2])).is_rejected(&["the pool is full"]);
    send(block(1), &pods("deny"), &cluster).is_rejected(&["rangeallocations"]);
    for subresource in ["", "status", "finalize"] {
        let request = merged(change(block(0), block(1)), json!({ "subResource": subresource }));
        judge(&request, &pooled("repair"), &cluster).is_rejected(&["rangeallocations"]);
    }
    judge(&change(block(0), json!({})), &pods("deny"), &cluster).is_rejected(&["is unset and was 1000/100"]);
}

#[test]
fn the_guard_yields_to_the_permission_and_holds_only_where_we_enforce() {
    let request = change(block(0), range("0/100", "s0"));
    let message = judge(&request, &pods("deny"), &shop([])).message;
    judge(&request, &pods("deny"), &shop(rbac_in(&message))).is_untouched();
    judge(&request, &pods("warn"), &shop([])).only_warns(&["rangeallocations"]);
    judge(&request, &pods("ignore"), &shop([])).is_untouched();
    judge(&request, &on_openshift(pods("deny")), &shop([])).is_untouched();
}

#[test]
fn the_audit_reports_overlaps_and_missing_ranges() {
    let audit =
        |name, annotations| judge(&create(&namespace(name, annotations), &auditor()), &pooled("warn"), &using(&[0, 1]));
    audit("n0", block(0)).is_untouched();
    audit("own", range("1099/2", "s0")).is_rejected(&["overlaps the range of: n0, n1"]);
    audit("own", json!({})).is_rejected(&["is unset"]);
}

#[test]
fn an_admin_who_restores_a_range_that_is_in_use_is_told() {
    let admin = allow("dana", "update", "security.openshift.io", "rangeallocations", &[]);
    let cluster = FileCluster::new(admin.iter().chain([&namespace("n0", block(0))])).unwrap();
    send(block(0), &pooled("repair"), &cluster).only_warns(&["overlaps the range of: n0"]);
    send(block(1), &pooled("repair"), &cluster).is_untouched();
}
