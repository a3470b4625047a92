//! A finding leads back to a values key, or to a line of a template.

use super::support::*;

#[track_caller]
fn assert_places(project: &Project, arguments: &str, expected: &[&str]) {
    helms().iter().for_each(|helm| assert_eq!(project.places(helm, arguments), expected, "{helm}"));
}

#[test]
#[ignore = "needs helm and HELM3"]
fn equal_values_are_told_apart() {
    let values = "port: 1001\nids:\n  first: 1001\n  second: 1001\nhost: {network: true, hostPID: true}\n";
    let lines = "securityContext: {runAsUser: {{ .Values.ids.second }}, fsGroup: {{ .Values.ids.first }}}\n\
                 hostPID: {{ .Values.host.hostPID }}\n{{- if .Values.host.network }}\nhostNetwork: true\n{{- end }}";
    let mut places = Project::with_chart(values, lines).places("helm", "shop");
    places.sort();
    let expected = [
        "fs-group shop/values.yaml:3 ids.first",
        "host-access shop/values.yaml:5 host.hostPID",
        "host-access shop/values.yaml:5 host.network",
        "run-as-user shop/values.yaml:4 ids.second",
    ];
    assert_eq!(places, expected);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn an_id_that_helm_prints_with_an_exponent_is_traced() {
    let project = Project::with_chart("uid: 1000660000", "securityContext:\n  runAsUser: {{ .Values.uid }}");
    assert_places(&project, "shop", &["run-as-user shop/values.yaml:1 uid"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_subcharts_key_is_shown_in_the_file_that_prevails() {
    let project = Project::with_chart("", "").chart("shop/charts/db", FIXED_UID, COPIED);
    assert_places(&project, "shop", &["run-as-user shop/charts/db/values.yaml:3 db.context.runAsUser"]);
    let project = project.file("shop/values.yaml", "db: {context: {runAsUser: 2002}}");
    assert_places(&project, "shop", &["run-as-user shop/values.yaml:1 db.context.runAsUser"]);
    let project = project.file("mine.yaml", "\ndb: {context: {runAsUser: 2002}}");
    assert_places(&project, "shop -f mine.yaml", &["run-as-user mine.yaml:2 db.context.runAsUser"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn an_empty_map_is_traced() {
    let lines = "securityContext: {{ toJson .Values.securityContext }}";
    let project = Project::with_chart("securityContext:\n  seLinuxOptions: {}", lines);
    assert_places(&project, "shop", &["selinux shop/values.yaml:2 securityContext.seLinuxOptions"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_global_is_named_as_one() {
    let lines = "securityContext: {fsGroup: {{ .Values.global.group }}}";
    let project = Project::with_chart("global:\n  group: 1001", "").chart("shop/charts/db", "", lines);
    assert_places(&project, "shop", &["fs-group shop/values.yaml:2 global.group"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_packed_subchart_leads_to_the_line_that_asks_for_it_under_its_alias() {
    let metadata =
        "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies:\n- name: db\n  version: 1.0.0\n  alias: store";
    let project = Project::with_chart("", "").chart("db", FIXED_UID, COPIED).file("shop/Chart.yaml", metadata);
    project.output_of("helm", "package db --destination shop/charts");
    assert_places(&project, "shop", &["run-as-user shop/Chart.yaml:5 store.context.runAsUser"]);
    assert_says(&project.run("helm", "check shop"), 1, &["shop/charts/db-1.0.0.tgz/values.yaml:3"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_value_in_a_template_is_shown_there_with_the_post_renderer() {
    let lines = "initContainers:\n{{- if .Values.never }}\n- name: a\n  env:\n  - value: |\n      runAsUser: 1001\n\
                 {{- end }}\nsecurityContext:\n  runAsUser: 1001";
    let project = Project::with_chart("unrelated: 1001", lines);
    assert_places(&project, "shop", &["run-as-user shop/templates/web.yaml:16 -"]);
    assert_says(&project.run("helm", "check shop"), 1, &["written into the template", "post-renderer"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_default_is_shown_in_the_helper_that_is_called_with_its_key() {
    let helper = |name| {
        format!("{{{{- define \"{name}\" }}}}\nrunAsUser: {{{{ .Values.{name} | default 100 }}}}\n{{{{- end }}}}\n")
    };
    let project = Project::with_chart("", "securityContext: {{- include \"second\" . | nindent 8 }}")
        .file("shop/templates/_ids.tpl", helper("first") + &helper("second"));
    assert_places(&project, "shop", &["run-as-user shop/templates/_ids.tpl:5 second"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_container_in_a_helper_is_told_from_its_like_and_from_its_condition() {
    let container =
        |name| format!("- name: {name}\n  image: a\n  command: [chown]\n  securityContext:\n    runAsUser: 0\n");
    let lines = format!(
        "initContainers:\n{{{{- if .Values.never }}}}\n{}{{{{- end }}}}\n\
         {{{{- if .Values.owners }}}}{{{{ include \"owners\" . | nindent 6 }}}}{{{{ end }}}}",
        container("unused")
    );
    let helper = format!("{{{{- define \"owners\" -}}}}\n{}{{{{- end }}}}", container("owners"));
    let project = Project::with_chart("owners: true", &lines).file("shop/templates/_init.tpl", &helper);
    assert_places(&project, "shop", &["run-as-user shop/templates/_init.tpl:6 -"]);
    project.assert_cured_by(serde_json::json!({"owners": false}), "");
    let needed = project.file("shop/templates/_init.tpl", helper.replace("chown", "migrate"));
    assert_says(&needed.run("helm", "check shop"), 1, &["under a condition on owners"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_line_in_a_text_that_is_read_as_yaml_is_found() {
    let values = "context: |\n  runAsNonRoot: true\n  runAsUser: 1001\n";
    let project = Project::with_chart(values, "securityContext: {{- tpl .Values.context . | nindent 8 }}");
    assert_places(&project, "shop", &["run-as-user shop/values.yaml:3 context"]);
    project.assert_cured_by(serde_json::json!({"context": "runAsNonRoot: true\n"}), "");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn check_names_the_switch_only_if_it_cures() {
    let lines = "{{- if not .Values.openshift }}\nsecurityContext: {runAsUser: 1001}\n{{- end }}";
    let run = Project::with_chart("openshift: false", lines).run("helm", "check shop");
    assert_says(&run, 1, &["--set openshift=true"]);
    assert!(!run.stdout.contains("post-renderer"), "{run:?}");
    let run = Project::with_chart(&format!("{FIXED_UID}openshift: false"), COPIED).run("helm", "check shop");
    assert!(run.code == 1 && !run.stdout.contains("openshift=true"), "{run:?}");
}

#[test]
#[ignore = "needs helm"]
fn check_quotes_no_text_of_a_list_that_it_would_change() {
    let mine = "init:\n- name: a\n  image: a\n  args: [hunter2]\n  securityContext:\n    runAsUser: 1001\n";
    let project = Project::with_chart("init: []", "initContainers: {{ toJson .Values.init }}").file("mine.yaml", mine);
    for format in ["text", "json"] {
        let run = project.run("helm", &format!("check shop -f mine.yaml --format {format}"));
        assert_says(&run, 1, &["the values for init that `clusterfit fix --format values shop` prints"]);
        assert!(!run.stdout.contains("hunter2"), "{run:?}");
    }
}

#[test]
#[ignore = "needs helm"]
fn check_offers_the_values_only_to_the_workloads_that_they_cure() {
    let project =
        Project::with_chart(FIXED_UID, COPIED).file("shop/templates/agent.yaml", workload("agent", "hostPID: true"));
    let report: serde_json::Value =
        serde_json::from_str(&project.run("helm", "check shop --format json").stdout).unwrap();
    let first_cure = |name: &str| {
        let object = report["objects"].as_array().unwrap().iter().find(|object| object["name"] == name).unwrap();
        object["findings"][0]["cures"][0]["text"].as_str().unwrap().to_owned()
    };
    assert_eq!(first_cure("shop"), "install the chart with --set context.runAsUser=null");
    assert!(!first_cure("agent").contains("--set"));
}
