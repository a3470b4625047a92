//! `fix --format kustomize`: patches that add to a kustomization, and never replace what it has.

use std::process::Command;

use serde_json::json;

use crate::support::*;

const OWN_PATCH: &str = "- target: {kind: Deployment}\n  patch: |-\n    - {op: add, path: /spec/replicas, value: 3}\n";
const NEW_PATCH: &str = "- target:\n    group: apps\n    version: v1\n    kind: Deployment\n    name: web\n  patch: |\n    \
                         - {op: add, path: \"/spec/template/spec/hostUsers\", value: false}\n";

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}\n")).collect()
}

/// Kustomizations as people write them, before and after.
fn kustomizations() -> Vec<(String, String)> {
    let head = "# Ours.\nresources: [web.yaml]\n";
    let (own, new, tail) = (indented(OWN_PATCH), indented(NEW_PATCH), "\n# Last.\nnamePrefix: my-\n");
    let crlf = |text: String| text.replace('\n', "\r\n");
    vec![
        (head.trim_end().into(), format!("{head}patches:\n{}", NEW_PATCH.trim_end())),
        (format!("{head}patches: []\n"), format!("{head}patches:\n{NEW_PATCH}")),
        (format!("patches:\n{head}"), format!("{head}patches:\n{NEW_PATCH}")),
        (format!("{head}patches:\n{OWN_PATCH}"), format!("{head}patches:\n{OWN_PATCH}{NEW_PATCH}")),
        (format!("{head}patches:\n{own}{tail}"), format!("{head}patches:\n{own}{new}{tail}")),
        (crlf(format!("{head}patches:\n{OWN_PATCH}")), crlf(format!("{head}patches:\n{OWN_PATCH}{NEW_PATCH}"))),
    ]
}

fn fix_into(folder: &Folder, input: &str) -> Run {
    run(&["fix", "--format", "kustomize", input, "--into", folder.path()], "")
}

#[test]
#[ignore = "needs kubectl"]
fn into_adds_to_the_patches_once_and_keeps_every_other_byte() {
    for (before, after) in kustomizations() {
        let folder = Folder::new();
        let (manifest, file) = (folder.file("web.yaml", fixed_uid()), folder.file("kustomization.yaml", before));
        for said in ["added 1 patch", "needs no new patch"] {
            let run = fix_into(&folder, &manifest);
            assert!(run.code == 0 && run.stdout.is_empty() && run.stderr.contains(said), "{run:?}");
            assert_eq!(read(&file), after);
        }
    }
}

#[test]
#[ignore = "needs kubectl"]
fn into_changes_nothing_unless_the_result_builds_and_is_repaired() {
    let adds_uid = "- {op: add, path: /spec/template/spec/securityContext/runAsUser, value: 7}";
    let refusals = [
        (format!("patches:\n{OWN_PATCH}patches: []\n"), "kustomization.yaml:6: this is a second `patches:`"),
        ("patches: {path: a.yaml}\n".into(), "kustomize cannot build"),
        ("spec: {}\n".into(), "is not a kustomization"),
        ("---\nresources: []\n".into(), "one document"),
        ("components: ['https://example.invalid/a']\n".into(), "would download"),
        (
            format!("patchesJson6902: [{{target: {{kind: Deployment, name: web}}, patch: '{adds_uid}'}}]\n"),
            "undoes them",
        ),
    ];
    for (rest, problem) in refusals {
        let (folder, text) = (Folder::new(), format!("resources: [web.yaml]\n{rest}"));
        let (_, file) = (folder.file("web.yaml", fixed_uid()), folder.file("kustomization.yaml", &text));
        let run = fix_into(&folder, folder.path());
        assert!(run.code == 2 && run.stderr.contains(problem) && !run.stderr.contains("repaired:"), "{run:?}");
        assert_eq!(read(&file), text);
    }
    assert!(fix_into(&Folder::new(), "-").stderr.contains("no kustomization in"));
}

#[test]
#[ignore = "needs kubectl"]
fn a_patch_spares_a_renamed_copy_of_its_object() {
    let removes_uid = "- {op: remove, path: /spec/template/spec/securityContext/runAsUser}";
    let is_repaired = format!("patches: [{{target: {{kind: Deployment}}, patch: '{removes_uid}'}}]");
    for (canary, added) in
        [("nameSuffix: -canary".into(), "2 patches"), (format!("namePrefix: a-\n{is_repaired}"), "1 patch")]
    {
        let folder = Folder::new();
        folder.file("base/web.yaml", fixed_uid());
        folder.file("base/kustomization.yaml", "resources: [web.yaml]");
        folder.file("canary/kustomization.yaml", format!("resources: [../base]\n{canary}"));
        let file =
            folder.file("overlays/prod/kustomization.yaml", "resources: [../../base, ../../canary]\nnamePrefix: p-");
        let fixed = run(&["fix", "--strict", "--format", "kustomize", &file, "--into", &file], "");
        assert!(fixed.code == 0 && fixed.stderr.contains(added), "{fixed:?}");
        assert_eq!(run(&["check", &file], "").code, 0);
    }
}

#[test]
#[ignore = "needs kubectl"]
fn appending_what_is_printed_never_replaces_patches() {
    for (input, is_repaired) in [(".", true), ("web.yaml", true), ("elsewhere/copy.yaml", false)] {
        let (folder, own) = (Folder::new(), format!("resources: [web.yaml]\npatches:\n{}", OWN_PATCH.trim_end()));
        folder.file("web.yaml", fixed_uid());
        folder.file("elsewhere/copy.yaml", fixed_uid());
        folder.file("kustomization.yaml", &own);
        let printed = run(&["fix", "--format", "kustomize", &format!("{}/{input}", folder.path())], "");
        folder.file("kustomization.yaml", own + &printed.stdout);
        let result = built(&folder);
        assert!(result.contains("replicas: 3"), "{input}: {printed:?}");
        assert_eq!(result.contains("hostUsers"), is_repaired, "{input}: {printed:?}");
        assert_eq!(printed.stderr.contains("use --into"), !is_repaired, "{input}: {printed:?}");
    }
}

/// What the real kustomize makes of the folder.
pub fn built(folder: &Folder) -> String {
    let run = run_command(Command::new("kubectl").args(["kustomize", folder.path()]), "");
    assert_eq!(run.code, 0, "{run:?}");
    run.stdout
}

#[test]
#[ignore = "needs kubectl"]
fn kustomize_applies_both_its_own_patches_and_ours() {
    let in_flow = json!({ "resources": ["web.yaml"], "patches": as_json(OWN_PATCH) }).to_string();
    for before in kustomizations().into_iter().map(|(before, _)| before).chain([in_flow]) {
        // The manifest by itself, and as the kustomization builds it.
        for input in ["web.yaml", "."] {
            let folder = Folder::new();
            folder.file("web.yaml", fixed_uid());
            folder.file("kustomization.yaml", &before);
            assert_eq!(fix_into(&folder, &format!("{}/{input}", folder.path())).code, 0);
            let result = built(&folder);
            assert_eq!(check(&result, &[]).summary(), [IN_USER_NAMESPACE], "{before}");
            assert_eq!(result.contains("replicas: 3"), before.contains("replicas"), "{before}");
        }
    }
}
