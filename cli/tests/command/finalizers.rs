//! `rbac-finalizers`: the guess, its near misses, `--owner` and `--baseline`.

use crate::support::*;

const WIDGETS: &str = "{apiGroups: [example.com], resources: [widgets, widgets/status], verbs: [watch, update]}";
const CHILDREN: &str = "{apiGroups: [''], resources: [configmaps], verbs: [create]}";

fn finalizers(group: &str, resource: &str, verb: &str) -> String {
    format!("{{apiGroups: ['{group}'], resources: ['{resource}'], verbs: [{verb}]}}")
}

fn cure() -> String {
    finalizers("example.com", "widgets/finalizers", "update")
}

fn operator(rules: &[&str]) -> String {
    let role = format!(
        "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {{name: op}}\nrules: [{}]\n",
        rules.join(", ")
    );
    deployment("") + &role + &binding("op").replace("ClusterRole, name: 'system:openshift:scc:op'", "Role, name: op")
}

fn findings(yaml: &str, flags: &[&str]) -> (i32, String) {
    let checked = check(yaml, flags);
    (checked.code, checked.messages("rbac-finalizers"))
}

#[test]
fn an_operator_that_creates_children_and_lacks_the_rule_gets_a_guess() {
    let (code, message) = findings(&operator(&[WIDGETS, CHILDREN]), &[]);
    assert!(
        code == 0 && message.contains("widgets/finalizers (example.com)") && message.contains("This is a guess"),
        "{message}"
    );
    let quiet = [
        operator(&[WIDGETS, CHILDREN, &cure()]),
        operator(&[WIDGETS, CHILDREN, &finalizers("*", "*/finalizers", "update")]),
        operator(&[WIDGETS, "{apiGroups: [''], resources: [events], verbs: [create]}"]),
        operator(&[CHILDREN]),
    ];
    for yaml in quiet {
        assert_eq!(findings(&yaml, &[]), (0, String::new()));
    }
}

#[test]
fn a_near_miss_is_named() {
    let crd = "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\n\
               spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets}}\n";
    let misses = [
        (finalizers("example.com", "widgets/finalizers", "patch"), "", "wrong verb"),
        (finalizers("", "widgets/finalizers", "update"), "", "wrong group"),
        (finalizers("example.com", "widget/finalizers", "update"), "", "misspells"),
        (finalizers("", "configmaps/finalizers", "update"), "", "not on the child"),
        (cure(), crd, "only a ClusterRoleBinding"),
    ];
    for (rule, more, expected) in misses {
        let (_, message) = findings(&(operator(&[WIDGETS, CHILDREN, &rule]) + more), &[]);
        assert!(
            message.starts_with("rules[2]") && message.contains(expected) && message.lines().count() == 1,
            "{message}"
        );
    }
}

#[test]
fn a_declared_owner_is_an_error_that_grant_cures() {
    let lacking = operator(&[WIDGETS, CHILDREN]);
    for (owner, resource) in [
        ("Widget.example.com", "widgets"),
        ("widgets.example.com", "widgets"),
        ("Policy.other.io", "policies"),
        ("Namespace", "namespaces"),
    ] {
        let (code, message) = findings(&lacking, &["--owner", owner]);
        assert!(
            code == 1 && message.contains(&format!("{resource}/finalizers")) && !message.contains("guess"),
            "{message}"
        );
        let grants = run(&["grant", "-", "--owner", owner], &lacking).stdout;
        assert_eq!(findings(&(lacking.clone() + &grants), &["--owner", owner, "--strict"]), (0, String::new()));
    }
    assert_refused(&["check", "-", "--owner", "example.com/v1"], "", "KIND.GROUP");
}

#[test]
fn a_rule_that_the_baseline_had_must_stay() {
    let folder = Folder::new();
    let since = |before: &str, now: &[&str]| {
        findings(&operator(now), &["--baseline", &folder.file("old.yaml", operator(&[WIDGETS, before]))])
    };
    for before in [cure(), finalizers("example.com", "*/finalizers", "update"), finalizers("example.com", "*", "'*'")] {
        let (code, message) = since(&before, &[WIDGETS]);
        assert!(code == 1 && message.contains("has lost update on widgets/finalizers"), "{message}");
        assert_eq!(since(&before, &[WIDGETS, &cure()]), (0, String::new()));
    }
    assert_eq!(since(CHILDREN, &[WIDGETS]), (0, String::new()));
}

#[test]
fn rbac_without_its_workload_is_checked_too_and_a_role_alone_is_no_pass() {
    let rbac = operator(&[WIDGETS, CHILDREN]).replace(&deployment(""), "");
    assert_eq!(findings(&rbac, &["--owner", "Widget.example.com"]).0, 1);
    let role = &rbac[..rbac.rfind("---").unwrap()];
    assert_refused(&["check", "-", "--owner", "Widget.example.com"], role, "need a workload or a binding");
}
