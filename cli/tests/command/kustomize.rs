//! `fix --format kustomize`: patches that add to a kustomization, and never replace what it has.

use std::fs::File;
use std::process::Command;

use serde_json::json;

use crate::support::*;

const OWN_PATCH: &str = "- target: {kind: Deployment}\n  patch: |-\n    - {op: add, path: /spec/replicas, value: 3}\n";
const NEW_PATCH: &str = "- target:\n    group: apps\n    version: v1\n    kind: Deployment\n    name: web\n  patch: |\n    \
                         - {op: remove, path: \"/spec/template/spec/securityContext/runAsUser\"}\n";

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
fn into_changes_nothing_that_is_not_a_sound_kustomization() {
    let refusals = [
        (format!("patches:\n{OWN_PATCH}patches: []\n"), "kustomization.yaml:5: this is a second `patches:`"),
        ("patches: {path: a.yaml}\n".into(), "patches must be a list"),
        (fixed_uid(), "this is not a kustomization"),
        ("resources: []\n---\nresources: []\n".into(), "one document"),
    ];
    for (text, problem) in refusals {
        let folder = Folder::new();
        let file = folder.file("kustomization.yaml", &text);
        assert_refused(&["fix", "--format", "kustomize", "-", "--into", &file], fixed_uid(), problem);
        assert_eq!(read(&file), text);
    }
    assert_refused(
        &["fix", "--format", "kustomize", "-", "--into", Folder::new().path()],
        fixed_uid(),
        "no kustomization in",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn appending_works_until_it_would_replace_patches() {
    let folder = Folder::new();
    let (manifest, file) =
        (folder.file("web.yaml", fixed_uid()), folder.file("kustomization.yaml", "resources: [web.yaml]"));
    for (code, said) in [(0, ""), (2, "already has patches")] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clusterfit"));
        command
            .args(["fix", "--format", "kustomize", &manifest])
            .stdout(File::options().append(true).open(&file).unwrap());
        let output = command.output().unwrap();
        assert!(
            output.status.code() == Some(code) && String::from_utf8_lossy(&output.stderr).contains(said),
            "{output:?}"
        );
        assert_eq!(read(&file), format!("resources: [web.yaml]\npatches:\n{NEW_PATCH}"));
    }
    assert!(run(&["fix", "--format", "kustomize", &manifest], "").stderr.contains("use --into"));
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
            assert_eq!(check(&result, &[]).summary(), [ADMITTED], "{before}");
            assert_eq!(result.contains("replicas: 3"), before.contains("replicas"), "{before}");
        }
    }
}
