//! A chart as input.

use super::support::*;
use crate::support::*;

fn files_in(project: &Project) -> Vec<(std::path::PathBuf, Option<Vec<u8>>)> {
    let entries = walkdir::WalkDir::new(format!("{}/shop", project.path())).sort_by_file_name().into_iter().flatten();
    entries.map(|entry| (entry.path().to_owned(), std::fs::read(entry.path()).ok())).collect()
}

#[test]
#[ignore = "needs helm and HELM3"]
fn helm_is_told_the_apis_the_version_and_the_namespace() {
    let name = r#"{{ .Release.Name }}-{{ .Release.Namespace }}-{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "route.openshift.io/v1/Route" }}"#;
    let project = Project::with_chart("", "").file("shop/templates/web.yaml", workload(name, ""));
    for helm in helms() {
        assert_says(&project.run(&helm, "check shop"), 0, &["release-name-shop-34-true"]);
        assert_says(&project.run(&helm, "check shop --openshift 4.18 --release-name a"), 0, &["a-shop-31-true"]);
        assert_says(&project.run(&helm, "check shop --platform kubernetes"), 0, &["-false"]);
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_chart_and_its_subcharts_find_only_the_apis_that_are_served() {
    let asks = |api: &str| format!(r#"{{{{ .Capabilities.APIVersions.Has "{api}" }}}}"#);
    let name = [
        asks("policy/v1beta1"),
        asks("resource.k8s.io/v1"),
        asks("policy/v1"),
        "{{ tpl .Values.asks . }}-{{ .Capabilities.KubeVersion }}-{{ .Capabilities.KubeVersion.GitVersion }}".into(),
    ];
    let (name, values) = (name.join("-"), format!("asks: '{}'", asks("batch/v1beta1")));
    let project = Project::with_chart(&values, "")
        .file("shop/templates/web.yaml", workload(&format!("shop-{name}"), ""))
        .chart("db", &values, "")
        .file("db/templates/deep/down/web.yaml", workload(&format!("db-{name}"), ""));
    project.output_of("helm", "package db --destination shop/charts");
    for helm in helms() {
        let expected = ["shop-false-true-true-false-v1.34.0-v1.34.0", "db-false-true-true-false-v1.34.0-v1.34.0"];
        assert_says(&project.run(&helm, "check shop"), 0, &expected);
        assert_says(&project.run(&helm, "check shop --openshift 4.18"), 0, &["db-false-false-true-false-v1.31.0"]);
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn later_values_prevail_and_set_prevails_over_all() {
    let project = Project::with_chart(FIXED_UID, COPIED)
        .file("a.yaml", "context: {runAsUser: 2002}")
        .file("b.yaml", "context: {runAsUser: 3003}");
    for helm in helms() {
        assert_says(&project.run(&helm, "check shop -f a.yaml -f b.yaml"), 1, &["is 3003"]);
        assert_says(&project.run(&helm, "check shop --set context.runAsUser=7 -f b.yaml"), 1, &["is 7", "with --set"]);
        assert_says(&project.run(&helm, "check shop --set context.runAsUser=null"), 0, &["1 admitted"]);
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_values_file_may_be_saved_in_any_usual_way() {
    let text = "# mine\ncontext:\n  runAsUser: 2002\n";
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let two_documents = b"context: {runAsUser: 5}\n---\ncontext: {runAsUser: 2002}\n".to_vec();
    for saved in [format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16, two_documents] {
        let project = Project::with_chart(FIXED_UID, COPIED).file("mine.yaml", saved);
        assert_eq!(project.places("helm", "shop -f mine.yaml"), ["run-as-user mine.yaml:3 context.runAsUser"]);
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn helms_own_cause_comes_with_the_next_step() {
    let metadata = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";
    let dependency =
        format!("{metadata}dependencies: [{{name: db, version: 1.0.0, repository: 'https://charts.example.com'}}]");
    let cases = [
        ("Chart.yaml", dependency, ["Pass --fetch", "helm dependency build shop"]),
        ("Chart.yaml", format!("{metadata}kubeVersion: <1.20.0"), ["requires kubeVersion", "--openshift"]),
        ("templates/a.yaml", r#"{{ required "give a host" .Values.host }}"#.into(), ["give a host", "--set KEY"]),
        ("values.schema.json", r#"{"required": ["host"]}"#.into(), ["host", "--set KEY"]),
    ];
    for (file, content, parts) in cases {
        let project = Project::with_chart("", "").file(&format!("shop/{file}"), content);
        let before = files_in(&project);
        helms().iter().for_each(|helm| assert_says(&project.run(helm, "check shop"), 2, &parts));
        assert_eq!(files_in(&project), before);
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn the_charts_folder_is_never_changed() {
    let project = Project::with_chart(FIXED_UID, COPIED);
    let before = files_in(&project);
    assert_says(&project.run("helm", "fix --format values shop"), 0, &["and passes"]);
    assert_says(&project.run("helm", "fix --write shop"), 2, &["--format values shop"]);
    assert_eq!(files_in(&project), before);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn an_archive_is_judged_like_its_folder() {
    let project = Project::with_chart(FIXED_UID, COPIED);
    project.output_of("helm", "package shop");
    for helm in helms() {
        let expected = ["run-as-user shop-1.0.0.tgz/values.yaml:3 context.runAsUser"];
        assert_eq!(project.places(&helm, "shop-1.0.0.tgz"), expected);
    }
    let broken = project.file("broken.tgz", "not an archive");
    assert_says(&broken.run("helm", "check broken.tgz"), 2, &["broken.tgz", "helm package"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn the_charts_in_a_tree_are_found_and_a_bad_one_spares_the_rest() {
    let project = Project::new()
        .chart("apps/shop", FIXED_UID, COPIED)
        .chart("apps/shop/charts/db", "", "")
        .chart("apps/broken", "", "{{ fail \"no way\" }}")
        .chart("apps/library", "", "")
        .file("apps/library/Chart.yaml", "{apiVersion: v2, name: library, version: 1.0.0, type: library}")
        .file("apps/plain.yaml", workload("plain", ""));
    assert_says(&project.run("helm", "check apps"), 2, &["no way", "3 objects judged: 2 admitted, 1 repairable"]);
}

#[test]
#[ignore = "needs helm, HELM3 and docker-registry"]
fn a_chart_is_pulled_from_a_registry() {
    let project = Project::with_chart(FIXED_UID, COPIED);
    let registry = Server::start(|address| {
        let settings =
            format!("version: 0.1\nstorage: {{filesystem: {{rootdirectory: store}}}}\nhttp: {{addr: '{address}'}}");
        std::fs::write(format!("{}/registry.yaml", project.path()), settings).unwrap();
        project.command("docker-registry", "serve registry.yaml")
    });
    let address = registry.address;
    let publish = |project: &Project, version: &str| {
        project.output_of("helm", &format!("package shop --version {version}"));
        project.output_of("helm", &format!("push --plain-http shop-{version}.tgz oci://{address}/charts"));
    };
    publish(&project, "1.0.0");
    let project = project.file("shop/values.yaml", "context: {}");
    publish(&project, "2.0.0");

    let chart = format!("oci://{address}/charts/shop --plain-http");
    for helm in helms() {
        assert_says(&project.run(&helm, &format!("check {chart}")), 0, &["1 admitted"]);
        let old = project.run(&helm, &format!("fix --format values {chart} --chart-version 1.0.0"));
        assert_eq!(as_json(&old.stdout), serde_json::json!({"context": {"runAsUser": null}}), "{old:?}");
        assert_says(&project.run(&helm, &format!("check {chart} --version 3.0.0")), 2, &["cannot pull", "3.0.0"]);
    }
    assert_says(&project.run("helm", &format!("check oci://{address}/charts/shop")), 2, &["--plain-http"]);

    let release = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {{name: shop}}\n\
         spec: {{url: 'oci://{address}/charts/shop', insecure: true, ref: {{tag: 1.0.0}}}}\n---\n\
         apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: shop}}\n\
         spec: {{chartRef: {{kind: OCIRepository, name: shop}}}}\n"
    );
    assert_says(&project.file("release.yaml", release).run("helm", "check release.yaml --fetch"), 1, &["1 repairable"]);
}
