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
