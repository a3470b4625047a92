//! Kinds that are not known: pods found by their shape, what is not judged, and what makes no pods.

use super::support::*;
use crate::support::*;

fn widget(spec: &str) -> String {
    resource("example.com", "Widget", spec)
}

#[test]
fn a_pod_found_by_its_shape_gets_a_warning_and_no_repair() {
    for (spec, expected) in [
        (
            "{workers: [{template: {spec: {containers: [{image: a, securityContext: {runAsUser: 7}}]}}}]}",
            "run-as-user spec.workers[0].template.spec.containers[0].securityContext.runAsUser",
        ),
        ("{securityContext: {fsGroup: 7}}", "fs-group spec.securityContext.fsGroup"),
        ("{securityContext: {fsGroup: 7, readOnlyRootFilesystem: true}}", "fs-group spec.securityContext.fsGroup"),
        ("{db: {podSecurityContext: {runAsUser: 7}}}", "run-as-user spec.db.podSecurityContext.runAsUser"),
        ("{containerSecurityContext: {privileged: true}}", "privileges spec.containerSecurityContext.privileged"),
        ("{initSecurityContext: {runAsUser: 0}}", "run-as-user spec.initSecurityContext.runAsUser"),
        ("{steps: [{securityContext: {runAsUser: 0}}]}", "run-as-user spec.steps[0].securityContext.runAsUser"),
        ("{agent: {hostPID: true}}", "host-access spec.agent.hostPID"),
        ("{runAsUser: 7}", "run-as-user spec.runAsUser"),
    ] {
        let yaml = widget(spec);
        let checked = check(&yaml, &[]);
        assert_eq!((checked.code, findings(&checked)), (0, vec![format!("warning:{expected}")]), "{spec}");
        assert_eq!((check(&yaml, &["--strict"]).code, &checked.objects[0]["verdict"]), (1, &"likely-refused".into()));
        assert_eq!(run(&["fix", "-"], &yaml).stdout, yaml);
        assert!(run(&["check", "-"], &yaml).stdout.contains("0 admitted, 0 repairable, 0 refused, 1 likely refused;"));
    }
}

#[test]
fn a_shape_is_judged_with_the_account_that_is_named_near_it_and_no_other_gets_a_grant() {
    let named = widget("{serviceAccountName: web, db: {securityContext: {runAsUser: 7}}}");
    assert_eq!(
        check(named.clone() + &binding("nonroot-v2"), &["-n", "shop", "--strict"]).summary(),
        ["not-judged nonroot-v2 warning:not-judged"]
    );
    assert!(run(&["grant", "--strict", "-"], &named).stdout.contains("nonroot-v2"));
    assert_eq!(run(&["grant", "--strict", "-"], widget("{securityContext: {runAsUser: 7}}")).stdout, "");
}

#[test]
fn a_stated_template_makes_the_warning_an_error() {
    let folder = Folder::new();
    let settings =
        folder.file("settings.yaml", "pods: {templates: [{apiGroup: example.com, kind: Widget, path: spec.pod}]}");
    let yaml = widget("{pod: {spec: {securityContext: {runAsUser: 7}, containers: [{name: a}]}}}");
    assert_eq!(check(yaml, &["--settings", &settings]).summary(), [REMOVABLE]);
}

#[test]
fn whatever_may_make_pods_unseen_is_said_and_counted() {
    let crd = "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\n\
               spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, \
               schema: {openAPIV3Schema: {properties: {securityContext: {properties: {runAsUser: {type: integer}}}}}}}]}\n";
    for yaml in [
        resource("rabbitmq.com", "RabbitmqCluster", "{}"),
        widget("{server: {image: a}}"),
        widget("{resources: {limits: {memory: 1Gi}}}"),
        widget("{securityContext: {runAsUser: nobody}}"),
        widget("{}") + crd,
        widget("{podTemplate: {spec: {containers: [{name: a, image: a}]}}}"),
    ] {
        let checked = check(&yaml, &["--strict"]);
        assert_eq!((checked.code, &checked.objects[0]["verdict"]), (1, &"not-judged".into()), "{yaml}");
        assert_eq!(checked.objects[0]["judged"], false);
        let text = run(&["check", "-"], &yaml);
        let summary = "0 objects judged: 0 admitted, 0 repairable, 0 refused; 0 errors, 1 warning; 1 not judged\n";
        assert!(text.code == 0 && text.stdout.ends_with(summary), "{text:?}");
    }
}

#[test]
fn what_is_known_to_bring_pods_is_no_pass_until_it_is_accepted() {
    let folder = Folder::new();
    let config = folder.file("c.yaml", "version: 1\nexceptions: [{rule: not-judged, object: app, reason: Elsewhere.}]");
    for yaml in [
        resource("helm.toolkit.fluxcd.io", "HelmRelease", "{values: {securityContext: {runAsUser: 0}}}"),
        resource("kustomize.toolkit.fluxcd.io", "Kustomization", "{path: ./apps}"),
        resource("argoproj.io", "Application", "{source: {path: apps}}"),
        resource("operators.coreos.com", "Subscription", "{name: a}"),
    ] {
        let checked = check(&yaml, &[]);
        assert_eq!((checked.code, checked.summary()), (2, vec!["not-judged - error:not-judged".to_owned()]), "{yaml}");
        let accepted = check(&yaml, &["--strict", "--config", &config]);
        assert_eq!((accepted.code, accepted.summary()), (0, vec!["not-judged -".to_owned()]), "{yaml}");
        let file = folder.file("release.yaml", &yaml);
        assert_eq!([run(&["fix", &file], "").code, run(&["grant", &file], "").code], [2, 2]);
        // Helm's post-renderer must let a chart with such an object be installed.
        let passed = run(&["fix", "-"], &yaml);
        assert_eq!((passed.code, passed.stdout, run(&["fix", "--strict", "-"], &yaml).code), (0, yaml, 2));
    }
}

#[test]
fn what_makes_no_pods_stays_silent() {
    let pod = "{containers: [{name: a, image: a, securityContext: {privileged: true}}]}";
    for yaml in [
        resource(
            "monitoring.coreos.com",
            "ServiceMonitor",
            "{endpoints: [{port: web}], selector: {matchLabels: {image: a}}}",
        ),
        resource("cert-manager.io", "Certificate", "{secretName: a}"),
        resource("route.openshift.io", "Route", "{to: {name: a}}"),
        resource("kafka.strimzi.io", "KafkaTopic", "{replicas: 3}"),
        resource("kyverno.io", "ClusterPolicy", &format!("{{rules: [{{validate: {{pattern: {{spec: {pod}}}}}}}]}}")),
        resource("constraints.gatekeeper.sh", "K8sPSPAllowedUsers", "{parameters: {runAsUser: 1}}"),
        format!("apiVersion: v1\nkind: PodTemplate\nmetadata: {{name: a}}\ntemplate: {{spec: {pod}}}\n"),
        widget("{colour: red}") + &format!("status: {pod}\n"),
    ] {
        assert_eq!(check(&yaml, &["--strict"]), Checked { code: 0, objects: Vec::new() }, "{yaml}");
    }
}

#[test]
fn pods_past_the_limit_are_not_judged_and_fail_nothing() {
    let workers = vec!["{securityContext: {runAsNonRoot: true}}"; 129].join(", ");
    assert_eq!(findings(&check(widget(&format!("{{workers: [{workers}]}}")), &[])), ["warning:not-judged "]);
}

#[test]
fn a_misspelt_kind_that_brings_pods_is_no_pass() {
    for (group, kind, meant) in [
        ("argoproj.io", "application", "Application in argoproj.io"),
        ("argproj.io", "Application", "Application in argoproj.io"),
        ("helm.toolkit.fluxcd.io", "HelmRelaese", "HelmRelease in"),
        ("monitoring.coreos.com", "AlertManager", "Alertmanager in"),
        ("tekton.dev", "Tasks", "Task in"),
    ] {
        let checked = check(resource(group, kind, "{}"), &[]);
        assert!(checked.code == 2 && checked.messages("not-judged").contains(meant), "{kind}: {checked:?}");
    }
    let definition = "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: it}\n\
        spec: {group: tekton.dev, scope: Namespaced, names: {kind: Tasks, plural: tasks}}\n";
    for text in
        [resource("tekton.dev", "Tasks", "{}") + definition, resource("kafka.strimzi.io", "KafkaMirrorMaker", "{}")]
    {
        assert_eq!(check(&text, &[]).code, 0, "{text}");
    }
}
