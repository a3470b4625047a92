//! The stories in `examples/`.

use clusterfit_host::Verdict;
use clusterfit_host::story::Story;
use serde_json::json;

use crate::support::*;

/// The verdict on one of a story's manifests, and the paths that its patch touches.
fn play(name: &str, manifest: usize, action: &str) -> (Verdict, Vec<String>) {
    let story = Story::load(name).unwrap();
    let verdict = judge(&story.requests[manifest], &story.settings(action), &story.cluster);
    let paths = verdict.patch(&story.requests[manifest]).iter().map(|operation| operation.path().to_string()).collect();
    (verdict, paths)
}

#[test]
fn fixed_uid() {
    assert_eq!(
        play("fixed-uid", 0, "deny").0.message,
        "Deployment web would get no pods in namespace shop (profile restricted-v2):\n  \
         [run-as-user] spec.template.spec.securityContext.runAsUser is 65534; allowed: 1000750000-1000759999\n\
         Any one of these fixes it, and the first is the best:\n  \
         - remove that field, and the cluster assigns a UID\n  \
         - set hostUsers: false, so that the pod keeps its IDs in a user namespace, under restricted-v3 and with no grant\n  \
         - have a cluster admin bind the SCC nonroot-v2, which allows any UID but root and any fsGroup: \
         kubectl -n shop create rolebinding web-nonroot-v2 \
         --clusterrole=system:openshift:scc:nonroot-v2 --serviceaccount=shop:web"
    );
    let (repaired, paths) = play("fixed-uid", 0, "repair");
    assert_eq!(paths, ["/metadata/annotations", "/spec/template/spec/securityContext/runAsUser"]);
    assert_eq!(
        repaired.patched_at("$.spec.template.spec.securityContext"),
        json!({ "runAsNonRoot": true, "runAsUser": FIRST_UID })
    );
    assert_eq!(
        repaired.patched_at("$.metadata.annotations['clusterfit/repaired']"),
        "removed spec.template.spec.securityContext.runAsUser=65534; \
         assigned spec.template.spec.securityContext.runAsUser=1000750000"
    );
    play("fixed-uid", 0, "warn").0.only_warns(&["[run-as-user]", "65534", "kubectl -n shop create rolebinding"]);
    let (ignored, _) = play("fixed-uid", 0, "ignore");
    ignored.is_untouched();
    assert!(ignored.exchanges.is_empty());
}

#[test]
fn stolen_pod() {
    play("stolen-pod", 0, "deny").0.only_warns(&[
        "[image-uid-replaced]",
        "UID is 1001",
        "runs it as 1000",
        "pipeline wins",
        "priority of 10",
    ]);
    let (repaired, _) = play("stolen-pod", 0, "repair");
    assert_eq!(repaired.patched_at("$.spec.template.metadata.annotations['openshift.io/required-scc']"), "anyuid");
}

#[test]
fn operator() {
    let (refused, _) = play("operator", 0, "deny");
    refused.is_rejected(&["[owner-finalizers]", "ConfigConnector main", "service account connector:operator"]);
    let rbac = rbac_in(&refused.message);
    assert_eq!(
        (&rbac[0]["kind"], &rbac[0]["rules"][0]["resources"]),
        (&json!("ClusterRole"), &json!(["configconnectors/finalizers"]))
    );
    assert_eq!(play("operator", 0, "repair").1, ["/metadata/ownerReferences/0/blockOwnerDeletion"]);
    assert_eq!(play("operator", 1, "repair").0.patched_at("$..runAsUser"), FIRST_UID);
    play("operator", 2, "repair").0.is_rejected(&["[host-access]", "No repair", "system:openshift:scc:hostnetwork-v2"]);
}

#[test]
fn wrong_profile() {
    play("wrong-profile", 0, "deny").0.is_rejected(&["[wont-start]", "runs as root", "required-scc: any-user"]);
    let (repaired, _) = play("wrong-profile", 0, "repair");
    assert_eq!(repaired.patched_at("$.spec.template.metadata.annotations['openshift.io/required-scc']"), "any-user");
}

#[test]
fn tenant() {
    let (refused, _) = play("tenant", 0, "deny");
    refused.is_rejected(&["Tenant solar", "user alice", "drop this line to cover the whole kind"]);
    assert_eq!(rbac_in(&refused.message)[0]["rules"][0]["resourceNames"], json!(["solar"]));
    let (repaired, paths) = play("tenant", 0, "repair");
    assert_eq!(paths, ["/metadata/ownerReferences/0/blockOwnerDeletion"]);
    assert_eq!(repaired.patched_at("$.metadata.ownerReferences[0].controller"), true);
    assert!(repaired.warnings.concat().contains("foreground deletion of the owner no longer waits"));
}

#[test]
fn needs_its_uid() {
    play("needs-its-uid", 0, "deny").0.is_rejected(&["[run-as-user]", "hostUsers: false"]);
    let (repaired, _) = play("needs-its-uid", 0, "repair");
    assert_eq!((repaired.patched_at("$..runAsUser"), repaired.patched_at("$..hostUsers")), (json!(1001), json!(false)));
}
