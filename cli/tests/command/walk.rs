//! What a walk makes of the files in a repository.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use crate::support::*;

/// Files of other tools that cannot be read as manifests, or that have some of their keys.
const NEIGHBOURS: [&[u8]; 16] = [
    b"{\n  // Comments are allowed here.\n  \"compilerOptions\": {\"strict\": true, /* x */},\n}",
    b"{% for host in hosts %}\n- name: {{ host }}\n{% endfor %}\n",
    b"releases:\n{{ range .Values.apps }}\n- name: {{ . }}\n  target:\n    apiVersion: apps/v1\n    kind: Deployment\n{{ end }}\n",
    b"{\"panels\": [{\"legendFormat\": \"{{pod}}\", \"kind\": \"Row\"}], \"__inputs\": [${DS}]}",
    b"apiVersion: 1\ndatasources:\n- url: {{ url }}\n",
    b"kind: Dashboard\nmetadata: {name: a}\nspec: {panels: {}}\n",
    b"apiVersion: backstage.io/v1alpha1\nkind: Component\nmetadata:\n  name: ${{ values.name }}\n",
    b"apiVersion: v2\nname: {{ cookiecutter.name }}\n",
    b"metadata: {title: a}\nspec: {}\n",
    b"$ANSIBLE_VAULT;1.1;AES256\n6638\n",
    b"name: caf\xe9\n",
    b"\x00\x01\xff\xfe\x80",
    b"{\"a\": 1}\n{\"a\":",
    b"a: *missing\n",
    b"replicas: 2\n",
    b"",
];

/// Manifests that cannot be judged as they are.
fn spoiled() -> Vec<Vec<u8>> {
    let (whole, json) = (fixed_uid(), as_json(&fixed_uid()).to_string());
    let texts = [
        whole.replace("65534", "{{ .Values.uid }}"),
        whole.replace("65534", "${UID}"),
        format!("{{% if enabled %}}\n{whole}{{% endif %}}\n"),
        format!("{{{{ include \"header\" . }}}}\n{}", &whole[whole.find("spec:").unwrap()..]),
        whole.replace("apps/v1", "{{ include \"version\" . }}").replace("Deployment", "{{ .Values.kind }}"),
        whole.replace("  ", "\t"),
        whole.replace("apiVersion: apps/v1\n", ""),
        whole.replace("kind: Deployment\n", ""),
        whole.replace("Deployment", "Deploymnet"),
        whole.lines().map(|line| format!("    {line}\r\n")).collect::<String>() + "    a: b: c",
        format!("<<<<<<< HEAD\n{whole}=======\n"),
        format!("```yaml\n{whole}```\n"),
        format!("a: 1\n---\n{whole}a: [\n"),
        format!("// A comment.\n{json}"),
        json[..json.len() - 1].to_owned(),
    ];
    let utf16_without_mark = whole.bytes().flat_map(|byte| [byte, 0]).collect();
    texts
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16_without_mark, [b"# caf\xe9\n", whole.as_bytes()].concat()])
        .collect()
}

fn report(arguments: &[&str]) -> (i32, Value) {
    let run = run(&[&["check", "--format", "json"], arguments].concat(), "");
    (run.code, serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}")))
}

/// Each thing that the report says of a file: `judged`, `unread`, or why it or a folder around it was passed over.
fn fates(report: &Value, file: &str) -> Vec<String> {
    let entries = |list: &str| report[list].as_array().unwrap().iter();
    let named = |list, fate: &'static str| entries(list).filter(|it| it["file"] == file).map(move |_| fate);
    let around = entries("passedOver").filter(|it| Path::new(file).starts_with(it["path"].as_str().unwrap()));
    let reasons = around.map(|it| it["reason"].as_str().unwrap());
    named("objects", "judged")
        .map(String::from)
        .chain(named("unread", "unread").map(String::from))
        .chain(reasons.map(String::from))
        .collect()
}

#[test]
fn every_file_is_judged_reported_or_passed_over_for_a_stated_reason() {
    let folders = [
        ("app", None),
        ("vendor", None),
        ("a b", None),
        (".cache", Some("hidden")),
        ("build", Some("ignored")),
        ("testdata", Some("excluded")),
        ("node_modules", Some("dependencies")),
    ];
    let endings = [("yaml", None), ("YML", None), ("json", None), ("local.yaml", Some("ignored"))];
    let (mut random, spoiled) = (TestRng::from_seed(RngAlgorithm::ChaCha, &[19; 32]), spoiled());
    for round in 0..12 {
        let folder = Folder::new();
        if round % 2 == 0 {
            folder.file(".git/HEAD", "");
        }
        folder.file(".gitignore", "build/\n*.local.yaml\n");
        let config = folder.file(".clusterfit.yaml", "version: 1\nexclude: [testdata]");
        let mut expected = vec![(folder.file("web.yaml", deployment("")), "judged")];
        for number in 0..random.random_range(1..60) {
            let path =
                Vec::from_iter((0..random.random_range(0..3)).map(|_| folders[random.random_range(0..folders.len())]));
            let (ending, by_name) = endings[random.random_range(0..endings.len())];
            let (content, by_content) = match random.random_range(0..4) {
                0 => (deployment("").into_bytes(), "judged"),
                1 if round % 3 > 0 => (spoiled[random.random_range(0..spoiled.len())].clone(), "unread"),
                _ => (NEIGHBOURS[random.random_range(0..NEIGHBOURS.len())].to_vec(), "no-manifest"),
            };
            let name =
                String::from_iter(path.iter().map(|(name, _)| format!("{name}/"))) + &format!("{number}.{ending}");
            let fate = path.iter().find_map(|(_, fate)| *fate).or(by_name).unwrap_or(by_content);
            expected.push((folder.file(&name, content), fate));
        }
        let (code, report) = report(&["--config", &config, folder.path()]);
        for (file, fate) in &expected {
            assert_eq!(fates(&report, file), [*fate], "{}", String::from_utf8_lossy(&std::fs::read(file).unwrap()));
        }
        assert_eq!(code, if expected.iter().any(|(_, fate)| *fate == "unread") { 2 } else { 0 });
    }
}

#[test]
fn a_spoiled_manifest_is_named_and_a_neighbour_is_not() {
    let folder = Folder::new();
    let all = spoiled().into_iter().map(|it| (it, "unread")).chain(NEIGHBOURS.map(|it| (it.to_vec(), "no-manifest")));
    let files = Vec::from_iter(all.enumerate().map(|(at, (it, fate))| (folder.file(&format!("{at}.yaml"), it), fate)));
    folder.file("web.yaml", deployment(""));
    let (_, report) = report(&[folder.path()]);
    for (file, fate) in files {
        assert_eq!(fates(&report, &file), [fate], "{}", String::from_utf8_lossy(&std::fs::read(&file).unwrap()));
    }
}

#[test]
fn what_is_named_is_read_whatever_would_pass_it_over() {
    let folder = Folder::new();
    folder.file(".git/HEAD", "");
    folder.file(".gitignore", "out/*.yaml");
    let (file, other) = (folder.file("out/web.yaml", fixed_uid()), folder.file("tsconfig.json", NEIGHBOURS[0]));
    assert_eq!(report(&[&file, "--exclude", "*.yaml"]).0, 1);
    assert_eq!(report(&[&format!("{}/out", folder.path())]).0, 1);
    assert_eq!(report(&[&file, &other]).0, 2);
    folder.file("web.yaml", deployment(""));
    let whole = run(&["check", folder.path()], "");
    assert!(whole.code == 0 && whole.stdout.contains(&format!("since Git ignores them: {file}.")), "{whole:?}");
}

#[test]
fn a_link_out_of_the_repository_is_reported_and_not_read() {
    let folder = Folder::new();
    folder.file("repo/.git/HEAD", "");
    folder.file("repo/web.yaml", deployment(""));
    let (outside, repository) = (folder.file("private/a.yaml", fixed_uid()), format!("{}/repo", folder.path()));
    symlink(&outside, format!("{repository}/a.yaml")).unwrap();
    symlink("../private", format!("{repository}/b")).unwrap();
    let (code, found) = report(&[&repository]);
    assert_eq!((code, found["unread"].as_array().unwrap().len(), &found["summary"]["judged"]), (2, 2, &1.into()));
    let (code, found) = report(&[&repository, &format!("{}/private", folder.path())]);
    assert_eq!((code, &found["summary"]["judged"]), (1, &2.into()));
}

#[test]
#[ignore = "needs git"]
fn a_file_that_git_tracks_is_not_ignored() {
    let folder = Folder::new();
    folder.file(".gitignore", "build");
    let files =
        ["app/web.yaml", "app/build/tracked.yaml", "app/build/new.yaml"].map(|name| folder.file(name, fixed_uid()));
    for arguments in [&["init", "--quiet"][..], &["add", "--force", &files[1]]] {
        assert_eq!(run_command(Command::new("git").args(arguments).current_dir(folder.path()), "").code, 0);
    }
    let (_, report) = report(&[&format!("{}/app", folder.path())]);
    assert_eq!(files.map(|file| fates(&report, &file)), [["judged"], ["judged"], ["ignored"]]);
}
