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
fn a_kustomization_that_is_not_built_is_no_pass_until_it_is_accepted() {
    let project = Project::new().file("web.yaml", deployment("")).file("kustomization.yaml", "resources: [web.yaml]");
    assert_says(&run_bare(&project, "check ."), 2, &["neither kustomize nor kubectl", "0 admitted", "2 not judged"]);
    // Its files are not what it builds, and so must not be printed for kubectl to apply.
    assert_eq!((run_bare(&project, "fix .").code, run_bare(&project, "fix .").stdout), (2, String::new()));
    let project = project.file("web.yaml", fixed_uid());
    assert_says(&run_bare(&project, "fix --write ."), 2, &["web.yaml is left as it is"]);
    assert_eq!(read(&format!("{}/web.yaml", project.path())), fixed_uid());
    let project = project.file("web.yaml", deployment(""));
    let remote = project.file("remote/kustomization.yaml", "components: ['https://example.invalid/a.yaml']");
    assert_says(&run_bare(&remote, "check remote web.yaml"), 2, &["would download", "example.invalid"]);
    let exception = "version: 1\nexceptions: [{rule: not-judged, file: remote, reason: It is checked upstream.}]";
    assert_says(&run_bare(&remote.file(".clusterfit.yaml", exception), "check remote"), 0, &["1 accepted"]);
}

#[test]
fn a_base_outside_the_repository_is_not_read() {
    let project = Project::new()
        .file("repo/.git/HEAD", "")
        .file("repo/kustomization.yaml", "resources: [../private]")
        .file("private/kustomization.yaml", "hunter2: [");
    let run = run_bare(&project, "check repo");
    assert_says(&run, 2, &["../private is outside the repository"]);
    assert_eq!(run.stderr, "");
}

#[test]
fn one_bad_file_is_reported_and_the_rest_is_judged() {
    let wrong_type = workload("bad", "securityContext: {runAsUser: nobody}");
    for bad in [
        "kind: Pod\nspec: [1".as_bytes(),
        b"kind: Pod\nspec: \xff",
        wrong_type.as_bytes(),
        b"kind: Pod\nmetadata: {}\nspec: {}",
    ] {
        let project = Project::new().file("bad.yaml", bad).file("web.yaml", fixed_uid());
        assert_says(&run_bare(&project, "check ."), 2, &["bad.yaml:", "1 object judged", "1 repairable"]);
    }
}
