//! What `check` assumes of the cluster, and the flags that change it.

use crate::support::*;

const SHOP: &str = "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  annotations:\n    \
                    openshift.io/sa.scc.uid-range: 65000/1000\n    openshift.io/sa.scc.mcs: s0:c1,c0\n";

fn in_namespace(name: &str) -> String {
    fixed_uid().replace("  name: web\nspec", &format!("  name: web\n  namespace: {name}\nspec"))
}

#[test]
fn with_no_namespace_object_every_fixed_id_is_outside_the_range() {
    assert_eq!(check(fixed_uid().replace("65534", "1000700000"), &[]).summary(), [REMOVABLE]);
    let portable = check(deployment(""), &[]);
    assert_eq!((portable.code, portable.summary()), (0, vec![ADMITTED.to_owned()]));
}

#[test]
fn namespaces_rbac_and_sccs_count_from_the_input_and_from_the_cluster() {
    let scc = "---\napiVersion: security.openshift.io/v1\nkind: SecurityContextConstraints\nmetadata: {name: own}\n\
               runAsUser: {type: RunAsAny}\nseLinuxContext: {type: RunAsAny}\ngroups: [system:authenticated]\n";
    let folder = Folder::new();
    for (objects, expected) in
        [(SHOP, ADMITTED), (&binding("nonroot-v2"), "admitted nonroot-v2"), (scc, "admitted own")]
    {
        assert_eq!(check(fixed_uid() + objects, &["-n", "shop"]).summary(), [expected]);
        assert_eq!(
            check(fixed_uid(), &["-n", "shop", "--cluster", &folder.file("cluster.yaml", objects)]).summary(),
            [expected]
        );
    }
    let bare_namespace = "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n";
    assert_eq!(
        check(in_namespace("shop") + bare_namespace, &["--cluster", &folder.file("cluster.yaml", SHOP)]).summary(),
        [ADMITTED]
    );
}

#[test]
fn objects_without_a_namespace_land_where_their_bindings_expect_them() {
    let account = "---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n";
    let checked = check(
        fixed_uid() + account + &binding("nonroot-v2").replace("name: web", "name: web, namespace: default"),
        &[],
    );
    assert_eq!(
        (checked.summary(), checked.objects[0]["namespace"].as_str()),
        (vec!["admitted nonroot-v2".to_owned()], Some("default"))
    );
}

#[test]
fn openshifts_own_namespaces_are_skipped_but_helms_placeholder_is_not() {
    for name in ["default", "kube-system"] {
        let checked = check(in_namespace(name), &["--strict"]);
        assert_eq!((checked.code, checked.summary()), (0, vec!["admitted - note:scc-skipped".to_owned()]));
        assert!(checked.messages("scc-skipped").contains("in an ordinary namespace these pods would be refused"));
    }
    let rendered = format!("---\n# Source: web/templates/web.yaml\n{}", in_namespace("default"));
    assert_eq!(check(&rendered, &[]).summary(), [REPAIRABLE]);
    assert_eq!(check(&rendered, &["--namespace", "default"]).code, 0);
}

#[test]
fn the_sender_counts_for_a_bare_pod_only() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, securityContext: {runAsUser: 0}}]}\n";
    let as_admin = ["--as", "erin", "--as-group", "system:cluster-admins"];
    assert_eq!(check(pod, &[]).summary(), ["refused - error:run-as-user"]);
    assert_eq!(check(pod, &as_admin).summary(), ["admitted anyuid"]);
    assert_eq!(
        check(pod.to_owned() + &binding("anyuid").replace("name: web", "name: default"), &[]).summary(),
        ["admitted anyuid"]
    );
    assert_eq!(check(fixed_uid(), &as_admin).summary(), [REPAIRABLE]);
}

#[test]
fn settings_count_but_for_their_platform_phase_and_actions() {
    let folder = Folder::new();
    let under = |settings: &str| check(fixed_uid(), &["--settings", &folder.file("settings.yaml", settings)]).summary();
    assert_eq!(under("platform: openshift\nphase: validating\npods: {action: ignore}\n"), [REPAIRABLE]);
    assert_eq!(under(""), [REPAIRABLE]);
    assert_eq!(under("pods: {defaultRange: 65000/1000}"), [ADMITTED]);
    assert_eq!(
        under("kind: ClusterAdmissionPolicy\nspec: {settings: {pods: {profiles: [{name: ids}]}}}"),
        ["admitted ids"]
    );
    let broken = folder.file("settings.yaml", "pods:\n  profile: []\n");
    assert_refused(
        &["check", "-", "--settings", &broken],
        fixed_uid(),
        "settings.yaml:2: invalid settings: pods.profile is not a known key",
    );
}

#[test]
fn warnings_fail_only_under_strict() {
    let injected = deployment("")
        .replace("    spec:", "    metadata: {annotations: {vault.hashicorp.com/agent-inject: 'true'}}\n    spec:");
    let checked = check(&injected, &[]);
    assert_eq!((checked.code, checked.summary()), (0, vec![format!("{ADMITTED} warning:sidecar-injection")]));
    assert_eq!(check(&injected, &["--strict"]).code, 1);
}

#[test]
fn explain_has_a_page_for_each_rule_that_it_lists() {
    let index = run(&["explain"], "").stdout;
    assert!(index.lines().count() >= 25);
    for rule in index.lines().map(|line| line.split(' ').next().unwrap()) {
        assert!(
            read(&in_repository("docs/reference/rules.md")).contains(&run(&["explain", rule], "").stdout),
            "{rule}"
        );
    }
    assert_refused(&["explain", "run-as-usr"], "", "run-as-user");
    assert_eq!(run(&["--version"], "").stdout, format!("clusterfit {}\n", env!("CARGO_PKG_VERSION")));
    assert!(run(&["completions", "bash"], "").stdout.contains("--as-group"));
}

#[test]
fn a_workload_that_exists_already_is_judged_all_the_same() {
    let folder = Folder::new();
    assert_eq!(check(fixed_uid(), &["--cluster", &folder.file("cluster.yaml", fixed_uid())]).summary(), [REPAIRABLE]);
}

#[test]
fn a_crd_is_judged_for_its_owners_and_not_for_its_schema() {
    let crd = |metadata: &str| {
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: as.example.com{metadata}}}\n\
             spec: {{versions: [{{name: v1, schema: {{properties: {{ownerReferences: {{type: array}}}}}}}}]}}\n"
        )
    };
    assert_eq!(check(crd(""), &[]).summary(), [""; 0]);
    let owner = ", ownerReferences: [{apiVersion: v1, kind: Namespace, name: a, uid: a, blockOwnerDeletion: true}]";
    assert_eq!(check(crd(owner), &[]).summary(), ["repairable - error:owner-finalizers"]);
}

#[test]
fn an_init_container_that_only_sets_owners_is_offered_up_if_that_is_enough() {
    let is_offered = |script: &str, context: &str, rest: &str| {
        let init = format!(
            "initContainers: [{{name: own, image: a, command: [sh, -c, {script}], securityContext: {context}}}]"
        );
        let checked = check(deployment(&format!("{init}\n{rest}")), &[]);
        assert_eq!(checked.code, 1);
        checked.findings().any(|finding| finding["cures"].to_string().contains("drop init container own"))
    };
    let mighty = "{runAsUser: 0, privileged: true, capabilities: {add: [CHOWN]}}";
    assert!(is_offered("chown 7 /data", mighty, ""));
    assert!(is_offered("chown 7 /data", mighty, "securityContext: {runAsUser: 7}"));
    assert!(is_offered("chown 7 /data", "{capabilities: {add: [CHOWN]}}", ""));
    assert!(!is_offered("cp /seed /data; chown 7 /data", mighty, ""));
    assert!(!is_offered("chown 7 /data", mighty, "securityContext: {runAsUser: 0}"));
    assert!(!is_offered("chown 7 /data", mighty, "hostPID: true"));
}
