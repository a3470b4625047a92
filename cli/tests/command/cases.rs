//! Inputs modelled on public bug reports (`test_data/cases`), judged offline.

use crate::support::*;

const OPERATOR: &str = "system:serviceaccount:orchard:garden-operator";

fn case(name: &str, flags: &[&str]) -> Checked {
    let old = in_repository(&format!("test_data/cases/{name}.old.yaml"));
    let stored = if std::fs::exists(&old).unwrap() { vec!["--cluster", &old] } else { Vec::new() };
    check(read(&in_repository(&format!("test_data/cases/{name}.yaml"))), &[flags, &stored].concat())
}

#[test]
fn each_case_gets_its_verdict() {
    let cases: [(&str, &[&str]); 18] = [
        ("image-needs-its-uid", &["repairable restricted-v3 error:run-as-user error:fs-group"]),
        ("root-init-chown", &["refused - error:run-as-user"]),
        ("injected-sidecar-uid", &["refused - error:run-as-user"]),
        ("helm-hook-job", &[REPAIRABLE]),
        ("operator-made-pod", &[ADMITTED, "repairable restricted-v3 error:run-as-user error:fs-group"]),
        ("anyuid-steals-pod", &["admitted anyuid warning:wont-start"]),
        ("named-image-user", &["admitted nonroot-v2 warning:wont-start"]),
        ("range-changed-on-restore", &["refused - error:run-as-user error:fs-group error:selinux"]),
        ("ephemeral-debug", &[ADMITTED]),
        ("mutation-blocks-deletion", &["admitted -"]),
        ("gitops-drift", &[REPAIRABLE]),
        ("audit-hides-repair", &[ADMITTED]),
        ("namespace-without-range", &[ADMITTED, REMOVABLE]),
        (
            "finalizers-on-wrong-kind",
            &["admitted - warning:rbac-finalizers", ADMITTED, "repairable - error:owner-finalizers"],
        ),
        ("adopt-without-delete", &[ADMITTED, "refused - error:owner-delete"]),
        (
            "owner-kind-unmappable",
            &[ADMITTED, "refused - error:owner-unknown-kind", "refused - error:owner-unknown-kind"],
        ),
        ("cross-namespace-owner", &[ADMITTED, "admitted - warning:owner-scope"]),
        ("finalizer-needs-parent-update", &["admitted - warning:rbac-finalizers", ADMITTED]),
    ];
    for (name, expected) in cases {
        assert_eq!(case(name, &["--as", OPERATOR]).summary(), expected, "{name}");
    }
}

#[test]
fn a_hook_gets_the_rbac_of_hooks_that_are_no_later() {
    let case = read(&in_repository("test_data/cases/helm-hook-job.yaml"));
    let with_weight = |weight: i32| {
        let hook = format!(
            "  name: use-nonroot-v2\n  annotations: {{helm.sh/hook: 'pre-upgrade, pre-install', helm.sh/hook-weight: '{weight}'}}\n"
        );
        check(case.replace("  name: use-nonroot-v2\n", &hook), &[]).summary()
    };
    assert_eq!(with_weight(-1), ["admitted nonroot-v2"]);
    assert_eq!(with_weight(1), [REPAIRABLE]);
}

#[test]
fn a_stated_image_user_turns_the_warning_into_a_verdict() {
    let folder = Folder::new();
    let stating = |user: &str| folder.file("settings.yaml", format!("pods: {{images: {{users: {{'*': {user}}}}}}}"));
    assert_eq!(
        case("anyuid-steals-pod", &["--settings", &stating("0")]).summary(),
        ["repairable restricted-v2 error:wont-start"]
    );
    assert_eq!(
        case("named-image-user", &["--settings", &stating("scanner")]).summary(),
        ["refused - error:wont-start"]
    );
    assert_eq!(case("named-image-user", &["--settings", &stating("1001")]).summary(), ["admitted nonroot-v2"]);
}

#[test]
fn an_owner_from_a_group_that_the_input_lacks_is_only_a_warning() {
    assert_eq!(
        check(read(&in_repository("examples/tenant/manifests.yaml")), &[]).summary(),
        ["admitted - warning:owner-unknown-kind"]
    );
}
