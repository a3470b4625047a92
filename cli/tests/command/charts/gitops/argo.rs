use super::*;

const REPOSITORY: &str = "repoURL: https://git.example.com/deploy.git";

pub fn application(name: &str, source: &str) -> String {
    let source = String::from_iter(source.lines().map(|line| format!("    {line}\n")));
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\nspec:\n  \
         destination: {{namespace: apps}}\n  source:\n{source}"
    )
}

fn of_web(name: &str, helm: &str) -> String {
    application(name, &format!("{REPOSITORY}\npath: charts/web\nhelm:\n{helm}"))
}

fn application_set(fields: &str, template: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: all}}\nspec:\n{fields}\n  template: {template}\n"
    )
}

#[test]
#[ignore = "needs helm"]
fn each_way_to_give_values_is_read_traced_and_cured() {
    let cases = [
        ("  values: |\n    # Kept.\n\n    context:\n      runAsUser: 568", "./app.yaml:15"),
        ("  valuesObject:\n    context: {runAsUser: 568}", "./app.yaml:12"),
        ("  valueFiles: [../../env/values.yaml]", "./env/values.yaml:3"),
        ("  valueFiles: [/env/values.yaml, gone.yaml]\n  ignoreMissingValueFiles: true", "./env/values.yaml:3"),
        ("  parameters:\n  - {name: context.runAsUser, value: '568'}", "./app.yaml:12"),
    ];
    for defaults in [NO_IDS, FIXED_UID] {
        for (helm, place) in cases {
            let project = repository(defaults).file("app.yaml", of_web("web", helm)).file("env/values.yaml", FIXED_UID);
            assert_eq!(project.places("helm", "."), [format!("run-as-user {place} context.runAsUser")]);
            project.assert_cured_in_place();
            assert_eq!(project.read("app.yaml").contains("# Kept.\n"), helm.contains("Kept"));
            assert_eq!(project.read("charts/web/values.yaml"), defaults);
        }
    }
}

#[test]
#[ignore = "needs helm"]
fn a_null_in_an_object_is_lost_so_the_cure_is_a_parameter() {
    let project = repository(FIXED_UID).file("app.yaml", of_web("web", "  valuesObject: {context: {runAsUser: null}}"));
    assert_eq!(project.verdicts("."), ["apps/web repairable"]);
    project.assert_cured_in_place();
    let parameters = &as_json(&project.read("app.yaml"))["spec"]["source"]["helm"]["parameters"];
    assert_eq!(*parameters, serde_json::json!([{ "name": "context.runAsUser", "value": "null" }]));
}

#[test]
#[ignore = "needs helm"]
fn a_values_file_that_an_unjudged_release_shares_stays() {
    let other = application(
        "other",
        "repoURL: https://charts.example.com\nchart: db\nhelm: {valueFiles: [$own/env/values.yaml]}",
    );
    let other =
        other.replace("  source:\n    repoURL", &format!("  sources:\n  - {{{REPOSITORY}, ref: own}}\n  - repoURL"));
    let project = repository(NO_IDS).file("env/values.yaml", FIXED_UID);
    let project = project.file("app.yaml", of_web("web", "  valueFiles: [/env/values.yaml]") + &other);
    assert_says(&project.run("helm", "fix --write ."), 2, &["repaired:", "--fetch would download the chart db"]);
    assert_eq!(project.read("env/values.yaml"), FIXED_UID);
    assert_eq!(project.verdicts("."), ["apps/web admitted", "shop/other not-judged"]);
}

#[test]
#[ignore = "needs helm"]
fn the_cure_of_a_generated_application_goes_into_the_values_of_its_generator() {
    let template = of_web("'{{ .name }}'", "  values: {{ toYaml .values | quote }}");
    let project = repository(FIXED_UID)
        .chart("charts/apps", "apps:\n- name: one\n  values: {replicas: 2}\n- name: two\n", "")
        .file("charts/apps/templates/web.yaml", format!("{{{{ range .Values.apps }}}}\n{template}{{{{ end }}}}"));
    assert_eq!(project.verdicts("."), ["apps/one repairable", "apps/two repairable"]);
    project.assert_cured_in_place();
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_application_set_makes_one_application_for_each_folder_or_element() {
    let folders = format!(
        "  generators:\n  - git: {{{REPOSITORY}, directories: [{{path: apps/*}}, {{path: apps/old, exclude: true}}]}}"
    );
    let template = |name: &str, path: &str| {
        format!(
            "{{metadata: {{name: '{name}'}}, spec: {{destination: {{namespace: '{name}'}}, source: {{{REPOSITORY}, path: '{path}'}}}}}}"
        )
    };
    let sets = [
        application_set(&folders, &template("{{path.basename}}", "{{ path }}")),
        application_set(
            &format!("{folders}\n  goTemplate: true"),
            &template("{{ index .path.segments 1 | lower }}", "{{ .path.path }}"),
        ),
        application_set(
            "  generators: [{list: {elements: [{app: plain}, {app: built}]}}]",
            &template("{{app}}", "apps/{{app}}"),
        ),
    ];
    for set in sets {
        let project =
            Project::new().file("set.yaml", set).file("apps/plain/web.yaml", fixed_uid()).file("apps/old/.keep", "");
        let project = project
            .file("apps/built/web.yaml", fixed_uid())
            .file("apps/built/kustomization.yaml", "resources: [web.yaml]");
        assert_eq!(project.verdicts("."), ["built/web repairable", "plain/web repairable"]);
        project.assert_cured_in_place();
    }
}

#[test]
#[ignore = "needs helm"]
fn what_needs_a_program_or_a_cluster_or_never_ends_is_not_judged() {
    let endless = repository(NO_IDS).file(
        "charts/web/templates/web.yaml",
        of_web("'{{ .Release.Name }}a'", "") + &of_web("'{{ .Release.Name }}b'", ""),
    );
    assert_says(&endless.run("helm", "check ."), 2, &["part of a cycle"]);
    let cases = [
        (application("web", &format!("{REPOSITORY}\npath: charts/web\nplugin: {{name: it}}")), "argocd app manifests"),
        (application_set("  generators: [{clusters: {}}]", "{}"), "argocd appset generate"),
        (of_web("web", "  valueFiles: [../../../../../../../../etc/hostname]"), "is not in the repository"),
    ];
    for (installer, advice) in cases {
        assert_says(&repository(NO_IDS).file("app.yaml", installer).run("helm", "check ."), 2, &["not-judged", advice]);
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn neither_an_empty_block_nor_a_namesake_hides_a_workload() {
    let project = Project::new()
        .file("app.yaml", application("web", &format!("{REPOSITORY}\npath: web\ndirectory: {{recurse: false}}")))
        .file("web/kustomization.yaml", "resources: [web.yaml]\nnamePrefix: my-")
        .file("web/web.yaml", fixed_uid());
    assert_eq!(project.verdicts("."), ["apps/my-web repairable"]);
    let project = repository(FIXED_UID).file("root.yaml", application("root", &format!("{REPOSITORY}\npath: apps")));
    assert_eq!(project.file("apps/root.yaml", of_web("root", "")).verdicts("root.yaml"), ["apps/root repairable"]);
}
