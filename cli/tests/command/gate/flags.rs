//! The flags in the configuration file.

use super::project::Project;
use crate::support::*;

#[test]
fn the_file_is_found_from_below_and_its_paths_start_at_its_own_folder() {
    let project = Project::new("paths: [apps]\ncluster: [cluster.yaml]\nnamespace: shop");
    project.0.file("cluster.yaml", binding("nonroot-v2"));
    project.0.file("docs/deep/page.md", "");
    for folder in [".", "docs/deep"] {
        let run = project.run_in(folder, &["check"]);
        assert!(
            run.code == 0 && run.stdout.contains("nonroot-v2") && run.stdout.contains(".clusterfit.yaml"),
            "{run:?}"
        );
    }
    assert_eq!(project.run(&["check", "--no-config", "apps"]).code, 1);
}

#[test]
fn the_search_stops_at_the_root_of_the_repository() {
    let project = Project::new("colour: red");
    project.0.file("inner/.git/HEAD", "");
    assert_eq!(project.run_in("inner", &["check", "../apps"]).code, 1);
}

#[test]
fn the_command_line_wins() {
    let project = Project::new("paths: apps\nnamespace: shop\nformat: json");
    project.0.file("other.yaml", deployment(""));
    project.0.file("ci/other.yaml", "version: 1\npaths: [../other.yaml]\n");
    assert!(project.run(&["check"]).stdout.contains(r#""namespace": "shop""#));
    assert!(project.run(&["check", "-n", "mall"]).stdout.contains(r#""namespace": "mall""#));
    assert!(project.run(&["check", "--format", "short"]).stdout.starts_with("apps/web.yaml:10: error"));
    assert_eq!(project.run(&["check", "other.yaml"]).code, 0);
    assert_eq!(project.run(&["check", "--config", "ci/other.yaml"]).code, 0);
    assert_eq!(project.run(&["check", "--config", "absent.yaml"]).code, 2);
}

#[test]
fn a_switch_counts_for_every_subcommand_and_the_format_not_for_fix() {
    let project = Project::new("strict: true\nformat: short");
    project.0.file("apps/web.yaml", deployment("hostPID: true"));
    let fixed = project.run(&["fix", "apps"]);
    assert_eq!((fixed.code, fixed.stdout), (1, deployment("hostPID: true")));
    project.0.file(".clusterfit.yaml", "version: 1\nstrict: false\n");
    assert_eq!(project.run(&["fix", "apps"]).code, 0);
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let project = Project::new("");
    project
        .0
        .file(".clusterfit.yaml", "\u{feff}---\r\nversion: \"1\"\r\nopenshift: 4.20\r\nexceptions:\r\ncluster:\r\n");
    let run = project.run(&["check", "apps"]);
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (config, expected) in [
        ("namspace: shop", ".clusterfit.yaml:2: namspace is not a known key; did you mean namespace?"),
        ("\nasGroup: a", ".clusterfit.yaml:3: asGroup is not a known key; did you mean as-group?"),
        ("format: xml", ".clusterfit.yaml:2: invalid value 'xml' for format"),
        ("strict: maybe", ".clusterfit.yaml:2: invalid value 'maybe' for strict"),
        ("openshift: 3.11", ".clusterfit.yaml:2: invalid value '3.11' for openshift"),
        ("namespace: [a, b]", ".clusterfit.yaml:2: namespace takes one value"),
        ("strict: true\nstrict: false", ".clusterfit.yaml:3: strict is there twice"),
        ("paths: [[a]]", ".clusterfit.yaml:2: paths needs a text"),
        ("---\nstrict: true", ".clusterfit.yaml:3: the configuration must be one document"),
    ] {
        Project::new(config).assert_refused(expected);
    }
    let project = Project::new("");
    for (config, expected) in [("", "needs the line `version: 1`"), ("version: 2", ":1: version must be 1")] {
        project.0.file(".clusterfit.yaml", config);
        project.assert_refused(expected);
        assert_eq!([project.run(&["check", "--help"]).code, project.run(&["explain"]).code], [0, 0]);
    }
}

#[test]
fn a_checked_in_file_cannot_write_files_or_reach_the_network() {
    for config in [
        "write: true",
        "grant: true",
        "live: true",
        "pull: true",
        "kubeconfig: theirs.yaml",
        "paths: [oci://127.0.0.1:1/a]",
    ] {
        Project::new(config).assert_refused("on the command line");
    }
}

#[test]
fn the_help_lists_the_flags_of_the_output_under_their_own_heading() {
    for (command, flags) in [("check", ["--format <", "--verbose"]), ("fix", ["--format <", "--write"])] {
        let help = run(&[command, "-h"], "").stdout;
        let (_, output) = help.split_once("\nOutput:\n").unwrap();
        assert!(flags.iter().all(|flag| output.contains(flag)) && !output.contains("--owner"), "{help}");
    }
}
