//! Helm's hooks, and the one namespace of a release.

use super::objects::*;
use crate::support::*;

/// `hook` is `EVENTS [WEIGHT [DELETE-POLICY]]`, or empty for an object of the release.
fn metadata(name: &str, hook: &str) -> String {
    let keys = ["helm.sh/hook", "helm.sh/hook-weight", "helm.sh/hook-delete-policy"];
    let annotations = keys.iter().zip(hook.split_whitespace()).map(|(key, value)| format!("{key}: '{value}'"));
    format!("name: {name}, annotations: {{{}}}", Vec::from_iter(annotations).join(", "))
}

fn job(hook: &str) -> String {
    let spec = format!("spec: {{template: {{spec: {{serviceAccountName: web, {ROOT}, containers: [{{name: a}}]}}}}}}");
    object("batch/v1", "Job", &metadata("m", hook), &spec)
}

fn grant(name: &str, hook: &str) -> String {
    bind(&metadata(name, hook), "system:openshift:scc:anyuid", "kind: ServiceAccount, name: web")
}

fn passes(input: String) -> bool {
    check(input, &[ENFORCING]).code == 0
}

#[test]
fn hooks_run_by_weight_then_by_name_then_by_kind() {
    let first = |name, hook| passes(job("pre-install") + &grant(name, hook));
    assert_eq!(["a", "m", "z"].map(|name| first(name, "pre-install")), [true, true, false]);
    assert!(first("z", "pre-install -1") && !first("a", "pre-install 1") && first("a", "Pre-Install heavy"));
    // Helm creates a kind that it does not know after those that it knows.
    let own = |name| scc(&metadata(name, "pre-install").replacen("name: ", "", 1), "groups: [system:authenticated]");
    assert_eq!(["a", "m"].map(|name| passes(job("pre-install") + &own(name))), [true, false]);
}

#[test]
fn a_pod_gets_only_what_exists_at_its_event() {
    let cases = [
        ("", "pre-install", true),
        ("", "post-install", true),
        ("", "pre-install 0 before-hook-creation,hook-succeeded", false),
        ("", "pre-install 0 hook-failed", true),
        ("", "pre-upgrade", false),
        ("", "test", false),
        ("", "crd-install", false),
        ("pre-install", "", false),
        ("pre-install", "pre-install 0 hook-succeeded", true),
        ("pre-install", "post-install -1", false),
        ("post-install", "", true),
        ("post-install", "post-install 1", false),
        ("pre-upgrade", "", true),
        ("post-upgrade", "pre-upgrade", true),
        ("test", "", true),
        ("test", "test-success", true),
        ("pre-delete", "", true),
        ("post-delete", "", false),
        ("post-delete", "pre-install", true),
        ("pre-install,pre-upgrade", "pre-install 0 hook-succeeded", false),
    ];
    for (of_job, of_grant, expected) in cases {
        assert_eq!(passes(job(of_job) + &grant("a", of_grant)), expected, "job {of_job:?}, binding {of_grant:?}");
    }
    assert!(passes(job("pre-install,pre-upgrade") + &grant("a", "pre-install 0 hook-succeeded") + &grant("b", "")));
}

#[test]
fn a_stored_binding_serves_a_hook_that_runs_before_the_release_replaces_it() {
    let replacement = grant("a", "").replace("name: web", "name: other");
    let code = |hook| check_on(&grant("a", ""), &(job(hook) + &replacement), &[]).code;
    assert_eq!(["pre-install", "post-install"].map(code), [0, 1]);
}

#[test]
fn the_report_names_the_binding_that_comes_too_late() {
    let said = help(&check(job("pre-install") + &grant("z", "pre-install"), &[]));
    assert!(said.contains("RoleBinding z would allow anyuid") && said.contains("by weight and then by name"), "{said}");
    let cure = r#"annotate RoleBinding z with helm.sh/hook: "pre-install,pre-upgrade" and helm.sh/hook-weight: "-1""#;
    assert!(said.contains(cure) && passes(job("pre-install") + &grant("z", "pre-install,pre-upgrade -1")), "{said}");
    assert!(
        help(&check(job("") + &grant("z", "test"), &[]))
            .contains("remove the annotation helm.sh/hook from RoleBinding z")
    );
}

#[test]
fn the_report_names_the_scc_that_comes_too_late() {
    let said = help(&check(job("pre-install") + &scc("own", "groups: [system:authenticated]"), &[]));
    assert!(said.contains("SecurityContextConstraints own would allow own, but it does not exist when"), "{said}");
}

#[test]
fn what_grant_prints_is_in_time_for_every_event() {
    for hook in
        ["", "pre-install -5", "pre-upgrade", "post-install", "test", "post-delete", "pre-install,post-delete 3"]
    {
        assert!(passes(job(hook) + &run(&["grant", "-"], job(hook)).stdout), "{hook}");
    }
}

/// A rendered release whose workload names this namespace, and whose binding names it only for the account.
fn release(namespace: &str) -> String {
    let workload =
        deployment(ROOT).replace("  name: web\nspec", &format!("  name: web\n  namespace: {namespace}\nspec"));
    let subject = format!("kind: ServiceAccount, name: web, namespace: {namespace}");
    format!(
        "---\n# Source: web/templates/web.yaml\n{workload}{}",
        bind("name: a", "system:openshift:scc:anyuid", &subject)
    )
}

#[test]
fn a_release_lives_in_one_namespace() {
    let folder = Folder::new();
    let files = ["one", "two"].map(|name| folder.file(&format!("{name}.yaml"), release(name)));
    assert_eq!(check(release("default"), &[&files[0], &files[1]]).summary(), ["admitted anyuid"; 3]);
}

#[test]
fn helms_placeholder_stands_for_the_namespace_that_is_asked_about() {
    let checked = check(release("default"), &["-n", "shop"]);
    assert_eq!(
        (checked.summary(), checked.objects[0]["namespace"].as_str()),
        (vec!["admitted anyuid".into()], Some("shop"))
    );
    let rendered_for_shop = release("default") + &object("v1", "ConfigMap", "name: a, namespace: shop", "");
    assert_eq!(check(rendered_for_shop, &["-n", "shop"]).objects[0]["namespace"], "default");
}

#[test]
fn each_release_in_one_stream_has_its_own_namespace() {
    let of_chart = |name: &str| {
        release(name).replace("# Source: web/", &format!("# Source: {name}/")).replace(
            "---\napiVersion: rbac",
            &format!("---\n# Source: {name}/templates/binding.yaml\napiVersion: rbac"),
        )
    };
    assert_eq!(check(of_chart("one") + &of_chart("two"), &[]).summary(), ["admitted anyuid"; 2]);
}
