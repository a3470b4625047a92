//! `fix --format patch`, and the values that a chart is tested with.

use super::support::*;

const LITERAL: &str = "securityContext:\n  runAsNonRoot: true\n  runAsUser: 1000001 # The image's.\n  fsGroup: 2000";

#[test]
#[ignore = "needs helm and HELM3"]
fn a_patched_chart_passes_and_renders_as_before_elsewhere() {
    let helper = "{{- define \"ids\" -}}\n{{ .root.Values.securityContext | toYaml }}\n{{- end }}";
    let cases = [
        LITERAL,
        COPIED,
        "{{- /* A comment. */}}\nsecurityContext: {{- omit .Values.context \"enabled\" | toYaml | nindent 8 }}",
        "securityContext:\n  runAsUser: {{ .Values.context.runAsUser }}",
        "{{- with .Values.context }}\nsecurityContext:\n  {{- toYaml . | nindent 8 }}\n{{- end }}",
        "securityContext: {{- include \"ids\" (dict \"root\" $) | nindent 8 }}",
    ];
    for (helm, lines) in helms().iter().flat_map(|helm| cases.map(|lines| (helm, lines))) {
        let values = format!("{FIXED_UID}securityContext: {{runAsUser: 7}}\n");
        let project = Project::with_chart(&values, lines).file("shop/templates/_ids.tpl", helper);
        let before = project.output_of(helm, "template shop");
        assert_says(&project.run(helm, "fix --format patch shop"), 0, &["+++ b/shop/templates/"]);
        assert_says(&project.run(helm, "check shop"), 1, &[]);
        assert_says(&project.run(helm, "fix --format patch --write shop"), 0, &["patched:"]);
        assert_says(&project.run(helm, "check shop"), 0, &["1 admitted"]);
        assert_eq!(project.output_of(helm, "template shop"), before);
        assert_eq!(project.run(helm, "fix --format patch shop").stdout, "");
    }
}

#[test]
#[ignore = "needs helm and git"]
fn the_diff_applies_and_makes_a_literal_a_value() {
    let project = Project::with_chart("# Values.\na: 1", LITERAL);
    let diff = project.run("helm", "fix --format patch shop").stdout;
    let project = project.file("ids.diff", diff);
    project.output_of("git", "apply ids.diff");
    assert!(project.output_of("helm", "template shop --set ids.runAsUser=5").contains("runAsUser: 5 # The image's."));
}

#[test]
#[ignore = "needs helm"]
fn root_and_ids_beside_data_stay() {
    let data = format!("{LITERAL}\nvolumes: [{{name: data, persistentVolumeClaim: {{claimName: old}}}}]");
    for lines in ["securityContext:\n  runAsUser: 0", &data] {
        let run = Project::with_chart("{}", lines).run("helm", "fix --format patch shop");
        assert!(run.stdout.is_empty() && run.stderr.contains("not cured by the patch"), "{run:?}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_also_judged_with_its_test_values() {
    let project = Project::with_chart("cache: false", "")
        .file(
            "shop/templates/cache.yaml",
            format!("{{{{- if .Values.cache }}}}\n{}{{{{- end }}}}\n", workload("cache", LITERAL)),
        )
        .file("shop/ci/cache-values.yaml", "cache: true")
        .file("shop/ci/same-values.yaml", "cache: true");
    assert_says(&project.run("helm", "check shop"), 1, &["1 admitted, 1 repairable"]);
    assert_says(&project.run("helm", "check shop --set cache=false"), 0, &["1 object judged"]);
    assert_says(&project.run("helm", "fix --format patch --write shop"), 0, &["cache.yaml"]);
    assert_says(&project.run("helm", "check shop"), 0, &["2 admitted"]);
}

#[test]
#[ignore = "needs helm"]
fn a_vendored_chart_is_patched_only_when_it_is_named() {
    let project = Project::with_chart("{}", LITERAL).chart("vendor/db", "{}", LITERAL);
    assert_says(
        &project.run("helm", "fix --format patch --write ."),
        0,
        &["shop/templates/web.yaml", "someone else's"],
    );
    assert_eq!(project.read("vendor/db/templates/web.yaml"), workload("db", LITERAL));
    assert_says(&project.run("helm", "fix --format patch --write vendor/db"), 0, &["patched: vendor/db/templates"]);
}
