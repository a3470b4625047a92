//! What holds on a machine with neither Helm nor kustomize.

use super::support::*;
use crate::support::*;

fn run_bare(project: &Project, arguments: &str) -> Run {
    run_command(project.clusterfit(arguments).env("PATH", project.path()).env_remove("HELM_BIN"), "")
}

#[test]
fn a_chart_asks_for_helm_and_the_rest_is_still_judged() {
    let project = Project::with_chart(FIXED_UID, COPIED).file("plain.yaml", deployment(""));
    assert_says(&run_bare(&project, "check shop"), 2, &["cannot render shop", "helm is not on PATH", "Install Helm"]);
    assert_says(&run_bare(&project, "check ."), 2, &["helm is not on PATH", "1 admitted"]);
}

#[test]
fn a_chart_in_a_repository_gets_the_command_that_fetches_it() {
    assert_says(&run_bare(&Project::new(), "check acme/redis"), 2, &["helm pull acme/redis"]);
    assert!(!run_bare(&Project::new(), "check acme/redis.yaml").stderr.contains("helm"));
}

#[test]
fn values_need_a_chart() {
    let project = Project::new().file("plain.yaml", deployment(""));
    assert_says(&run_bare(&project, "fix --format values plain.yaml"), 2, &["needs a chart"]);
    assert_says(&run_bare(&project, "check plain.yaml --set a=b"), 0, &["have no effect"]);
}

#[test]
fn a_kustomization_that_is_not_built_is_read_with_a_warning_that_fails_strict() {
    let project = Project::new().file("web.yaml", deployment("")).file("kustomization.yaml", "resources: [web.yaml]");
    assert_says(&run_bare(&project, "check ."), 0, &["neither kustomize nor kubectl", "not-judged"]);
    assert_eq!(run_bare(&project, "check . --strict").code, 1);
    let remote = project.file("kustomization.yaml", "resources: [web.yaml, 'https://example.invalid/a.yaml']");
    assert_says(&run_bare(&remote, "check ."), 0, &["would download", "example.invalid"]);
}

#[test]
fn one_bad_file_is_reported_and_the_rest_is_judged() {
    let wrong_type = workload("bad", "securityContext: {runAsUser: nobody}");
    for bad in ["a: [1".as_bytes(), b"a: \xff", wrong_type.as_bytes(), b"kind: Pod\nmetadata: {}\nspec: {}"] {
        let project = Project::new().file("bad.yaml", bad).file("web.yaml", fixed_uid());
        assert_says(&run_bare(&project, "check ."), 2, &["bad.yaml:", "1 object judged", "1 repairable"]);
    }
}

#[test]
fn what_flux_or_argo_would_render_is_not_judged() {
    for (api_version, kind) in [("helm.toolkit.fluxcd.io/v2", "HelmRelease"), ("argoproj.io/v1alpha1", "Application")] {
        let object = format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: a}}, spec: {{}}}}");
        let project = Project::new().file("a.yaml", object);
        assert_says(&run_bare(&project, "check ."), 0, &["not-judged", "1 not judged"]);
        assert_eq!(run_bare(&project, "check . --strict").code, 1);
    }
}
