//! Inputs modelled on public bug reports (`test_data/cases`), as admission requests.

use clusterfit_host::{FileCluster, Verdict, read_documents};
use serde_json::{Value, json};

use crate::support::*;

const OPERATOR: &str = "system:serviceaccount:orchard:garden-operator";

struct Case {
    objects: Vec<Value>,
    old: Option<Value>,
}

fn case(name: &str) -> Case {
    let old = read_documents(format!("test_data/cases/{name}.old.yaml")).ok().map(|mut documents| documents.remove(0));
    Case { objects: read_documents(format!("test_data/cases/{name}.yaml")).unwrap(), old }
}

impl Case {
    /// Sends the object that is `from_end` places before the last.
    fn send_earlier(&self, from_end: usize, sender: Value, settings: Value, subresource: &str) -> Verdict {
        let object = &self.objects[self.objects.len() - 1 - from_end];
        let request = self.old.as_ref().map_or_else(|| create(object, &sender), |old| update(old, object, &sender));
        judge(
            &merged(request, json!({ "subResource": subresource })),
            &settings,
            &FileCluster::new(&self.objects).unwrap(),
        )
    }

    fn send(&self, sender: Value, settings: Value) -> Verdict {
        self.send_earlier(0, sender, settings, "")
    }
}

fn with_image_user(action: &str, user: &str) -> Value {
    json!({ "pods": { "action": action, "images": { "users": { "*": user } } } })
}

#[test]
fn image_needs_its_uid() {
    let verdict = case("image-needs-its-uid").send(dana(), pods("deny"));
    verdict.is_rejected(&[
        "[run-as-user]",
        "[fs-group]",
        "remove those values",
        "nonroot-v2 --serviceaccount=orchard:archive",
    ]);
    assert!(!verdict.message.contains("anyuid"));
}

#[test]
fn root_init_chown() {
    case("root-init-chown").send(dana(), pods("repair")).is_rejected(&[
        "UID 0",
        "drop init container fix-owner",
        "fsGroup",
        "scc:anyuid",
    ]);
}

#[test]
fn injected_sidecar_uid() {
    let case = case("injected-sidecar-uid");
    case.send(dana(), pods("repair")).is_rejected(&["is 100;", "(container secret-agent)", "different fixed UIDs"]);
    case.send(dana(), on_openshift(pods("repair"))).only_warns(&["(container secret-agent)"]);
}

#[test]
fn helm_hook_job() {
    let mut case = case("helm-hook-job");
    case.objects.retain(|object| object["kind"] != "RoleBinding");
    assert_eq!(case.send(dana(), pods("repair")).patched_at("$..runAsUser"), 1_000_700_000);
}

#[test]
fn operator_made_pod() {
    let case = case("operator-made-pod");
    let refused = case.send(user(OPERATOR), merged(pods("deny"), owners("deny")));
    refused.is_rejected(&["nonroot-v2 --serviceaccount=orchard:north-worker"]);
    assert_eq!(
        Vec::from_iter(findings(&refused.message).into_iter().map(|(rule, _)| rule)),
        ["run-as-user", "fs-group"]
    );
    assert_eq!(case.send(user(OPERATOR), pods("repair")).patched_at("$..runAsUser"), 1_000_700_000);
}

#[test]
fn anyuid_steals_pod() {
    case("anyuid-steals-pod")
        .send(dana(), with_image_user("deny", ""))
        .is_rejected(&["anyuid wins", "required-scc: restricted-v2"]);
}

#[test]
fn named_image_user() {
    let case = case("named-image-user");
    case.send(dana(), with_image_user("repair", "scanner")).is_rejected(&[
        "[wont-start]",
        "scanner is a name",
        "remove openshift.io/required-scc",
    ]);
    case.send(dana(), pods("repair")).is_untouched();
}

#[test]
fn range_changed_on_restore() {
    case("range-changed-on-restore").send(dana(), pods("repair")).is_rejected(&[
        "[run-as-user]",
        "[fs-group]",
        "[selinux]",
        "another namespace's block",
    ]);
}

#[test]
fn ephemeral_debug() {
    let case = case("ephemeral-debug");
    let verdict = case.send_earlier(0, dana(), pods("deny"), "ephemeralcontainers");
    assert_eq!(verdict.patched_at("$.spec.ephemeralContainers[0].securityContext.runAsUser"), 1_000_700_000);
    assert_eq!(verdict.patched_at("$.spec.containers"), case.objects[1]["spec"]["containers"]);
}

#[test]
fn mutation_blocks_deletion() {
    case("mutation-blocks-deletion").send(dana(), pods("repair")).is_untouched();
}

#[test]
fn gitops_drift() {
    let case = case("gitops-drift");
    let first = case.send(dana(), pods("repair"));
    assert!(
        first.warnings.concat().contains("jsonPointers /spec/template/spec/securityContext/runAsUser"),
        "{first:?}"
    );
    let again = Case { old: first.patched.clone(), ..case }.send(dana(), pods("repair"));
    assert_eq!(again.patched, first.patched);
}

#[test]
fn audit_hides_repair() {
    let profiles =
        json!({ "pods": { "profiles": [{ "name": "non-root", "runAsUser": { "rule": "MustRunAsNonRoot" } }] } });
    case("audit-hides-repair")
        .send(auditor(), merged(with_image_user("repair", ""), profiles))
        .is_rejected(&["[wont-start]"]);
}

#[test]
fn namespace_without_range() {
    for from_end in [0, 1] {
        case("namespace-without-range")
            .send_earlier(from_end, dana(), on_openshift(pods("deny")), "")
            .only_warns(&["[namespace-range]"]);
    }
}

#[test]
fn finalizers_on_wrong_kind() {
    let case = case("finalizers-on-wrong-kind");
    case.send(user(OPERATOR), owners("deny")).is_rejected(&[
        "Estate north",
        "estates/finalizers",
        "kind: ClusterRole\n",
    ]);
    assert_eq!(case.send(user(OPERATOR), owners("repair")).patched_at("$..blockOwnerDeletion"), false);
}

#[test]
fn adopt_without_delete() {
    let case = case("adopt-without-delete");
    case.send(user(OPERATOR), owners("repair")).is_rejected(&["[owner-delete]", "delete on serviceaccounts"]);
    Case { old: None, ..case }.send(user(OPERATOR), owners("deny")).is_untouched();
}

#[test]
fn owner_kind_unmappable() {
    for (from_end, meant) in [(1, "Planter in garden.example.com/v1"), (0, "PersistentVolumeClaim in v1")] {
        case("owner-kind-unmappable")
            .send_earlier(from_end, user(OPERATOR), owners("repair"), "")
            .is_rejected(&["[owner-unknown-kind]", meant]);
    }
}

/// Admission cannot see either fault: one needs the owner's namespace, and RBAC refuses the other first.
#[test]
fn cross_namespace_owner_and_finalizer_needs_parent_update() {
    for name in ["cross-namespace-owner", "finalizer-needs-parent-update"] {
        case(name).send(user(OPERATOR), owners("deny")).is_untouched();
    }
}
