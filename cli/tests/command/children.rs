//! The workloads that an operator has made are judged whole.

use crate::support::*;

pub const OWNED: &str =
    "ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: main, uid: u, blockOwnerDeletion: true}]";
const WIDGETS: &str =
    "{apiGroups: [example.com], resources: [widgets, widgets/status, widgets/finalizers], verbs: [watch, update]}";
const WORKLOADS: &str = "{apiGroups: ['', apps, rbac.authorization.k8s.io], \
                         resources: [pods, deployments, replicasets, statefulsets, rolebindings], verbs: [create]}";
const UID_999: &str = "securityContext: {runAsUser: 999},";
const REFUSED: &str = "refused - error:run-as-user";

/// The account `shop:web`, which reconciles Widgets in every namespace.
pub fn operator(rules: &[&str]) -> String {
    let head = "---\napiVersion: rbac.authorization.k8s.io/v1\nmetadata: {name: op}\nkind: ClusterRole";
    format!(
        "{}{head}\nrules: [{WIDGETS}, {}]\n{head}Binding\nroleRef: {{kind: ClusterRole, name: op}}\n\
         subjects: [{{kind: ServiceAccount, name: web, namespace: shop}}]\n",
        deployment("").replace("  name: web\n", "  name: web\n  namespace: shop\n"),
        rules.join(", ")
    )
}

pub fn with_made(yaml: &str, made: &str, flags: &[&str]) -> Checked {
    check(yaml, &[&["--owners-from", &Folder::new().file("made.yaml", made)], flags].concat())
}

fn workload(kind: &str, metadata: &str, pod: &str) -> String {
    let pod = format!("{{{pod} serviceAccountName: db, containers: [{{name: db, image: db}}]}}");
    let (version, spec) =
        if kind == "Pod" { ("v1", pod) } else { ("apps/v1", format!("{{template: {{spec: {pod}}}}}")) };
    format!(
        "---\n{{apiVersion: {version}, kind: {kind}, metadata: {{name: db, namespace: test, uid: {kind}, {metadata}}}, spec: {spec}}}\n"
    )
}

fn owned_by(api_version: &str, kind: &str) -> String {
    format!("ownerReferences: [{{apiVersion: {api_version}, kind: {kind}, name: db, uid: {kind}, controller: true}}]")
}

/// The summaries of all but the operator's own Deployment.
fn children(made: &str) -> Vec<String> {
    with_made(&operator(&[WORKLOADS]), made, &[]).summary().split_off(1)
}

#[test]
fn a_cause_is_told_once_with_the_resource_at_the_top() {
    let inner = workload("Widget", &owned_by("example.com/v1", "Fleet"), "").replace("apps/v1", "example.com/v1");
    let made = workload("Deployment", &owned_by("example.com/v1", "Widget"), UID_999)
        + &workload("ReplicaSet", &owned_by("apps/v1", "Deployment"), UID_999)
        + &workload("Pod", &owned_by("apps/v1", "ReplicaSet"), UID_999)
        + &inner;
    let checked = with_made(&operator(&[WORKLOADS]), &made, &[]);
    assert_eq!((checked.code, checked.summary()), (1, vec![ADMITTED.into(), REFUSED.into()]));
    assert_eq!(checked.objects[1]["madeBy"]["resource"], serde_json::json!({ "kind": "Fleet", "name": "db" }));
    let cure = checked.objects[1]["findings"][0]["cures"][0]["text"].as_str().unwrap();
    assert!(cure.starts_with("in the operator or its resource, remove"), "{cure}");
}

#[test]
fn a_child_that_is_saved_without_its_spec_only_shows_its_owner() {
    let made = format!("{{apiVersion: v1, kind: Pod, metadata: {{name: db, {OWNED}}}}}");
    assert_eq!(with_made(&operator(&[WORKLOADS]), &made, &[]).summary(), [ADMITTED]);
}

#[test]
fn the_work_of_others_is_not_judged() {
    let by = |manager| format!("managedFields: [{{manager: {manager}, fieldsV1: {{'f:spec': {{}}}}}}]");
    let ours = workload("Deployment", OWNED, "");
    let others = [owned_by("other.io/v1", "Thing"), String::new(), by("kubectl-create"), by("manager")]
        .map(|metadata| workload("StatefulSet", &metadata, UID_999));
    let made = ours.clone() + &others.concat();
    assert_eq!(children(&made), [ADMITTED]);
    let with_wildcards = operator(&["{apiGroups: ['*'], resources: ['*'], verbs: ['*']}"]);
    assert_eq!(with_made(&with_wildcards, &made, &[]).objects.len(), 2);
    // With no owner, only the operator's own program ties it.
    assert_eq!(children(&(ours + &workload("StatefulSet", &by("web"), UID_999))), [ADMITTED, REFUSED]);
}

#[test]
fn a_workload_with_no_owner_is_tied_by_the_program_of_the_other_children() {
    let made = |manager: &str, namespace: &str| {
        let by = format!(
            "managedFields: [{{manager: {manager}, fieldsV1: {{'f:metadata': {{'f:ownerReferences': {{'k:{{\"uid\":\"u\"}}': {{}}}}}}}}}}]"
        );
        let unowned = workload("StatefulSet", &by, UID_999).replace("test", namespace);
        children(&(workload("Deployment", &format!("{OWNED}, {by}"), "") + &unowned))
    };
    assert_eq!([made("widgets", "other"), made("manager", "test")], [[ADMITTED, REFUSED]; 2]);
    assert_eq!(made("manager", "other"), [ADMITTED]);
}

#[test]
fn what_openshift_has_filled_in_is_not_held_against_the_operator() {
    let ids = "securityContext: {runAsUser: 1000750000, fsGroup: 1000750000, seLinuxOptions: {level: 's0:c27,c24'}},";
    let pod = |ids| workload("Pod", &format!("{OWNED}, annotations: {{openshift.io/scc: anyuid}}"), ids);
    assert_eq!([children(&pod(ids)), children(&pod(UID_999))], [[ADMITTED], [REFUSED]]);

    let adapted = workload("Deployment", OWNED, "securityContext: {runAsUser: 1000750000},");
    let namespace = |range| {
        format!(
            "---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: test, annotations: {{openshift.io/sa.scc.uid-range: {range}/10000}}}}}}\n"
        )
    };
    assert_eq!(children(&(namespace(1_000_750_000) + &adapted)), [ADMITTED]);
    assert_eq!([children(&(namespace(1_000_760_000) + &adapted)), children(&adapted)], [[REFUSED], [REFUSED]]);
}

#[test]
fn the_operators_own_grants_count_and_a_testers_do_not() {
    let bound = |metadata: &str| {
        let binding = binding("nonroot-v2").replace("name: web", "name: db, namespace: test");
        binding.replace("{name: nonroot-v2}", &format!("{{namespace: test, {metadata}}}"))
            + &workload("Deployment", OWNED, UID_999)
    };
    for namespace in ["test", "default"] {
        let children = |metadata: &str| children(&bound(metadata).replace("test", namespace));
        assert_eq!(children(&format!("name: db, {OWNED}")), ["admitted nonroot-v2"]);
        assert_eq!(children("name: db, managedFields: [{manager: oc, fieldsV1: {}}]"), [REFUSED]);
        assert_eq!(children("name: db"), [REFUSED]);
        assert_eq!(children("name: db, managedFields: [{manager: web, fieldsV1: {}}]"), ["admitted nonroot-v2"]);
        assert_eq!(children("name: 'system:openshift:scc:nonroot-v2'"), [REFUSED]);
    }
}

#[test]
fn a_bare_pod_is_sent_by_the_operator_and_pod_security_applies() {
    let may_use = "{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], \
                   resourceNames: [nonroot-v2], verbs: [use]}";
    let made = workload("Pod", OWNED, UID_999) + &workload("Deployment", OWNED, UID_999);
    assert_eq!(
        with_made(&operator(&[WORKLOADS, may_use]), &made, &[]).summary()[1..],
        ["admitted nonroot-v2", REFUSED]
    );

    let on_host = workload("Deployment", OWNED, "hostPID: true,");
    let plain = with_made(&operator(&[WORKLOADS]), &on_host, &["--platform", "plain", "--pod-security", "baseline"]);
    assert_eq!(plain.summary()[1..], ["refused - error:pod-security"]);
}

#[test]
fn fix_leaves_the_saved_objects_alone_and_grant_cures_them() {
    let claims = format!("spec: {{volumeClaimTemplates: [{{metadata: {{name: data, {OWNED}}}}}], template");
    let made = workload("StatefulSet", OWNED, UID_999).replace("spec: {template", &claims);
    let (folder, yaml) = (Folder::new(), operator(&[WORKLOADS]));
    let (saved, input) = (folder.file("made.yaml", &made), folder.file("operator.yaml", &yaml));
    let fixed = run(&["fix", "--owners-from", &saved, &input], "");
    assert!(fixed.stdout == yaml && fixed.stderr.contains("StatefulSet db, made for Widget main"), "{fixed:?}");
    run(&["fix", "--write", "--owners-from", &saved, &input], "");
    assert_eq!((read(&saved), read(&input)), (made.clone(), yaml.clone()));

    // Its volumes hold data, so the first cure keeps the UID.
    let checked = with_made(&yaml, &made, &[]);
    assert_eq!(checked.findings().find(|it| it["rule"] == "run-as-user").unwrap()["cures"][0]["needsAdmin"], true);
    assert!(checked.messages("owner-finalizers").contains("statefulset-controller"), "{checked:?}");
    let grants = run(&["grant", "--owners-from", &saved, &input], "").stdout;
    let for_another = made.replace("name: main", "name: second");
    assert_eq!(with_made(&(yaml + &grants), &for_another, &[]).summary()[1..], ["admitted nonroot-v2"]);
}
