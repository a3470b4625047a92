//! The accepted exceptions in the configuration file.

use serde_json::Value;

use super::project::Project;
use crate::support::*;

fn accepting(fields: &str) -> Project {
    Project::new(&format!("namespace: shop\nexceptions:\n- {{reason: It needs its UID., {fields}}}"))
}

#[test]
fn an_exception_needs_its_rule_and_all_its_patterns_to_match() {
    for (fields, is_accepted) in [
        ("rule: run-as-user, object: Deployment/web", true),
        ("rule: run-as-user, object: deployment w*", true),
        ("rule: run-as-user, object: web, namespace: sh*", true),
        ("rule: run-as-user, file: apps/web.yaml", true),
        ("rule: run-as-user, file: ./apps/", true),
        ("rule: run-as-user, file: '**/*.yaml'", true),
        ("rule: fs-group, object: Deployment/web", false),
        ("rule: run-as-user, object: StatefulSet/web", false),
        ("rule: run-as-user, object: we", false),
        ("rule: run-as-user, object: web, namespace: mall", false),
        ("rule: run-as-user, object: web, file: vendor", false),
        ("rule: run-as-user, file: '*.yaml'", false),
    ] {
        let run = accepting(fields).run_in("apps", &["check", "--strict", "web.yaml"]);
        assert_eq!(
            (run.code == 0, run.stdout.contains(", 1 accepted")),
            (is_accepted, is_accepted),
            "{fields}: {run:?}"
        );
        let is_reported = run.stderr.starts_with("warning: ../.clusterfit.yaml:4: the exception")
            && run.stderr.contains("matches nothing");
        assert_eq!(is_reported, !is_accepted, "{fields}: {run:?}");
    }
}

#[test]
fn json_keeps_the_verdict_and_lists_what_was_accepted_apart() {
    let run = accepting("rule: run-as-user, object: web").run(&["check", "apps", "--format", "json"]);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let object = &report["objects"][0];
    assert_eq!((&object["verdict"], object["findings"].as_array().unwrap().len()), (&"repairable".into(), 0));
    assert_eq!(
        (&object["accepted"][0]["reason"], &report["summary"]["accepted"]),
        (&"It needs its UID.".into(), &1.into())
    );
}

#[test]
fn other_findings_of_the_same_object_still_fail() {
    let project = accepting("rule: run-as-user, object: web");
    project.0.file("apps/web.yaml", deployment("securityContext: {runAsUser: 7, fsGroup: 7}"));
    let run = project.run(&["check", "apps", "--format", "short"]);
    assert!(run.code == 1 && run.stdout.lines().count() == 1 && run.stdout.contains("error[fs-group]"), "{run:?}");
}

#[test]
fn what_is_accepted_is_not_left_over() {
    let project = accepting("rule: host-access, object: web");
    project.0.file("apps/web.yaml", deployment("hostPID: true"));
    let run = project.run(&["fix", "--strict", "apps"]);
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    assert_eq!(project.run(&["fix", "--strict", "--no-config", "apps"]).code, 1);
}

#[test]
fn an_incomplete_exception_is_refused_with_its_line() {
    for (exception, expected) in [
        ("{rule: run-as-user, object: web}", ":3: this exception gives no reason"),
        ("{rule: run-as-user, object: web, reason: ' '}", ":3: this exception gives no reason"),
        ("{rule: run-as-user, reason: a}", ":3: this exception needs an object"),
        ("{object: web, reason: a}", ":3: this exception names no rule"),
        ("{rule: run-as-usr, object: web, reason: a}", ":3: run-as-usr is not a known rule; did you mean run-as-user?"),
        ("{rule: volumes, objects: web, reason: a}", ":3: objects is not a known key of an exception"),
        ("{rule: volumes, file: '[a', reason: a}", r#":3: "[a" is not a pattern"#),
        (r#"{rule: volumes, file: "[a-\n]", reason: a}"#, "is not a pattern: invalid range; 'a' > '?'"),
        ("volumes", ":3: an exception needs the keys"),
    ] {
        Project::new(&format!("exceptions:\n- {exception}")).assert_refused(expected);
    }
}

#[test]
fn a_value_that_a_library_quotes_cannot_steer_the_terminal() {
    Project::new(r#"platform: "a\u202eb""#).assert_refused("'a?b'");
}
