//! `fix` changes the lines that it must, and no others.

use serde_json::json;

use crate::support::*;

#[track_caller]
fn assert_fixed(before: &str, after: &str, flags: &[&str]) {
    for line_end in ["\n", "\r\n"] {
        let fixed = run(&[&["fix", "-"], flags].concat(), before.replace('\n', line_end));
        assert_eq!((fixed.code, fixed.stdout), (0, after.replace('\n', line_end)), "{}", fixed.stderr);
    }
    assert_eq!(run(&[&["fix", "-"], flags].concat(), after).stdout, after);
}

#[test]
fn removals_keep_comments_order_quoting_and_line_ends() {
    let pod_specs = [
        (
            "securityContext:\n  # why\n  runAsUser: 1\n  'runAsNonRoot': yes  # é",
            "securityContext:\n  # why\n  'runAsNonRoot': yes  # é",
        ),
        (
            "securityContext:\n  runAsUser: 1  # nobody\n  runAsGroup: 1",
            "securityContext:\n  # nobody\n  runAsGroup: 1",
        ),
        ("securityContext:\n  runAsUser: 1\n  fsGroup: 1", "securityContext: {}"),
        ("securityContext:  # all\n  runAsUser: 1\n  fsGroup: 1", "securityContext:  # all\n  {}"),
        (
            "securityContext:\n  seLinuxOptions:\n    level: s0:c1,c2\n  runAsGroup: 1",
            "securityContext:\n  runAsGroup: 1",
        ),
        ("securityContext:\n  runAsUser: 2\n  runAsGroup: 1\n  runAsUser: 1", "securityContext:\n  runAsGroup: 1"),
        ("securityContext: {runAsUser: 1, runAsGroup: 1, fsGroup: 1}", "securityContext: {runAsGroup: 1}"),
        ("securityContext: { runAsGroup: 1, runAsUser: 1, fsGroup: 1 }", "securityContext: { runAsGroup: 1 }"),
        ("securityContext: {runAsUser: 1, fsGroup: 1}", "securityContext: {}"),
        ("securityContext: {runAsGroup: 1, seLinuxOptions: {}}", "securityContext: {runAsGroup: 1}"),
        (
            "securityContext:\n  runAsUser: &id 1\n  runAsGroup: *id\n  fsGroup: *id",
            "securityContext:\n  runAsGroup: 1",
        ),
        (
            "initContainers:\n- securityContext: &shared\n    runAsUser: 1\n- securityContext: *shared\n- securityContext:\n    <<: *shared",
            "initContainers:\n- securityContext: &shared {}\n- securityContext: *shared\n- securityContext:\n    <<: *shared",
        ),
    ];
    let untouched = "---\n# Source: other.yaml\napiVersion: v1\nkind:   ConfigMap\nmetadata: {name: \"a\"}\ndata:\n  mode: |\n    0644\n";
    for (before, after) in pod_specs {
        assert_fixed(&(deployment(before) + untouched), &(deployment(after) + untouched), &[DROP_IDS]);
    }
}

#[test]
fn comments_inside_what_is_removed_stay() {
    let pod_specs = [
        (
            "securityContext:\n  seLinuxOptions: #a\n    #b\n    level: 's0:c1 #no' #c\n  runAsGroup: 1",
            "securityContext:\n  #a\n  #b\n  #c\n  runAsGroup: 1",
        ),
        ("securityContext: {runAsUser: 1, #a\n  runAsGroup: 1}", "securityContext: { #a\n  runAsGroup: 1}"),
        ("securityContext: {runAsGroup: 1 #a\n  , runAsUser: 1}", "securityContext: {runAsGroup: 1 #a\n}"),
    ];
    for (before, after) in pod_specs {
        let run = run(&["fix", "-", DROP_IDS], deployment(before));
        let trimmed = |text: &str| Vec::from_iter(text.lines().map(|line| line.trim().to_owned()));
        assert_eq!((run.code, trimmed(&run.stdout)), (0, trimmed(&deployment(after))));
    }
}

#[test]
fn an_anchor_that_must_stay_is_spelt_out_where_it_must_not() {
    let anchor = "x-other: &shared {runAsUser: 1, runAsGroup: 1}\n";
    let pod_specs = [
        ("securityContext: *shared", r#"securityContext: {"runAsGroup": 1}"#),
        (
            "securityContext:\n  <<: *shared\n  runAsNonRoot: true",
            "securityContext:\n  <<: {\"runAsGroup\": 1}\n  runAsNonRoot: true",
        ),
    ];
    for (before, after) in pod_specs {
        assert_fixed(
            &format!("{anchor}{}", deployment(before)),
            &format!("{anchor}{}", deployment(after)),
            &[DROP_IDS],
        );
    }
}

#[test]
fn a_document_that_cannot_be_edited_in_place_is_written_anew_with_a_warning() {
    let run =
        run(&["fix", "-", DROP_IDS], deployment("securityContext:\n  ?  # why\n    runAsUser\n  : 1\n  runAsGroup: 1"));
    assert!(run.stdout.starts_with("# why\n") && run.stderr.contains("written anew"), "{run:?}");
    assert_eq!(as_json(&run.stdout), as_json(&deployment("securityContext: {runAsGroup: 1}")));
}

#[test]
fn an_empty_stream_passes_and_is_never_blank() {
    let comments = "\n---\n# Source: chart/templates/empty.yaml\n";
    assert_fixed(comments, comments, &["--strict"]);
    let blank = run(&["fix", "-", "--strict"], "");
    assert_eq!((blank.code, blank.stdout.as_str()), (0, "# There are no manifests.\n"));
    assert_refused(&["fix", "-"], "Error: no such chart\n", "no manifests");
}

#[test]
fn entries_of_a_list_go_one_by_one() {
    let folder = Folder::new();
    let settings = folder.file(
        "s.yaml",
        "pods: {profiles: [{name: a, supplementalGroups: {rule: MustRunAs, ranges: [{min: 2, max: 2}]}}]}",
    );
    for (before, after) in [(" [1, 2, 3]", " [2]"), ("\n  - 1\n  - 2 # kept\n  - 3", "\n  - 2 # kept")] {
        let with = |groups| deployment(&format!("securityContext:\n  supplementalGroups:{groups}"));
        assert_fixed(&with(before), &with(after), &["--settings", &settings]);
    }
}

#[test]
fn json_stays_json() {
    let (before, after) = (as_json(&fixed_uid()), as_json(&repaired()));
    assert_fixed(&format!("{before:#}\n"), &format!("{after:#}\n"), &[]);
    assert_eq!(serde_json::from_str(&run(&["fix", "-"], before.to_string()).stdout).ok(), Some(after));
}

#[test]
fn a_pin_is_added_in_the_style_around_it() {
    let folder = Folder::new();
    let settings = folder.file("s.yaml", "pods: {images: {users: {app: '1001'}}}");
    let with =
        |metadata: &str| deployment("").replace("    spec:", &format!("{metadata}    spec:")) + &binding("nonroot-v2");
    let styles = [
        ("", "    metadata:\n      annotations:\n        openshift.io/required-scc: nonroot-v2\n"),
        (
            "    metadata:\n      annotations:\n        a: b\n",
            "    metadata:\n      annotations:\n        openshift.io/required-scc: nonroot-v2\n        a: b\n",
        ),
        (
            "    metadata:\n      annotations:\n",
            "    metadata:\n      annotations: {\"openshift.io/required-scc\": \"nonroot-v2\"}\n",
        ),
        (
            "    metadata: {annotations: {}}\n",
            "    metadata: {annotations: {\"openshift.io/required-scc\": \"nonroot-v2\"}}\n",
        ),
        (
            "    metadata: {name: a}\n",
            "    metadata: {\"annotations\": {\"openshift.io/required-scc\": \"nonroot-v2\"}, name: a}\n",
        ),
    ];
    for (before, after) in styles {
        assert_fixed(&with(before), &with(after), &["--settings", &settings]);
    }
    let patches =
        run(&["fix", "-", "--settings", &settings, "--format", "kustomize"], with("    metadata: {name: a}\n")).stdout;
    let operation = json!([{ "op": "add", "path": "/spec/template/metadata/annotations", "value": { "openshift.io/required-scc": "nonroot-v2" } }]);
    assert_eq!(as_json(as_json(&patches)["patches"][0]["patch"].as_str().unwrap()), operation);
}

#[test]
fn a_blocking_reference_is_unblocked() {
    let tenant = read(&in_repository("examples/tenant/manifests.yaml"));
    let flags = ["--cluster", &in_repository("examples/tenant/cluster.yaml"), "--as", "alice"];
    assert_fixed(&tenant, &tenant.replace("blockOwnerDeletion: true", "blockOwnerDeletion: false"), &flags);
}

#[test]
fn what_is_left_goes_to_standard_error_and_fails_only_under_strict() {
    let root = fixed_uid().replace("65534", "0");
    let lenient = run(&["fix", "-"], &root);
    assert!(
        lenient.code == 0 && lenient.stdout == root && lenient.stderr.starts_with("not repaired: <stdin>:10:"),
        "{lenient:?}"
    );
    assert_eq!(run(&["fix", "-", "--strict"], &root).code, 1);
}

#[test]
fn several_files_come_out_as_one_stream() {
    let folder = Folder::new();
    folder.file("a.yaml", format!("\u{feff}{}", fixed_uid().trim_end()));
    folder.file("b.json", as_json(&fixed_uid()).to_string());
    folder.file("c.json", format!("{0}{0}", as_json(&fixed_uid())).replace("\"app\"}", "\"\\ud83d\\ude00\"}"));
    assert_eq!(check(run(&["fix", folder.path()], "").stdout, &[]).summary(), [IN_USER_NAMESPACE; 4]);
}

#[test]
#[cfg(unix)]
fn write_keeps_the_byte_order_mark_the_mode_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let (file, link) =
        (folder.file("web.yaml", format!("\u{feff}{}", fixed_uid())), format!("{}/link.yaml", folder.path()));
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    let written = run(&["fix", "--write", &link], "");
    assert_eq!((written.code, written.stdout.as_str()), (0, ""));
    assert_eq!(read(&file), format!("\u{feff}{}", repaired()));
    assert_eq!(std::fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(std::fs::symlink_metadata(&link).unwrap().is_symlink());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn nothing_is_written_or_printed_if_one_file_fails() {
    let quoted = fixed_uid().replace("65534", "'1'");
    for (other, problem) in
        [("apiVersion: v1\nkind: Pod\na: b: c", "not valid YAML"), (&quoted, "b.yaml:10: Deployment web")]
    {
        let folder = Folder::new();
        let files = [folder.file("a.yaml", fixed_uid()), folder.file("b.yaml", other)];
        assert_refused(&["fix", "--write", folder.path()], "", problem);
        assert_refused(&["fix", folder.path()], "", problem);
        assert_eq!(files.map(|file| read(&file)), [fixed_uid(), other.to_owned()]);
    }
    assert_refused(&["fix", "--write", "-"], fixed_uid(), "needs files");
}
