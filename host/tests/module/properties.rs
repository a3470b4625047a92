//! What must hold for any pod under `repair`.

use clusterfit_host::{FileCluster, Verdict};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::scc_vectors;
use crate::support::*;

fn without_nulls(object: Value) -> Value {
    merged(json!({}), object)
}

fn id() -> impl Strategy<Value = i64> {
    prop_oneof![1 => Just(0), 6 => Just(1001), 1 => Just(65534), 2 => Just(FIRST_UID), 1 => Just(FIRST_UID + 10_000)]
}

fn inheritable() -> impl Strategy<Value = Value> {
    let level = option::weighted(
        0.15,
        select(vec![json!({}), json!({ "level": "s0:c1,c2" }), json!({ "level": "s0:c24,c27" })]),
    );
    let seccomp = option::weighted(0.2, Just(json!({ "type": "RuntimeDefault" })));
    (option::weighted(0.4, id()), option::weighted(0.3, any::<bool>()), level, seccomp).prop_map(|(uid, non_root, level, seccomp)| {
        without_nulls(json!({ "runAsUser": uid, "runAsNonRoot": non_root, "seLinuxOptions": level, "seccompProfile": seccomp, "future": [1.5] }))
    })
}

pub fn pod_changes() -> impl Strategy<Value = Value> {
    let groups = (option::of(id()), option::weighted(0.3, prop::collection::vec(id(), 0..3)));
    let extras = (prop::bool::weighted(0.15), prop::bool::weighted(0.15));
    (inheritable(), groups, prop::collection::vec(inheritable(), 1..3), extras).prop_map(|(shared, (fs_group, groups), own, (host_network, has_claim))| {
        json!({
            "securityContext": merged(shared, json!({ "fsGroup": fs_group, "supplementalGroups": groups })),
            "containers": Vec::from_iter(own.into_iter().enumerate().map(|(index, own)| container(&format!("c{index}"), own))),
            "hostNetwork": host_network,
            "volumes": has_claim.then(|| json!([{ "name": "data", "persistentVolumeClaim": { "claimName": "data" } }])),
        })
    })
}

fn assert_settled(request: &Value, settings: &Value, cluster: &FileCluster, first: &Verdict) {
    let mut again = request.clone();
    again["object"] = first.patched.clone().unwrap_or_else(|| request["object"].clone());
    let second = judge(&again, settings, cluster);
    assert!(second.accepted && second.patch(&again).is_empty(), "a second pass: {request}\n{second:?}");
    // With no repair and no image in mind, this passes only if a usable profile admits the pod as it now is.
    let validated = judge(&again, &validating(settings.clone()), cluster);
    assert!(validated.accepted && validated.patched.is_none(), "the validating phase: {request}\n{validated:?}");
}

/// A template's patch is exactly what its warnings report; a Pod also gets defaults, which only add.
fn assert_only_reported_edits(request: &Value, verdict: &Verdict) {
    let reported = verdict.warnings.concat();
    for operation in verdict.patch(request).iter() {
        let pointer = operation.path().as_str();
        let dotted = pointer[1..]
            .split('/')
            .map(|step| if step.parse::<usize>().is_ok() { format!("[{step}]") } else { format!(".{step}") });
        let path = String::from_iter(dotted)[1..].to_owned();
        let field = ["supplementalGroups", "seLinuxOptions"]
            .iter()
            .find_map(|key| Some(&path[..path.find(key)? + key.len()]))
            .unwrap_or(&path);
        let is_default = request["kind"]["kind"] == "Pod" && matches!(operation, json_patch::PatchOperation::Add(_));
        assert!(
            is_default || pointer == "/metadata/annotations" || reported.contains(field),
            "{operation} is not in {reported}"
        );
    }
}

#[test]
fn a_repair_settles_passes_validation_and_changes_only_what_it_reports() {
    let grants = subsequence(vec!["anyuid", "nonroot-v2", "hostnetwork-v2", "restricted"], 0..3);
    let image_user = option::of(select(vec!["0", "1001", "nginx"]));
    let repaired = std::cell::Cell::new(0);
    for_all(600, (pod_changes(), any::<bool>(), grants, image_user), |(changes, is_pod, grants, image_user)| {
        let cluster = shop(allow_sccs(WEB, &[grants, vec!["restricted-v2"]].concat()));
        let settings = merged(pods("repair"), json!({ "pods": { "images": { "users": { "*": image_user } } } }));
        let request = create(&if is_pod { pod(changes) } else { deployment(changes) }, &dana());
        let verdict = judge(&request, &settings, &cluster);
        if verdict.accepted {
            assert_settled(&request, &settings, &cluster, &verdict);
            assert_only_reported_edits(&request, &verdict);
            repaired.set(repaired.get() + usize::from(verdict.warnings.concat().contains("was repaired")));
        }
    });
    assert!(repaired.get() > 100, "only {} cases were repaired", repaired.get());
}

#[test]
fn the_validating_phase_accepts_every_vector_as_repair_leaves_it() {
    for scc_vectors::Vector { case, request, settings, cluster } in scc_vectors::all() {
        let settings = merged(settings, pods("repair"));
        let verdict = judge(&request, &settings, &cluster);
        assert!(verdict.accepted || case["expect"]["allowed"] == false, "{}", case["id"]);
        if let Some(patched) = verdict.patched {
            let mut again = request;
            again["object"] = patched;
            let validated = judge(&again, &validating(settings), &cluster);
            assert!(validated.accepted, "{}: {}", case["id"], validated.message);
        }
    }
}
