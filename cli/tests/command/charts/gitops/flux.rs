use super::*;

fn kustomization(name: &str, path: &str, fields: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  path: {path}\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n{fields}"
    )
}

fn release(fields: &str) -> String {
    format!(
        "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web}}\nspec:\n  \
         chart: {{spec: {{chart: charts/web, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}\n{fields}"
    )
}

fn patch(context: &str) -> String {
    format!(
        "resources: [../base]\npatches:\n- patch: |\n    apiVersion: helm.toolkit.fluxcd.io/v2\n    kind: HelmRelease\n    \
         metadata: {{name: web}}\n    spec:\n      values:\n        context: {context}\n"
    )
}

/// Two clusters, each with an overlay of one base.
fn environments(defaults: &str, base: &str) -> Project {
    let project = repository(defaults)
        .file("apps/base/web.yaml", base)
        .file("apps/base/kustomization.yaml", "resources: [web.yaml]");
    ["dev", "prod"].into_iter().fold(project, |project, name| {
        let apps = kustomization("apps", &format!("./apps/{name}"), "  targetNamespace: apps\n");
        project
            .file(&format!("clusters/{name}/apps.yaml"), apps)
            .file(&format!("apps/{name}/kustomization.yaml"), "resources: [../base]\n")
    })
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_release_is_judged_after_patches_components_and_variables() {
    let fields = "  targetNamespace: tools\n  components: [../../parts/ids]\n  postBuild:\n    substitute: {NAME: site}\n    \
                  substituteFrom: [{kind: ConfigMap, name: settings}]\n";
    let settings =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: flux-system}, data: {UID: '568'}}";
    let component = patch("\n          runAsUser: ${UID}");
    let component =
        component.replace("resources: [../base]", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component");
    let project = repository(NO_IDS)
        .file("cluster/sync.yaml", kustomization("flux-system", "./cluster", ""))
        .file(
            "cluster/apps.yaml",
            kustomization("apps", "./apps/web", fields) + &kustomization("settings", "./settings", ""),
        )
        .file("settings/map.yaml", settings)
        .file("apps/web/release.yaml", release("  releaseName: ${NAME}-${SUFFIX:=one}\n"))
        .file("parts/ids/kustomization.yaml", component);
    assert_eq!(project.verdicts("."), ["tools/site-one repairable"]);
    assert_eq!(project.places("helm", "."), ["run-as-user ./parts/ids/kustomization.yaml:11 context.runAsUser"]);
    project.assert_cured_in_place();
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_grant_in_one_cluster_admits_nothing_in_another() {
    let project = environments(FIXED_UID, &release("")).file("apps/dev/grant.yaml", binding("nonroot-v2"));
    let project = project.file("apps/dev/kustomization.yaml", "resources: [../base, grant.yaml]");
    assert_eq!(project.verdicts("."), ["apps/web admitted", "apps/web repairable"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn what_all_environments_need_goes_into_their_base() {
    let base = release("  values:\n    # Kept.\n    replicas: 2\n");
    let project = environments(FIXED_UID, &base);
    project.assert_cured_in_place();
    assert_eq!(
        project.read("apps/base/web.yaml"),
        base.replace("    # Kept.", "    context:\n      runAsUser: null\n    # Kept.")
    );
    assert_eq!(project.read("apps/prod/kustomization.yaml"), "resources: [../base]\n");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_null_for_one_environment_goes_into_a_json_patch() {
    let project = environments(FIXED_UID, &release("")).file("apps/dev/grant.yaml", binding("nonroot-v2"));
    let project = project.file("apps/dev/kustomization.yaml", "resources: [../base, grant.yaml]");
    let project = project.file("apps/prod/kustomization.yaml", patch("{runAsUser: 568}"));
    project.assert_cured_in_place();
    assert_eq!(project.read("apps/base/web.yaml"), release(""));
    assert!(project.read("apps/prod/kustomization.yaml").contains("/spec/values/context/runAsUser\", value: null"));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_values_file_behind_a_generated_config_map_gets_the_cure() {
    let generator = "resources: [web.yaml]\nconfigMapGenerator:\n- {name: values, files: [values.yaml], options: {disableNameSuffixHash: true}}\n";
    let project = repository(NO_IDS)
        .file("app/kustomization.yaml", generator)
        .file("app/web.yaml", release("  valuesFrom: [{kind: ConfigMap, name: values}]\n"))
        .file("app/values.yaml", FIXED_UID);
    assert_eq!(project.places("helm", "."), ["run-as-user ./app/values.yaml:3 context.runAsUser"]);
    project.assert_cured_in_place();
    assert_eq!(project.read("app/values.yaml"), "context:\n  runAsNonRoot: true\n");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_post_renderer_counts() {
    let renderer = "  postRenderers:\n  - kustomize:\n      patches:\n      - target: {kind: Deployment}\n        \
                    patch: '- {op: remove, path: /spec/template/spec/securityContext/runAsUser}'\n";
    assert_eq!(repository(FIXED_UID).file("web.yaml", release(renderer)).verdicts("."), ["shop/web admitted"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_workload_is_repaired_where_it_is_written_unless_another_cluster_shares_that() {
    let project = environments(NO_IDS, &fixed_uid());
    project.assert_cured_in_place();
    assert_eq!(project.read("apps/base/web.yaml"), repaired());

    let project = environments(NO_IDS, &fixed_uid()).file("apps/dev/grant.yaml", binding("nonroot-v2"));
    let project = project.file("apps/dev/kustomization.yaml", "resources: [../base, grant.yaml]");
    project.assert_cured_in_place();
    assert_eq!(project.read("apps/base/web.yaml"), fixed_uid());
}

#[test]
#[ignore = "needs helm and kustomize"]
fn what_cannot_be_read_is_not_judged_and_says_why() {
    let outside = Folder::new();
    let stolen = format!("configMapGenerator: [{{name: a, files: ['{}']}}]", outside.file("key", "hunter2"));
    let cases = [
        (release("  valuesFrom: [{kind: Secret, name: keys}]\n"), "its Secret keys is not among"),
        (kustomization("a", "./nowhere", ""), "is not in the repository"),
        (kustomization("a", "../..", ""), "is not in the repository"),
        (kustomization("a", "./.thief", ""), "is outside the repository"),
        (kustomization("a", "./.loop", ""), "part of a cycle"),
    ];
    for (installer, cause) in cases {
        let project = repository(NO_IDS).file("cluster/it.yaml", installer).file(".thief/kustomization.yaml", &stolen);
        let project = project.file(".loop/back.yaml", kustomization("b", "./cluster", ""));
        assert_says(&project.run("helm", "check ."), 2, &["not-judged", cause]);
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_base_that_an_unjudged_environment_shares_stays() {
    let base = release("  values: {context: {runAsUser: 568}}\n");
    let with_secret =
        patch("{}").replace("      values:", "      valuesFrom: [{kind: Secret, name: keys}]\n      values:");
    for overlay in [&with_secret, "resources: [../base, 'https://example.invalid/a.yaml']"] {
        let project = environments(NO_IDS, &base).file("apps/dev/kustomization.yaml", overlay);
        assert_says(&project.run("helm", "fix --write ."), 2, &["repaired:", "not-judged"]);
        assert_eq!(project.read("apps/base/web.yaml"), base);
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_folder_with_no_kustomization_is_read_as_flux_reads_it() {
    let project =
        Project::new().file("cluster/apps.yaml", kustomization("apps", "./apps", "  targetNamespace: apps\n"));
    let project = project.file("apps/.more/web.yaml", fixed_uid()).file("apps/old.yaml", workload("old", ""));
    assert_eq!(project.file(".sourceignore", "old.yaml").verdicts("cluster"), ["apps/web repairable"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs kustomize"]
fn neither_a_link_nor_a_transformer_leads_out() {
    let outside = Folder::new();
    let secret = outside.file("secret.yaml", "hunter2: hunter2");
    let project = || {
        Project::new().file("cluster/apps.yaml", kustomization("apps", "./apps", "")).file("apps/web.yaml", fixed_uid())
    };
    let transformed = |path: &str| {
        let transformer =
            format!("{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: a}}, path: '{path}'}}");
        project()
            .file("apps/it.yaml", transformer)
            .file("apps/kustomization.yaml", "resources: [web.yaml]\ntransformers: [it.yaml]")
    };
    let linked = project();
    std::os::unix::fs::symlink(&secret, format!("{}/apps/kustomization.yaml", linked.path())).unwrap();
    let cases = [
        (linked, "leads out"),
        (transformed(&secret), "is outside"),
        (transformed("https://example.invalid/a"), "would download"),
    ];
    for (project, cause) in cases {
        let run = project.run("", "check cluster");
        assert_says(&run, 2, &[cause]);
        assert!(!format!("{run:?}").contains("hunter2"));
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_path_of_another_repository_is_not_taken_for_a_folder_of_that_name() {
    let source = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: team}, spec: {url: 'https://example.invalid/team'}}";
    let team = kustomization("team", "./prod", "").replace("name: flux-system}", "name: team}");
    let project = Project::new()
        .file(".git/HEAD", "")
        .file("clusters/prod/team.yaml", team)
        .file("clusters/prod/source.yaml", source);
    assert_says(&project.run("", "check ."), 2, &["--fetch would download the Git repository team"]);
}

const AS_ROOT: &str = "{op: add, path: /spec/template/spec/securityContext, value: {runAsUser: 0}}";

#[test]
#[ignore = "needs helm and kustomize"]
fn the_patches_of_the_beta_versions_count() {
    let merged =
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {hostPID: true}}}}";
    for patches in [
        format!("patchesStrategicMerge: [{merged}]"),
        format!("patchesJson6902: [{{target: {{kind: Deployment, name: web}}, patch: [{AS_ROOT}]}}]"),
    ] {
        let rendered =
            repository(NO_IDS).file("web.yaml", release(&format!("  postRenderers: [kustomize: {{{patches}}}]\n")));
        let built = Project::new().file("apps.yaml", kustomization("apps", "./apps", &format!("  {patches}\n")));
        for project in [rendered, built.file("apps/web.yaml", deployment(""))] {
            assert_eq!(project.verdicts("."), ["shop/web refused"], "{patches}");
        }
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs kustomize"]
fn the_patches_of_an_installer_reach_a_kustomization_that_is_a_link() {
    let patches = format!("  patches: [{{target: {{kind: Deployment}}, patch: '- {AS_ROOT}'}}]\n");
    let project = Project::new()
        .file("cluster/apps.yaml", kustomization("apps", "./apps", &patches))
        .file("apps/web.yaml", deployment(""))
        .file("common.yaml", "resources: [web.yaml]");
    std::os::unix::fs::symlink("../common.yaml", format!("{}/apps/kustomization.yaml", project.path())).unwrap();
    assert_eq!(project.verdicts("cluster"), ["shop/web refused"]);
}

#[test]
#[ignore = "needs kustomize"]
fn many_threads_follow_the_releases_of_one_overlay_without_waiting_for_each_other() {
    let unfetched = release("").replace("GitRepository", "HelmRepository");
    let file =
        |file| String::from_iter((0..10).map(|it| unfetched.replace("name: web", &format!("name: web-{file}-{it}"))));
    let project = (0..10).fold(Project::new(), |project, name| project.file(&format!("{name}.yaml"), file(name)));
    let names = Vec::from_iter((0..10).map(|name| format!("{name}.yaml")));
    let project = project.file("kustomization.yaml", format!("resources: {names:?}"));
    assert_says(&run_command(project.clusterfit("check .").env("RAYON_NUM_THREADS", "64"), ""), 2, &["100 not judged"]);
}
