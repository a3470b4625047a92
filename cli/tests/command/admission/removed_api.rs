//! Versions that the cluster does not serve.

use super::objects::*;
use crate::support::*;

const REMOVED: &str = "refused - error:removed-api";

fn workload(api_version: &str, kind: &str, pod: &str) -> String {
    let workload = deployment(pod).replace("apps/v1", api_version).replace("Deployment", kind);
    if kind == "CronJob" {
        workload.replace("\nspec:\n", "\nspec:\n jobTemplate:\n  spec:\n").replace("  template:", "   template:")
    } else {
        workload
    }
}

#[test]
fn a_workload_of_another_version_is_refused_and_told_the_right_one() {
    let cases = [
        ("extensions/v1beta1", "Deployment", "apps/v1"),
        ("extensions/v1beta1", "DaemonSet", "apps/v1"),
        ("apps/v1beta2", "StatefulSet", "apps/v1"),
        ("batch/v1beta1", "CronJob", "batch/v1"),
        ("v2", "ReplicationController", "v1"),
        ("apps.openshift.io/v1beta1", "DeploymentConfig", "apps.openshift.io/v1"),
    ];
    for (api_version, kind, served) in cases {
        let checked = check(workload(api_version, kind, ""), &[]);
        assert_eq!((checked.code, checked.summary()), (1, vec![REMOVED.to_owned()]), "{kind}");
        assert!(checked.messages("removed-api").ends_with(&format!("only at {served}\n")), "{checked:?}");
    }
}

#[test]
fn no_repair_makes_it_pass() {
    let old = fixed_uid().replace("apps/v1", "extensions/v1beta1");
    assert_eq!(check(&old, &[]).objects[0]["verdict"], "refused");
    assert_eq!(run(&["fix", "--strict", "-"], &old).code, 1);
}

#[test]
fn such_an_object_grants_nothing_and_replaces_nothing() {
    let old = binding("anyuid").replace(RBAC, "rbac.authorization.k8s.io/v1beta1");
    assert_eq!(check(deployment(ROOT) + &old, &[]).summary(), [ROOT_REFUSED, REMOVED]);
    let as_admin = check_on(&bind("name: a", "admin", "kind: User, name: dana"), &old, &["--as", "dana"]);
    assert_eq!(as_admin.summary(), [REMOVED]);
    let for_another = deployment(ROOT) + &old.replace("name: web", "name: other");
    assert_eq!(check_on(&binding("anyuid"), &for_another, &[]).summary(), ["admitted anyuid", REMOVED]);
}

#[test]
fn only_the_kinds_that_decide_admission_are_judged() {
    let code =
        |(api_version, kind)| check(deployment("") + &object(api_version, kind, "name: a", "spec: {}"), &[]).code;
    let judged = [
        ("policy/v1beta1", "PodSecurityPolicy"),
        ("extensions/v1beta1", "PodSecurityPolicy"),
        ("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition"),
        ("storage.k8s.io/v1beta1", "CSIDriver"),
    ];
    assert_eq!(judged.map(code), [1; 4]);
    let others = [("extensions/v1beta1", "Ingress"), ("example.com/v1beta1", "Role"), ("v1", "Route")];
    assert_eq!(others.map(code), [0; 3]);
}

#[test]
fn openshifts_kinds_without_their_group_work_only_through_oc() {
    let old = workload("v1", "DeploymentConfig", "");
    assert_eq!(check(&old, &[]).summary(), [format!("{ADMITTED} warning:removed-api")]);
    assert_eq!(check(format!("---\n# Source: shop/templates/web.yaml\n{old}"), &[]).summary(), [REMOVED]);
    let template = object("template.openshift.io/v1", "Template", "name: t", &format!("objects: [{}]", as_json(&old)));
    assert_eq!(check(template, &[]).summary(), [ADMITTED]);
}

#[test]
fn plain_kubernetes_has_no_deployment_configs() {
    let config = workload("apps.openshift.io/v1", "DeploymentConfig", "");
    assert_eq!(check(&config, &[]).summary(), [ADMITTED]);
    assert_eq!(check(&config, &["--platform", "kubernetes"]).summary(), [REMOVED]);
}

#[test]
fn a_custom_resource_with_pods_needs_a_version_that_its_crd_serves() {
    let spec = "spec: {group: argoproj.io, names: {kind: Rollout, plural: rollouts}, \
                versions: [{name: v1alpha1, served: true}, {name: v1, served: false}]}";
    let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: rollouts.argoproj.io", spec);
    let summary = |api_version| check_on(&crd, &workload(api_version, "Rollout", ""), &[]).summary().concat();
    assert_eq!(["argoproj.io/v1alpha1", "argoproj.io/v1"].map(summary), [ADMITTED, REMOVED]);
}

#[test]
fn an_old_role_is_not_asked_for_a_rule_that_it_has() {
    let rules = "rules: [{apiGroups: [example.com], resources: [widgets, widgets/finalizers], verbs: ['*']}, \
                 {apiGroups: [''], resources: [secrets], verbs: [create]}]";
    let role = object("rbac.authorization.k8s.io/v1beta1", "ClusterRole", "name: own", rules);
    let operator = deployment("") + &role + &bind("name: own", "own", "kind: ServiceAccount, name: web");
    assert_eq!(check(operator, &["--owner", "Widget.example.com"]).summary(), [ADMITTED, REMOVED]);
}
