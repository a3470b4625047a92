//! The text report on many workloads, and where annotations land.

use serde_json::json;

use super::project::Project;
use crate::support::*;

fn text(yaml: &str, flags: &[&str]) -> String {
    run(&[&["check", "-", "-n", "shop"], flags].concat(), yaml).stdout
}

fn workloads(count: usize, spec: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| deployment(&spec(number)).replace(": web", &format!(": web-{number}")) + "---\n").collect()
}

/// The cells of the workload's row in the table.
fn row<'t>(text: &'t str, workload: &str) -> Vec<&'t str> {
    let line = text.lines().find(|line| line.starts_with(&format!("{workload}  "))).unwrap_or_else(|| panic!("{text}"));
    line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect()
}

#[test]
fn each_cause_and_each_cure_is_said_once_with_the_workloads_that_it_hits() {
    let ids = |number: usize| format!("securityContext: {{runAsUser: 1001{}}}", [", fsGroup: 1001", ""][number % 2]);
    let said = text(&workloads(12, ids), &["--verbose"]);
    for once in ["error[run-as-user]", "error[fs-group]", "`clusterfit fix` repairs this", "its own range of IDs"] {
        assert_eq!(said.matches(once).count(), 1, "{once}: {said}");
    }
    let (causes, _) = said.split_once("WORKLOAD").unwrap();
    assert!((0..12).all(|number| causes.contains(&format!("Deployment web-{number}"))), "{said}");
    assert!(said.lines().count() < 60, "{said}");
}

#[test]
fn each_account_gets_the_command_that_it_needs() {
    let spec = |number| format!("securityContext: {{runAsUser: {}}}", if number == 2 { 0 } else { 1001 });
    let said = text(&workloads(3, spec), &["--verbose"]);
    for account in [
        "nonroot-v2 --serviceaccount=shop:web-0",
        "nonroot-v2 --serviceaccount=shop:web-1",
        "anyuid --serviceaccount=shop:web-2",
    ] {
        assert_eq!(said.matches(account).count(), 1, "{account}: {said}");
    }
}

#[test]
fn one_cause_with_several_ids_is_said_once_and_a_note_is_not_repeated() {
    let spec = |number| format!("hostPID: true\nsecurityContext: {{runAsUser: {}}}", [1001, 2002, 0][number]);
    let said = text(&workloads(3, spec), &["--verbose"]);
    for once in ["error[run-as-user]", "web-2 (0 at line 35)", "error[host-access]", "web-1 (2002 at line 22)"] {
        assert_eq!(said.matches(once).count(), 1, "{once}: {said}");
    }
    assert!(said.contains("help: or, for Deployment web-2, have a cluster admin"), "{said}");
    let notes = Vec::from_iter(said.lines().filter_map(|line| line.split_once("note: ")).map(|(_, note)| note));
    assert_eq!(std::collections::BTreeSet::from_iter(&notes).len(), notes.len(), "{said}");
}

#[test]
fn the_report_does_not_grow_with_the_input_and_the_table_keeps_what_needs_attention() {
    let fixed = |number| format!("securityContext: {{seLinuxOptions: {{level: 's0:c{number}'}}}}");
    let said = text(&workloads(530, |number| if number < 490 { String::new() } else { fixed(number) }), &[]);
    assert!(
        said.lines().count() < 650
            && said.contains("not shown: 34 more findings")
            && said.contains("30 more workloads"),
        "{said}"
    );
    assert_eq!(row(&said, "Deployment web-529")[1], "repairable");
}

#[test]
fn the_table_has_the_uid_that_each_workload_gets() {
    let range = "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  annotations: \
                 {openshift.io/sa.scc.uid-range: 5000/1000, openshift.io/sa.scc.mcs: 's0:c1,c0'}\n";
    for (yaml, scc, uid) in [
        (deployment(""), "restricted-v2", "assigned"),
        (deployment("") + range, "restricted-v2", "5000 (assigned)"),
        (fixed_uid() + &binding("nonroot-v2"), "nonroot-v2", "65534"),
        (deployment("") + &binding("anyuid"), "anyuid", "the image's"),
    ] {
        assert_eq!(row(&text(&yaml, &[]), "Deployment web")[1..4], ["admitted", scc, uid]);
    }
    assert_eq!(row(&text(&deployment("hostPID: true"), &[]), "Deployment web")[1..], ["refused", "-", "-"]);
}

#[test]
fn show_defaults_prints_what_the_scc_fills_in_and_marks_the_examples() {
    let said = text(&workloads(2, |_| String::new()), &["--show-defaults"]);
    assert_eq!(said.matches("restricted-v2 fills in, for Deployment web-0, Deployment web-1:").count(), 1, "{said}");
    let line = |field: &str| said.lines().find(|line| line.contains(field)).unwrap();
    assert!(line("containers[0].securityContext.runAsUser: ").contains("# an example"));
    assert_eq!(line("allowPrivilegeEscalation"), "  containers[0].securityContext.allowPrivilegeEscalation: false");
    let pod = &check(deployment(""), &["--show-defaults"]).objects[0]["pods"][0];
    assert_eq!(pod["uids"], json!([{ "from": "namespace-range" }]));
    assert!(
        pod["defaults"]
            .as_array()
            .unwrap()
            .iter()
            .any(|field| field["path"] == "securityContext.fsGroup" && field["example"] == true)
    );
}

#[test]
fn annotations_name_files_from_the_root_of_the_repository() {
    let project = Project::new("");
    for path in ["web.yaml", &format!("{}/apps/../apps/web.yaml", project.0.path())] {
        assert!(
            project
                .run_in("apps", &["check", path, "--format", "github"])
                .stdout
                .starts_with("::error file=apps/web.yaml,line=10,")
        );
        assert!(
            project.run_in("apps", &["check", path, "--format", "sarif"]).stdout.contains(r#""uri": "apps/web.yaml""#)
        );
    }
}

#[test]
fn what_helm_has_piped_in_is_annotated_on_its_template() {
    let project = Project::new("");
    project.0.file("charts/web/templates/web.yaml", "");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_clusterfit"));
    command.args(["check", "-", "--format", "github"]).current_dir(project.0.path());
    let run = run_command(&mut command, format!("---\n# Source: web/templates/web.yaml\n{}", fixed_uid()));
    assert!(run.stdout.starts_with("::error file=charts/web/templates/web.yaml,line=1,"), "{run:?}");
}

#[test]
fn workloads_in_many_namespaces_share_one_consequence() {
    let in_namespace =
        |name| fixed_uid().replace("  name: web\n", &format!("  name: {name}\n  namespace: {name}\n")) + "---\n";
    let said = text(&["a", "b", "c", "d"].map(in_namespace).concat(), &[]);
    assert!(said.matches("would get no pods").count() == 1 && said.contains("and likewise the others"), "{said}");
}

#[test]
fn each_workload_of_a_group_is_shown_a_cure_that_works_as_it_stands() {
    let spec =
        |number: usize| ["hostNetwork: true", "securityContext: {runAsUser: 0}", "hostPID: true"][number].to_owned();
    let said = text(&workloads(3, spec), &[]);
    for own in
        ["hostnetwork-v2 --serviceaccount=shop:web-0", "anyuid --serviceaccount=shop:web-1", "the node's processes"]
    {
        assert!(said.contains(own), "{own}: {said}");
    }
}
