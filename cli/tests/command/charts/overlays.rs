//! Kustomizations are built, and overlays are judged in place of their fragments.

use super::support::*;
use crate::support::*;

const ADDS_ROOT: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n      securityContext:\n        runAsUser: 0\n";

fn repository(base: &str) -> Project {
    Project::new().file("base/web.yaml", base).file("base/kustomization.yaml", "resources: [web.yaml]")
}

fn adding_root() -> Project {
    repository(&deployment(""))
        .file("prod/root.yaml", ADDS_ROOT)
        .file("prod/kustomization.yaml", "resources: [../base]\nnamePrefix: prod-\npatches: [{path: root.yaml}]")
}

#[test]
#[ignore = "needs kustomize"]
fn a_finding_points_at_the_patch_that_set_it() {
    assert_eq!(adding_root().places("", "prod"), ["run-as-user prod/root.yaml:8 -"]);
    let inline = "resources: [../base]\npatches:\n- target: {kind: Deployment}\n  patch: |\n    - op: add\n      \
                  path: /spec/template/spec/hostPID\n      value: true\n";
    let project = repository(&fixed_uid()).file("prod/kustomization.yaml", inline);
    let mut places = project.places("", "prod");
    places.sort();
    assert_eq!(places, ["host-access prod/kustomization.yaml:7 -", "run-as-user base/web.yaml:10 -"]);
}

#[test]
#[ignore = "needs kubectl"]
fn kubectl_builds_where_kustomize_is_missing() {
    let project = adding_root();
    let tools = Folder::new();
    std::os::unix::fs::symlink(which::which("kubectl").unwrap(), format!("{}/kubectl", tools.path())).unwrap();
    assert_says(&run_command(project.clusterfit("check prod").env("PATH", tools.path()), ""), 1, &["prod-web"]);
}

#[test]
#[ignore = "needs kustomize"]
fn a_base_is_judged_only_through_its_overlays_unless_it_is_named() {
    let removal = "resources: [../base]\npatches:\n- target: {kind: Deployment}\n  \
                   patch: '- {op: remove, path: /spec/template/spec/securityContext/runAsUser}'";
    let project = repository(&fixed_uid()).file("prod/kustomization.yaml", removal);
    assert_says(&project.run("", "check ."), 0, &["1 object judged: 1 admitted"]);
    assert_says(&project.run("", "check base"), 1, &["1 repairable"]);
}

#[test]
#[ignore = "needs kustomize"]
fn the_grant_of_one_overlay_does_not_admit_the_pods_of_another() {
    let project = repository(&fixed_uid())
        .file("dev/grant.yaml", binding("nonroot-v2"))
        .file("dev/kustomization.yaml", "resources: [../base, grant.yaml]")
        .file("prod/kustomization.yaml", "resources: [../base]");
    assert_says(&project.run("", "check ."), 1, &["1 admitted, 1 repairable"]);
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_that_does_not_build_spares_the_others() {
    let project = adding_root()
        .file("dev/kustomization.yaml", "resources: [../base, missing.yaml]")
        .file("flux/kustomization.yaml", "resources: [../base/web.yaml]");
    let parts = ["cannot build dev", "missing.yaml", "--load-restrictor", "prod-web", "1 object judged"];
    assert_says(&project.run("", "check dev flux prod"), 2, &parts);
}

#[test]
#[ignore = "needs kustomize"]
fn the_printed_patches_repair_an_overlay_that_renames_its_objects() {
    let overlay = "resources: [../base]\nnamePrefix: prod-\nnamespace: shop\n";
    let project = repository(&fixed_uid()).file("prod/kustomization.yaml", overlay);

    let patches = project.run("", "fix --format kustomize prod").stdout;
    let project = project.file("prod/kustomization.yaml", format!("{overlay}{patches}"));
    assert_says(&project.run("", "check prod"), 0, &["1 admitted"]);
}

#[test]
#[ignore = "needs kustomize"]
fn a_file_that_no_kustomization_uses_is_judged_and_grants_nothing_to_the_overlay() {
    let project = Project::new()
        .file("kustomization.yaml", "resources: [web.yaml]")
        .file("web.yaml", fixed_uid())
        .file("forgotten.yaml", binding("nonroot-v2"))
        .file("jobs/job.json", as_json(&workload("job", "hostPID: true")).to_string())
        .file("option/kustomization.yaml", "{kind: Component, resources: [extra.yaml], patches: [{path: patch.yaml}]}")
        .file("option/extra.yaml", workload("extra", "hostIPC: true"))
        .file("option/patch.yaml", workload("web", "hostNetwork: true"));
    assert_eq!(
        project.places("", "."),
        ["host-access ./jobs/job.json:1 -", "run-as-user ./web.yaml:10 -", "host-access ./option/extra.yaml:8 -"]
    );
    let fixed = project.run("", "fix --strict .");
    assert!(fixed.code == 1 && !fixed.stdout.contains("hostPID") && fixed.stderr.contains("job.json"), "{fixed:?}");
    let granted = project.run("", "grant .").stdout;
    assert!(granted.contains("nonroot-v2") && !granted.contains("allowHostPID"), "{granted}");
}

#[test]
#[ignore = "needs kustomize"]
fn an_exception_for_a_file_of_a_base_holds_in_every_command() {
    let release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db}}";
    let project = Project::new()
        .file("base/kustomization.yaml", "resources: [web.yaml, db.yaml]")
        .file("base/web.yaml", fixed_uid())
        .file("base/db.yaml", release)
        .file("prod/kustomization.yaml", "resources: [../base]");
    let commands = ["fix prod", "fix --grant prod", "fix --format kustomize prod", "grant prod"];
    assert_eq!(commands.map(|command| project.run("", command).code), [2; 4]);
    let exception = "version: 1\nexceptions: [{rule: not-judged, file: base/db.yaml, reason: Checked elsewhere.}]";
    let project = project.file(".clusterfit.yaml", exception);
    assert_eq!(commands.map(|command| project.run("", command).code), [0; 4]);
}

#[test]
#[ignore = "needs kustomize"]
fn a_base_is_not_patched_behind_the_backs_of_its_overlays() {
    let project = Project::new()
        .file("base/kustomization.yaml", "resources: [web.yaml]")
        .file("base/web.yaml", fixed_uid())
        .file("prod/kustomization.yaml", "resources: [../base]");
    assert_says(&project.run("", "fix --format kustomize base --into base"), 2, &["prod/kustomization.yaml builds on"]);
    assert_eq!(read(&format!("{}/base/kustomization.yaml", project.path())), "resources: [web.yaml]");
    for input in ["base", "base/web.yaml"] {
        assert_says(&project.run("", &format!("fix --format kustomize {input}")), 0, &["\n---\n", "kind: Component"]);
    }
}
