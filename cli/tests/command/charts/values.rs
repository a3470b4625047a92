//! `fix --format values`.

use serde_json::json;

use super::support::*;
use crate::images::made_up::MadeUp;
use crate::support::*;

const UNLESS_OPENSHIFT: &str =
    "{{- if not .Values.openshift }}\nsecurityContext: {{ toJson .Values.context }}\n{{- end }}";
const REQUIRES_UID: &str = r#"{"properties": {"context": {"required": ["runAsUser"]}}}"#;
const HOST_USERS: &str = "{{- if kindIs \"bool\" .Values.hostUsers }}\nhostUsers: {{ .Values.hostUsers }}\n{{- end }}";

fn without_uid() -> serde_json::Value {
    json!({"context": {"runAsUser": null}})
}

fn behind(flag: &str, lines: &str) -> String {
    format!("{{{{- if .Values.{flag} }}}}\n{lines}\n{{{{- end }}}}\n")
}

#[test]
#[ignore = "needs helm and HELM3"]
fn only_the_refused_values_are_unset() {
    let values = format!("{FIXED_UID}  runAsGroup: 1001\nport: 1001\nunused: {{runAsUser: 1001}}");
    let project = Project::with_chart(&values, COPIED);
    let said = project.assert_cured_by(without_uid(), DROP_IDS);
    assert!(said.contains("run-as-group") && said.contains("--pull"), "{said}");
    project.assert_cured_by(json!({"context": {"runAsUser": null, "runAsGroup": null}}), "");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn numbers_that_kubernetes_takes_for_quantities_do_not_stop_the_search() {
    let lines =
        format!("{COPIED}\ninitContainers: [{{name: a, image: a, resources: {{limits: {{cpu: 1.5, memory: 9}}}}}}]");
    Project::with_chart(FIXED_UID, &lines).assert_cured_by(without_uid(), "");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn names_that_are_drawn_at_random_do_not_stop_the_search() {
    let template = workload("a-{{ randAlpha 5 }}", COPIED).replace("name: app", "name: b-{{ randAlpha 5 }}");
    Project::with_chart(FIXED_UID, "").file("shop/templates/a.yaml", template).assert_cured_by(without_uid(), "");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_chart_that_detects_openshift_needs_no_values() {
    let lines =
        UNLESS_OPENSHIFT.replace(".Values.openshift", r#"(.Capabilities.APIVersions.Has "security.openshift.io/v1")"#);
    let (values, said) = Project::with_chart(FIXED_UID, &lines).values("helm", "");
    assert_eq!(values, json!({}));
    assert!(said.contains("passes as it is") && said.contains("--api-versions security.openshift.io/v1"), "{said}");
    let said = Project::with_chart("context: {}", &lines).values("helm", "").1;
    assert!(!said.contains("--api-versions"), "{said}");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn the_charts_own_switch_comes_first_however_it_is_spelled() {
    let cases = [
        ("openshift: false", ".Values.openshift", json!({"openshift": true})),
        ("", "(.Values.global).isOCP", json!({"global": {"isOCP": true}})),
        ("platform: k8s", r#"(eq .Values.platform "openshift")"#, json!({"platform": "openshift"})),
    ];
    for (declared, condition, expected) in cases {
        let lines = UNLESS_OPENSHIFT.replace(".Values.openshift", condition);
        let said = Project::with_chart(&format!("{FIXED_UID}{declared}"), &lines).assert_cured_by(expected, "");
        assert!(said.contains("the chart's own OpenShift switch"), "{said}");
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_switch_that_brings_a_grant_is_the_last_resort() {
    let values = format!("{FIXED_UID}scc: {{create: false}}");
    let grant = behind("scc.create", &binding("anyuid"));
    Project::with_chart(&values, COPIED).file("shop/templates/scc.yaml", &grant).assert_cured_by(without_uid(), "");
    let as_root =
        Project::with_chart(&values, "securityContext: {runAsUser: 0}").file("shop/templates/scc.yaml", grant);
    let said = as_root.assert_cured_by(json!({"scc": {"create": true}}), "");
    assert!(said.contains("its own SCC grant") && said.contains("anyuid"), "{said}");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_switch_takes_root_away_only_if_that_cures_and_with_a_warning() {
    let values = "context: {runAsUser: 0}\nopenshift: false";
    let said = Project::with_chart(values, UNLESS_OPENSHIFT).assert_cured_by(json!({"openshift": true}), "");
    assert!(said.contains("warning: Deployment shop loses root in the container app"), "{said}");
    Project::with_chart(values, &format!("{UNLESS_OPENSHIFT}\nhostPID: true")).assert_not_cured("", &["hostPID"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn no_workload_is_turned_off() {
    let fixed = workload("agent", "securityContext: {runAsUser: 1001}");
    let scaled =
        fixed.replace("spec:\n  template", "spec:\n  replicas: {{ ternary 0 1 .Values.openshift }}\n  template");
    let scaled = scaled.replace(
        "securityContext: {runAsUser: 1001}",
        "securityContext: { {{- if not .Values.openshift }}runAsUser: 1001{{ end -}} }",
    );
    for template in [behind("enabled", &fixed), behind("openshift | not", &fixed), scaled] {
        let project =
            Project::with_chart("enabled: true\nopenshift: false", "").file("shop/templates/agent.yaml", template);
        project.assert_not_cured("", &["Deployment agent", "post-renderer"]);
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn no_capability_is_taken_away_with_a_uid() {
    let context = "  securityContext:\n    runAsUser: 1001\n    capabilities: {add: [NET_BIND_SERVICE]}";
    let lines = format!("initContainers:\n- name: a\n  image: a\n{}", behind("secure", context));
    Project::with_chart("secure: true", &lines).assert_not_cured("", &["post-renderer"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn what_values_cannot_cure_is_listed_with_its_cure() {
    let project = Project::with_chart(&format!("{FIXED_UID}hostNetwork: true"), COPIED)
        .file("shop/templates/agent.yaml", workload("agent", "hostNetwork: {{ .Values.hostNetwork }}"));
    let (values, said) = project.values("helm", "");
    assert_eq!(values, without_uid());
    let parts = ["values key: hostNetwork", "to cure Deployment agent", "scc:hostnetwork-v2", "still fails in part"];
    assert!(parts.iter().all(|part| said.contains(part)), "{said}");
    assert_eq!(project.run("helm", "fix --format values shop --strict").code, 1);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn null_reaches_subcharts_and_their_globals() {
    let global = "securityContext: {{ toJson .Values.global.context }}";
    let project = Project::with_chart("db: {context: {runAsUser: 2002}}", "")
        .chart("shop/charts/db", FIXED_UID, COPIED)
        .chart("shop/charts/db/charts/deep", FIXED_UID, COPIED)
        .chart("shop/charts/cache", "global: {context: {runAsNonRoot: true, fsGroup: 3003}}", global);
    for helm in helms() {
        let (values, said) = project.values(&helm, "");
        assert!(said.contains("and passes"), "{helm} printed {values} and said: {said}");
        project.assert_printed_values_pass(&helm, "");
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_null_that_helm_ignores_in_the_parent_is_given_again() {
    let project =
        Project::with_chart("db: {context: {runAsUser: null}}", "").chart("shop/charts/db", FIXED_UID, COPIED);
    let project = project.file(
        "shop/Chart.yaml",
        "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: db, version: 1.0.0}]}",
    );
    for helm in helms() {
        let places = project.places(&helm, "shop");
        assert!(
            places.iter().all(|it| it == "run-as-user shop/charts/db/values.yaml:3 db.context.runAsUser"),
            "{places:?}"
        );
        project.values(&helm, "");
        project.assert_printed_values_pass(&helm, "");
    }
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_value_that_another_uncovers_is_unset_too() {
    let lines = "securityContext:\n  runAsUser: {{ .Values.web.uid | default .Values.uid }}";
    let project = Project::with_chart("uid: 1001\nweb: {uid: 2002, port: 8080}", lines);
    project.assert_cured_by(json!({"uid": null, "web": {"uid": null}}), "");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_list_is_given_whole_on_top_of_the_users_values() {
    let mine = "init: [{name: a, image: a, securityContext: {runAsUser: 1001, runAsNonRoot: true}}]";
    let project = Project::with_chart("init: []", "initContainers: {{ toJson .Values.init }}").file("mine.yaml", mine);
    let expected = json!({"init": [{"name": "a", "image": "a", "securityContext": {"runAsNonRoot": true}}]});
    project.assert_cured_by(expected, "-f mine.yaml");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_key_that_the_schema_requires_is_worked_around_or_named() {
    let project = Project::with_chart(&format!("{FIXED_UID}secure: true"), &behind("secure", COPIED))
        .file("shop/values.schema.json", REQUIRES_UID);
    for helm in helms() {
        assert!(project.values(&helm, "").1.contains("and passes"));
        project.assert_printed_values_pass(&helm, "");
    }
    let schema = REQUIRES_UID.replacen('{', r#"{"required": ["context"], "#, 1);
    let project =
        Project::with_chart(FIXED_UID, COPIED).file("shop/values.schema.json", schema).file("ns.yaml", NAMESPACE);
    project.assert_not_cured("", &["values.schema.json does not let this key be unset", "--live"]);
    let said = project.assert_cured_by(json!({"context": {"runAsUser": 1000750000}}), "--cluster ns.yaml");
    assert!(said.contains("fits only this namespace"), "{said}");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn an_empty_map_that_stands_for_the_charts_own_is_filled() {
    let lines = "{{- if .Values.securityContext }}\nsecurityContext: {{ toJson .Values.securityContext }}\n{{- else }}\n\
                 securityContext:\n  runAsNonRoot: true\n  runAsUser: 1001\n{{- end }}";
    let expected = json!({"securityContext": {"runAsNonRoot": true}});
    Project::with_chart("securityContext: {}", lines).assert_cured_by(expected, "");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn a_uid_that_is_used_elsewhere_stays_if_it_can_and_is_named_if_not() {
    let user = "initContainers: [{name: a, image: a, args: ['--uid={{ .Values.context.runAsUser }}', {{ randAlpha 9 | quote }}]}]";
    let project = Project::with_chart(&format!("{FIXED_UID}secure: true"), &(behind("secure", COPIED) + user));
    project.assert_cured_by(json!({"secure": false}), "");
    let said = Project::with_chart(FIXED_UID, &format!("{COPIED}\n{user}")).assert_cured_by(without_uid(), "");
    assert!(said.contains("also change spec.template.spec.initContainers[0].args[0] of Deployment shop"), "{said}");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn init_containers_go_only_if_openshift_does_their_work() {
    let init = |flag, command| {
        behind(
            flag,
            &format!(
                "- name: {flag}\n  image: a\n  command: [{command}]\n  securityContext: {{runAsUser: 0, privileged: true}}"
            ),
        )
    };
    let values = format!("{FIXED_UID}owners: true\ntuning: true");
    let chart = |command| {
        let lines = format!("{COPIED}\ninitContainers:\n{}{}", init("owners", "chown, /data"), init("tuning", command));
        Project::with_chart(&values, &lines)
    };
    let expected = json!({"context": {"runAsUser": null}, "owners": false, "tuning": false});
    let said = chart("sysctl, vm.max_map_count=262144").assert_cured_by(expected, "");
    assert!(said.contains("loses the init container owners") && said.contains("vm.max_map_count"), "{said}");
    chart("modprobe, nfs").assert_not_cured("", &["privileged"]);
}

#[test]
#[ignore = "needs helm and HELM3"]
fn an_accepted_finding_is_left_alone() {
    let exception = "version: 1\nexceptions: [{rule: run-as-user, object: Deployment/db, reason: it has a grant}]";
    let project = Project::with_chart(FIXED_UID, COPIED).chart("shop/charts/db", FIXED_UID, COPIED);
    let (values, said) = project.file(".clusterfit.yaml", exception).values("helm", "");
    assert!(values == without_uid() && said.contains("and passes"), "{values} {said}");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn the_repairs_are_made_in_their_order() {
    let values = format!("{FIXED_UID}openshift: false");
    let project = Project::with_chart(&values, &format!("{UNLESS_OPENSHIFT}\n{HOST_USERS}"));
    project.assert_cured_by(json!({"hostUsers": false}), "--repairs user-namespace,drop-ids");
    project.assert_cured_by(json!({"openshift": true}), "--repairs drop-ids,user-namespace");
    let without_key = Project::with_chart(FIXED_UID, COPIED);
    without_key.assert_not_cured("--repairs user-namespace", &["hostUsers", "post-renderer"]);
    without_key.assert_cured_by(without_uid(), "--repairs user-namespace,drop-ids");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn an_image_that_needs_its_uid_keeps_it_even_against_the_switch() {
    let project = Project::with_chart(&format!("{FIXED_UID}openshift: false"), UNLESS_OPENSHIFT)
        .file("needed.yaml", "pods: {images: {needOwnUid: [app]}}")
        .file("other.yaml", "pods: {images: {needOwnUid: [other]}}");
    project.assert_not_cured("--settings needed.yaml", &["run-as-user"]);
    project.assert_cured_by(json!({"openshift": true}), "--settings other.yaml");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn an_image_that_is_seen_to_need_its_uid_gets_a_user_namespace_or_no_values() {
    let with_image = |lines: &str| {
        let project = Project::with_chart(&format!("{FIXED_UID}openshift: false"), lines);
        let files = MadeUp::needy().layout().into_iter();
        files.fold(project, |project, (path, content)| project.file(&format!("image/{path}"), content))
    };
    let flags = "--image app=oci:image";
    with_image(&format!("{UNLESS_OPENSHIFT}\n{HOST_USERS}")).assert_cured_by(json!({"hostUsers": false}), flags);
    with_image(UNLESS_OPENSHIFT).assert_not_cured(flags, &["set hostUsers: false", "image flags", "clusterfit grant"]);
    with_image(UNLESS_OPENSHIFT).assert_not_cured(&format!("{flags} --repairs drop-ids"), &["nonroot-v2"]);
}
