//! Choosing a profile with the image's user in mind.

use clusterfit_host::{Call, Verdict};
use serde_json::{Value, json};

use crate::support::*;

const APP: &str = "example.com/app:1";
const PIN: &str = "$.spec.template.metadata.annotations['openshift.io/required-scc']";

fn stating(action: &str, user: &str) -> Value {
    json!({ "pods": { "action": action, "images": { "users": { "example.com/*": user } } } })
}

fn looking_up() -> Value {
    json!({ "pods": { "action": "repair", "images": { "lookup": true } } })
}

fn non_root() -> Value {
    security(json!({ "runAsNonRoot": true }))
}

fn lookups(verdict: &Verdict) -> usize {
    verdict.exchanges.iter().filter(|exchange| matches!(exchange.call, Call::Image(_))).count()
}

#[test]
fn a_root_or_named_user_does_not_start_without_an_assigned_uid() {
    let (request, cluster) = (create(&deployment(non_root()), &dana()), shop(allow_sccs(WEB, &["anyuid"])));
    for user in ["", "0:0", "nginx"] {
        judge(&request, &stating("deny", user), &cluster).is_rejected(&["[wont-start]", "anyuid wins"]);
        assert_eq!(judge(&request, &stating("repair", user), &cluster).patched_at(PIN), "restricted-v2");
    }
    judge(&request, &stating("deny", "1001"), &cluster).is_untouched();
    judge(&request, &pods("repair"), &cluster).is_untouched();
    judge(&request, &validating(stating("deny", "0")), &cluster).is_untouched();
}

#[test]
fn a_pod_takes_the_better_profile_without_a_pin() {
    let cluster = shop(allow_sccs(WEB, &["nonroot-v2"]));
    let verdict = judge(&create(&pod(json!({})), &dana()), &stating("repair", "1001"), &cluster);
    assert_eq!(verdict.patched_at("$.metadata.annotations['openshift.io/scc']"), "nonroot-v2");
    assert_eq!(verdict.patched_at("$..runAsUser"), Value::Null);
    judge(&create(&verdict.patched.unwrap(), &dana()), &validating(stating("repair", "1001")), &cluster).is_untouched();
}

#[test]
fn a_replaced_uid_matters_only_if_a_usable_profile_keeps_it() {
    let request = create(&deployment(json!({})), &dana());
    judge(&request, &stating("repair", "1001"), &shop([])).is_untouched();
    judge(&request, &stating("repair", "0"), &shop(allow_sccs(WEB, &["nonroot-v2"]))).is_untouched();
    judge(&request, &stating("deny", "1001"), &shop(allow_sccs(WEB, &["nonroot-v2"])))
        .only_warns(&["[image-uid-replaced]", "nonroot-v2"]);
}

#[test]
fn an_authors_pin_stands() {
    let pinned = annotated(deployment(json!({})), "openshift.io/required-scc", "nonroot-v2");
    judge(&create(&pinned, &dana()), &stating("repair", "0"), &shop(allow_sccs(WEB, &["nonroot-v2"])))
        .is_rejected(&["[wont-start]"]);
}

#[test]
fn a_pin_does_not_change_the_owner_of_stored_data() {
    let old = deployment(json!({ "volumes": [{ "name": "data", "persistentVolumeClaim": {} }] }));
    let request = update(&old, &annotated(old.clone(), "restartedAt", "now"), &dana());
    let verdict = judge(&request, &stating("repair", "1001"), &shop(allow_sccs(WEB, &["nonroot-v2"])));
    assert!(verdict.warnings.concat().contains("No repair"));
    assert_eq!(verdict.patched_at("$..runAsUser"), FIRST_UID);
    assert_eq!(verdict.patched_at("$..['openshift.io/required-scc']"), Value::Null);
}

#[test]
fn the_registry_is_asked_once_for_an_image_and_only_where_it_matters() {
    let twice = json!({ "containers": [{ "name": "a", "image": APP }, { "name": "b", "image": APP }] });
    let granted = shop(allow_sccs(WEB, &["nonroot-v2"])).with_image(APP, "1001");
    let verdict = judge(&create(&deployment(twice.clone()), &dana()), &looking_up(), &granted);
    assert_eq!((verdict.patched_at(PIN), lookups(&verdict)), (json!("nonroot-v2"), 1));

    assert_eq!(lookups(&judge(&create(&deployment(twice.clone()), &dana()), &looking_up(), &shop([]))), 0);
    assert_eq!(
        lookups(&judge(&create(&deployment(security(json!({ "runAsUser": 5 }))), &dana()), &looking_up(), &granted)),
        0
    );
    assert_eq!(
        lookups(&judge(&create(&deployment(twice), &dana()), &merged(looking_up(), stating("repair", "7")), &granted)),
        0
    );
}

#[test]
fn an_image_that_cannot_be_looked_up_changes_nothing() {
    for settings in [looking_up(), on_openshift(looking_up())] {
        judge(&create(&deployment(non_root()), &dana()), &settings, &shop(allow_sccs(WEB, &["anyuid"])))
            .only_warns(&["[lookup-failed]", APP]);
    }
}

#[test]
fn the_registry_is_asked_a_limited_number_of_times() {
    let containers =
        Vec::from_iter((0..50).map(|index| container(&format!("c{index}"), json!({ "runAsNonRoot": true }))));
    let verdict = judge(
        &create(&deployment(json!({ "containers": containers })), &dana()),
        &looking_up(),
        &shop(allow_sccs(WEB, &["anyuid"])),
    );
    assert_eq!((verdict.accepted, lookups(&verdict)), (true, 8));
}
