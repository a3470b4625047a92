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

pub fn operator(rules: &[&str]) -> String {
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

/// A ConfigMap with a blocking owner, as `kubectl get -o yaml --show-managed-fields` prints it if a manager is named.
fn child(kind: &str, owner: &str, manager: &str) -> String {
    let (api_version, owner) = owner.rsplit_once('/').unwrap();
    let fields = format!(
        r#"[{{manager: {manager}, fieldsV1: {{"f:metadata": {{"f:ownerReferences": {{'k:{{"uid":"u"}}': {{}}}}}}}}}}]"#
    );
    format!(
        "---\napiVersion: {}\nkind: {kind}\nmetadata:\n  name: c\n  namespace: shop\n  managedFields: {}\n  \
         ownerReferences: [{{apiVersion: {api_version}, kind: {owner}, name: main, uid: u, blockOwnerDeletion: true}}]\n",
        if kind == "Job" { "batch/v1" } else { "v1" },
        if manager.is_empty() { "[]" } else { &fields }
    )
}

fn with_evidence(yaml: &str, objects: &str) -> (i32, String) {
    findings(yaml, &["--owners-from", &Folder::new().file("made.yaml", objects)])
}

#[test]
fn a_stored_child_makes_the_missing_rule_an_error_that_grant_cures() {
    let (lacking, made) = (operator(&[WIDGETS, CHILDREN]), child("ConfigMap", "example.com/v1/Widget", ""));
    let (code, message) = with_evidence(&lacking, &made.repeat(3));
    assert!(
        code == 1 && message.lines().count() == 1 && message.contains("ConfigMap c has the blocking owner Widget main"),
        "{message}"
    );
    let grants = run(&["grant", "-", "--owners-from", &Folder::new().file("made.yaml", &made)], &lacking).stdout;
    assert_eq!(with_evidence(&(lacking.clone() + &grants), &made), (0, String::new()));

    let for_name =
        |name| operator(&[WIDGETS, CHILDREN, &cure().replace("verbs", &format!("resourceNames: [{name}], verbs"))]);
    assert_eq!([with_evidence(&for_name("main"), &made).0, with_evidence(&for_name("other"), &made).0], [0, 1]);
    // A reference that does not block needs no rule, and settles the guess.
    assert_eq!(with_evidence(&lacking, &made.replace("true", "false")), (0, String::new()));
}

#[test]
fn what_others_have_made_is_not_held_against_the_operator() {
    let jobs = "{apiGroups: [batch], resources: [jobs, cronjobs], verbs: [watch, create]}";
    let certificates = "{apiGroups: [cert-manager.io], resources: [certificates], verbs: [watch, create]}";
    let yaml = operator(&[WIDGETS, CHILDREN, &cure(), jobs, certificates]);
    let by_others = [
        child("Job", "batch/v1/CronJob", ""),
        child("Job", "batch/v1/CronJob", "kube-controller-manager"),
        child("ConfigMap", "cert-manager.io/v1/Certificate", ""),
        child("ConfigMap", "unseen.example.org/v1/Database", "manager"),
        child("Service", "example.com/v1/Widget", ""),
    ];
    for made in by_others {
        assert_eq!(with_evidence(&yaml, &made), (0, String::new()), "{made}");
        let checked = check(&yaml, &["--owners-from", &Folder::new().file("made.yaml", &made)]);
        assert!(checked.messages("not-judged").contains("can have made"), "{made}");
    }
    for (kind, owner, plural) in
        [("Job", "batch/v1/CronJob", "cronjobs"), ("ConfigMap", "cert-manager.io/v1/Certificate", "certificates")]
    {
        let (code, message) = with_evidence(&yaml, &child(kind, owner, "web"));
        assert!(code == 1 && message.contains(&format!("{plural}/finalizers")), "{message}");
    }
}

#[test]
fn of_two_accounts_the_one_that_reconciles_the_owner_is_named() {
    let watching = "{apiGroups: [example.com], resources: [widgets], verbs: [watch]}";
    let webhook = operator(&[watching, CHILDREN, &cure()]).replace("web", "hook").replace("name: op", "name: hook");
    let yaml = format!("{}---\n{webhook}", operator(&[WIDGETS, CHILDREN]));
    let (code, message) = with_evidence(&yaml, &child("ConfigMap", "example.com/v1/Widget", ""));
    assert!(code == 1 && message.contains(":web, which") && !message.contains("hook"), "{message}");
}

#[test]
fn a_dump_without_owners_and_a_misspelt_owner_are_refused() {
    let yaml = operator(&[WIDGETS, CHILDREN]);
    assert_refused(
        &["check", "-", "--owners-from", &Folder::new().file("made.yaml", deployment(""))],
        &yaml,
        "has an owner",
    );
    let mistakes = [
        ("Wigdet.example.com", "did you mean widgets.example.com?"),
        ("Widget.exampel.com", "did you mean widgets.example.com?"),
        ("Widget", "did you mean widgets.example.com?"),
        ("Deployment", "did you mean Deployment.apps?"),
        ("Thingamajig.apps", "no kind of that group"),
    ];
    for (owner, expected) in mistakes {
        assert_refused(&["check", "-", "--owner", owner], &yaml, expected);
    }
    assert_refused(&["check", "-", "--owner", "none", "--owner", "Namespace"], &yaml, "cannot stand beside");
}

#[test]
fn an_owner_with_an_irregular_plural_is_found_among_many_crds() {
    let crd = |number| {
        format!(
            "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: mice.g{number}.io}}\n\
             spec: {{group: g{number}.io, names: {{kind: Mouse, plural: mice}}, versions: [{{name: v1, served: true}}]}}\n"
        )
    };
    let yaml = String::from_iter((100..300).map(crd)) + &child("ConfigMap", "g299.io/v1/Mouse", "");
    assert!(check(yaml, &[]).messages("owner-finalizers").contains("mice/finalizers"));
}
