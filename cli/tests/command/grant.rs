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
    let grants =
        granted(&deployment("initContainers: [{name: a, image: a, securityContext: {privileged: true}}]"), &[]);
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
    let flags = ["--cluster", &cluster, "--as", "system:serviceaccount:connector:operator"];
    assert_eq!(check(&manifests, &flags).code, 1);
    let grants = run(&[&["grant", "-", "--strict"], &flags[..]].concat(), &manifests);
    assert!(grants.code == 0 && grants.stdout.contains("configconnectors/finalizers"), "{grants:?}");
    // The sender cannot grant itself anything, so an admin applies them first.
    let folder = Folder::new();
    let applied = folder.file("grants.yaml", &grants.stdout);
    assert_eq!(check(&manifests, &[&flags[..], &["--cluster", &applied]].concat()).code, 0);
}

#[test]
fn what_rbac_cannot_cure_is_said() {
    let pinned =
        fixed_uid().replace("    spec:", "    metadata: {annotations: {openshift.io/required-scc: none}}\n    spec:");
    let grants = run(&["grant", "-"], pinned);
    assert!(grants.stdout.is_empty() && grants.stderr.contains("RBAC cannot cure: <stdin>:7:"), "{grants:?}");
}

#[test]
fn each_grant_says_what_it_allows_and_who_can_apply_it() {
    let said = "# For Deployment web: have a cluster admin bind the SCC nonroot-v2, which allows any UID but root";
    assert!(granted(&fixed_uid(), &["-n", "shop"]).stdout.contains(said));
    let unnamed = granted(&fixed_uid().replace("      serviceAccountName: web\n", ""), &["-n", "shop"]);
    assert!(unnamed.stderr.contains("warning: A grant to the service account default"), "{unnamed:?}");
}

#[test]
fn names_that_yaml_would_take_for_something_else_stay_text() {
    for name in ["no", "on", "1e3", "0777", "null", "1_000", "2026-01-01"] {
        let yaml = fixed_uid().replace("serviceAccountName: web", &format!("serviceAccountName: '{name}'"));
        assert_eq!(as_json(&granted(&yaml, &["-n", name]).stdout)["subjects"][0]["name"], name);
    }
}

#[test]
fn on_plain_kubernetes_a_written_scc_is_for_the_settings() {
    let grants =
        run(&["grant", "-", "--strict", "-n", "shop", "--platform", "kubernetes"], deployment("hostPID: true"));
    assert!(grants.code == 0 && grants.stderr.contains("pods.profiles"), "{grants:?}");
    assert!(
        grants.stdout.contains("#   allowHostPID: true") && !grants.stdout.contains("\nkind: Security"),
        "{grants:?}"
    );
}

#[test]
fn one_line_of_the_users_own_scc_is_pointed_at() {
    let scc = "---\napiVersion: security.openshift.io/v1\nkind: SecurityContextConstraints\nmetadata: {name: own}\n\
               users: ['system:serviceaccount:shop:web']\nrunAsUser: {type: RunAsAny}\nseLinuxContext: {type: MustRunAs}\n\
               allowHostPID: false\n";
    let checked = run(&["check", "-", "-n", "shop"], deployment("hostPID: true") + scc);
    assert!(checked.stdout.contains("set allowHostPID to true in the SCC own (<stdin>:19)"), "{checked:?}");
}

#[test]
fn fix_with_grant_prints_the_whole_plan() {
    let input =
        format!("{}---\n{}", fixed_uid(), deployment("hostPID: true").replace("name: web\nspec", "name: agent\nspec"));
    let plan = run(&["fix", "--grant", "--strict", "-", "-n", "shop"], &input);
    assert_eq!((plan.code, check(&plan.stdout, &["-n", "shop"]).code), (0, 0), "{plan:?}");
    assert!(
        plan.stdout.starts_with(&repaired())
            && !plan.stdout.contains("nonroot")
            && plan.stdout.contains("allowHostPID: true")
    );

    let folder = Folder::new();
    let file = folder.file("all.yaml", &input);
    let grants = run(&["fix", "--grant", "--write", &file, "-n", "shop"], "");
    assert_eq!(
        check(read(&file) + &grants.stdout, &["-n", "shop"]).summary(),
        check(&plan.stdout, &["-n", "shop"]).summary()
    );
    assert!(read(&file).contains("hostUsers") && !grants.stdout.contains("kind: Deployment"));
}
