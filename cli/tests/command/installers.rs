//! What OLM makes of a ClusterServiceVersion, and `oc process` of a Template.

use serde_json::{Value, json};

use crate::support::*;

fn csv(metadata: Value, deployment: &str, rules: Value) -> String {
    let install = json!({
        "deployments": [{ "name": "web", "spec": as_json(deployment)["spec"] }],
        "clusterPermissions": [{ "serviceAccountName": "web", "rules": rules }],
    });
    let spec = json!({ "install": { "spec": install } });
    let csv = json!({ "apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion", "metadata": metadata, "spec": spec });
    format!("{csv}\n")
}

fn may_use_nonroot() -> Value {
    json!([{ "apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"], "resourceNames": ["nonroot-v2"], "verbs": ["use"] }])
}

fn binding_in(namespace: &str) -> String {
    binding("nonroot-v2").replace("{name: nonroot-v2}", &format!("{{name: it, namespace: {namespace}}}"))
}

#[test]
fn olm_replaces_the_namespace_unless_something_else_is_there() {
    let in_namespace = |name: &str, rules| csv(json!({ "name": "op", "namespace": name }), &fixed_uid(), rules);
    let stored = csv(json!({ "name": "op", "namespace": "tools", "uid": "1" }), &fixed_uid(), may_use_nonroot());
    let cases = [
        (in_namespace("placeholder", may_use_nonroot()), "shop"),
        (in_namespace("kube-system", json!([])) + &binding("nonroot-v2"), "shop"),
        (in_namespace("placeholder", json!([])) + &binding_in("placeholder"), "shop"),
        (in_namespace("tools", json!([])) + &binding_in("tools"), "tools"),
        (stored, "tools"),
    ];
    for (text, namespace) in cases {
        let checked = check(&text, &["-n", "shop"]);
        assert_eq!(
            (checked.summary(), &checked.objects[0]["namespace"]),
            (vec!["admitted nonroot-v2".into()], &json!(namespace)),
            "{text}"
        );
    }
}

#[test]
fn the_annotations_of_a_cluster_service_version_prevail_on_its_pods() {
    let pinned = fixed_uid()
        .replace("    spec:", "    metadata: {annotations: {openshift.io/required-scc: nonroot-v2}}\n    spec:");
    let with = |annotations| {
        check(csv(json!({ "name": "op", "annotations": annotations }), &pinned, may_use_nonroot()), &[]).code
    };
    assert_eq!((with(json!({ "a": "b" })), with(json!({ "openshift.io/required-scc": "restricted-v2" }))), (0, 1));
}

fn template(parameters: Value, objects: &[&str]) -> String {
    let objects = Vec::from_iter(objects.iter().map(|object| as_json(object)));
    json!({ "apiVersion": "template.openshift.io/v1", "kind": "Template", "parameters": parameters, "objects": objects }).to_string()
}

#[test]
fn a_parameter_without_a_value_is_not_judged_where_it_matters() {
    let with = |spec| check(template(json!([{ "name": "P", "required": true }]), &[&deployment(spec)]), &["--strict"]);
    for spec in [
        "securityContext: {runAsUser: '${{P}}'}",
        "securityContext: {supplementalGroups: ['${{P}}']}",
        "hostNetwork: ${{P}}",
        "volumes: ['${{P}}']",
        "initContainers: ${{P}}",
    ] {
        let checked = with(spec);
        assert!(checked.code == 1 && checked.messages("not-judged").contains("the parameter P"), "{spec}: {checked:?}");
    }
    for spec in ["hostname: ${P}", "priority: ${{P}}", "volumes: [{name: a, secret: {secretName: '${P}'}}]"] {
        assert_eq!(with(spec).summary(), [ADMITTED], "{spec}");
    }
}

#[test]
fn only_a_namespace_from_a_parameter_is_honoured() {
    for (written, default, expected) in
        [("${NS}", "tools", "tools"), ("${NS}", "", "shop"), ("kube-system", "", "shop")]
    {
        let workload = fixed_uid().replace("name: web\nspec", &format!("name: web\n  namespace: {written}\nspec"));
        let grant = binding_in("'${NS}'").replace("name: web}", "name: web, namespace: '${NS}'}");
        let checked =
            check(template(json!([{ "name": "NS", "value": default }]), &[&workload, &grant]), &["-n", "shop"]);
        assert_eq!(
            (checked.summary(), &checked.objects[0]["namespace"]),
            (vec!["admitted nonroot-v2".into()], &json!(expected))
        );
    }
}

#[test]
fn the_objects_of_a_template_are_opened_and_checked_like_any_others() {
    let list = json!({ "apiVersion": "v1", "kind": "List", "items": [as_json(&fixed_uid())] }).to_string();
    assert_eq!(check(template(json!([]), &[&list]), &[]).summary(), [REPAIRABLE]);
    assert_refused(
        &["check", "-"],
        template(json!([]), &[&fixed_uid().replace("Deployment", "Deploymnet")]),
        "did you mean Deployment",
    );
}

#[test]
fn fix_leaves_alone_what_is_inside_a_parameter() {
    let text =
        template(json!([{ "name": "P", "value": r#"{"runAsUser": 1}"# }]), &[&deployment("securityContext: ${{P}}")]);
    let run = run(&["fix", "-", "--strict"], &text);
    assert!(run.code == 1 && run.stdout == text && run.stderr.starts_with("not repaired:"), "{run:?}");
}

#[test]
fn aliases_and_parameters_share_one_limit() {
    let with = |aliases, parameters| {
        let uses = [vec!["*text"; aliases], vec!["'${P}'"; parameters]].concat().join(", ");
        let head = "apiVersion: template.openshift.io/v1\nkind: Template";
        let object = format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, uses: [{uses}]}}");
        format!("{head}\nparameters: [{{name: P, value: &text {}}}]\nobjects: [{object}]\n", "a".repeat(10_000))
    };
    assert_eq!([with(300, 0), with(0, 300)].map(|text| run(&["check", "-"], text).code), [0, 0]);
    assert_refused(&["check", "-"], with(300, 300), "parameters expand past the limit");
    assert_refused(
        &["check", &in_repository("test_data/faults/alias-memory.yaml")],
        "",
        "aliases expand past the limit",
    );
}
