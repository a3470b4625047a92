//! Parts of the input that define the same object are judged apart.

use crate::support::*;

fn root_pod() -> String {
    deployment("securityContext: {runAsUser: 0}")
}

/// The files with a refused object, which must not depend on the order of the paths.
fn refused(files: &[(&str, &str)]) -> Vec<String> {
    let folder = Folder::new();
    let mut paths = Vec::from_iter(files.iter().map(|(name, text)| folder.file(name, text)));
    let of = |paths: &[String]| {
        let arguments = ["check", "-n", "shop", "--format", "json"].into_iter().chain(paths.iter().map(String::as_str));
        let report = as_json(&run(&Vec::from_iter(arguments), "").stdout);
        let objects = report["objects"].as_array().unwrap().iter().filter(|object| object["verdict"] == "refused");
        let mut names =
            Vec::from_iter(objects.map(|it| it["file"].as_str().unwrap()[folder.path().len() + 1..].to_owned()));
        names.sort();
        names
    };
    let forwards = of(&paths);
    paths.reverse();
    assert_eq!([of(&paths), of(&[folder.path().to_owned()])], [forwards.clone(), forwards.clone()]);
    forwards
}

#[test]
fn a_grant_of_one_alternative_admits_nothing_in_another() {
    let (pod, grant) = (&root_pod(), &binding("anyuid"));
    assert_eq!(refused(&[("dev/web.yaml", pod), ("dev/scc.yaml", grant), ("prod/web.yaml", pod)]), ["prod/web.yaml"]);
    assert_eq!(refused(&[("dev.yaml", &format!("{pod}{grant}")), ("prod.yaml", pod)]), ["prod.yaml"]);
    let nested = [("dev/app/web.yaml", pod.as_str()), ("dev/rbac/scc.yaml", grant), ("prod/app/web.yaml", pod)];
    assert_eq!(refused(&nested), ["prod/app/web.yaml"]);
    let both = [("dev/a.yaml", pod.as_str()), ("dev/b.yaml", pod), ("dev/scc.yaml", grant), ("prod/web.yaml", pod)];
    assert_eq!(refused(&both), ["prod/web.yaml"]);
}

#[test]
fn what_has_no_rival_is_installed_with_each() {
    let (pod, grant) = (&root_pod(), &binding("anyuid"));
    assert_eq!(refused(&[("dev/web.yaml", pod), ("prod/web.yaml", pod), ("rbac/scc.yaml", grant)]), [""; 0]);
    assert_eq!(refused(&[("dev.yaml", pod), ("prod.yaml", pod), ("scc.yaml", grant)]), [""; 0]);
    let namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n";
    let files = [("app/web.yaml", format!("{pod}{namespace}")), ("rbac/scc.yaml", format!("{grant}{namespace}"))];
    assert_eq!(refused(&files.each_ref().map(|(name, text)| (*name, text.as_str()))), [""; 0]);
}

#[test]
fn alternatives_go_together_by_their_names_and_else_a_pod_must_pass_with_each() {
    let (pod, wide) = (&root_pod(), &binding("anyuid"));
    let narrow = &wide.replace("scc:anyuid", "scc:nonroot-v2");
    let infra = [("infra/prod/scc.yaml", wide.as_str()), ("infra/staging/scc.yaml", narrow)];
    let with = |apps: &[&str]| refused(&Vec::from_iter(apps.iter().map(|name| (*name, pod.as_str())).chain(infra)));
    assert_eq!(with(&["apps/prod/web.yaml", "apps/staging/web.yaml"]), ["apps/staging/web.yaml"]);
    assert_eq!(with(&["apps/east/web.yaml", "apps/west/web.yaml"]), ["apps/east/web.yaml", "apps/west/web.yaml"]);
    assert_eq!(with(&["apps/web.yaml"]), ["apps/web.yaml"]);
}

#[test]
fn parts_that_bring_the_same_account_or_namespace_are_installed_together() {
    let account = "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}\n";
    let (pod, grant) = (&(root_pod() + account), &(binding("anyuid") + account));
    assert_eq!(refused(&[("web.yaml", pod), ("scc.yaml", grant)]), [""; 0]);
    assert_eq!(refused(&[("app/web.yaml", pod), ("rbac/scc.yaml", grant)]), [""; 0]);
    assert_eq!(refused(&[("prod/web.yaml", pod), ("dev/scc.yaml", grant)]), ["prod/web.yaml"]);

    let namespace =
        |labels| format!("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: shop, labels: {{{labels}}}}}}}\n");
    let (strict, app) =
        (namespace("pod-security.kubernetes.io/enforce: restricted"), format!("{pod}{grant}{}", namespace("")));
    assert_eq!(refused(&[("infra/ns.yaml", &strict), ("app/web.yaml", &app)]), ["app/web.yaml"]);
}

#[test]
fn a_file_that_names_an_environment_belongs_to_it() {
    let (pod, grant) = (&root_pod(), &binding("anyuid"));
    for [dev, prod, scc] in [
        ["apps/dev/web.yaml", "apps/prod/web.yaml", "rbac/dev/scc.yaml"],
        ["dev/web.yaml", "prod/eu/web.yaml", "dev/rbac/scc.yaml"],
        ["web-dev.yaml", "web-prod.yaml", "scc-dev.yaml"],
    ] {
        assert_eq!(refused(&[(dev, pod), (prod, pod), (scc, grant)]), [prod]);
    }
}

#[test]
fn the_report_says_what_is_judged_apart() {
    let folder = Folder::new();
    let files = ["a.yaml", "b.yaml"].map(|name| folder.file(name, root_pod())).join(", ");
    assert!(run(&["check", folder.path()], "").stdout.contains(&format!("admits nothing in another: {files}.")));
}
