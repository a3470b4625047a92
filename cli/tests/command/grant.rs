//! `grant` prints RBAC with which `check` passes.

use crate::support::*;

/// The output, once it has been shown to make the input pass.
#[track_caller]
fn granted(yaml: &str, flags: &[&str]) -> Run {
    assert_eq!(check(yaml, flags).code, 1);
    let grants = run(&[&["grant", "-"], flags].concat(), yaml);
    let after = check(format!("{yaml}{}", grants.stdout), flags);
    assert_eq!((grants.code, after.code), (0, 0), "{grants:?}\n{after:?}");
    grants
}

#[test]
fn the_most_restrictive_profile_is_granted_once() {
    let grants = granted(&format!("{}---\n{}", fixed_uid(), fixed_uid()), &["-n", "shop"]);
    assert_eq!((grants.stdout.matches("system:openshift:scc:nonroot-v2").count(), grants.stderr.as_str()), (1, ""));
    assert!(granted(&deployment("securityContext: {runAsUser: 0}"), &[]).stdout.contains("scc:anyuid"));
}

#[test]
fn privileged_and_stand_in_names_come_with_a_warning() {
    let grants = granted(&deployment("hostPID: true\nsecurityContext: {runAsUser: 0}"), &[]);
    assert!(
        grants.stderr.contains("warning: privileged gives") && grants.stderr.contains("name it with --namespace"),
        "{grants:?}"
    );
    assert!(grants.stdout.starts_with("---\n# warning: privileged gives"));
}

#[test]
fn a_custom_scc_gets_a_role_of_its_own() {
    let scc = "---\napiVersion: security.openshift.io/v1\nkind: SecurityContextConstraints\nmetadata: {name: nobody}\n\
               runAsUser: {type: MustRunAs, uid: 65534}\nseLinuxContext: {type: MustRunAs}\nvolumes: [secret]\n";
    assert!(granted(&(fixed_uid() + scc), &[]).stdout.contains("resourceNames: [nobody]"));
}

#[test]
fn a_hook_gets_an_earlier_hook() {
    let hook = read(&in_repository("test_data/cases/helm-hook-job.yaml"));
    assert!(granted(&hook, &[]).stdout.contains("helm.sh/hook-weight: \"-1\""));
}

#[test]
fn owner_permissions_go_to_the_sender() {
    let (manifests, cluster) =
        (read(&in_repository("examples/operator/manifests.yaml")), in_repository("examples/operator/cluster.yaml"));
    let grants = granted(&manifests, &["--cluster", &cluster, "--as", "system:serviceaccount:connector:operator"]);
    assert!(grants.stdout.contains("configconnectors/finalizers"));
}

#[test]
fn what_rbac_cannot_cure_is_said() {
    let pinned =
        fixed_uid().replace("    spec:", "    metadata: {annotations: {openshift.io/required-scc: none}}\n    spec:");
    let grants = run(&["grant", "-"], pinned);
    assert!(grants.stdout.is_empty() && grants.stderr.contains("RBAC cannot cure: <stdin>:7:"), "{grants:?}");
}
