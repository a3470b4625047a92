//! An image that was asked for and could not be read stops the cures that needed it.

use crate::support::*;

fn with_broken_image(arguments: &[&str], input: &str) -> Run {
    let folder = Folder::new();
    let source = format!("app=docker-archive:{}", folder.file("app.tar", "no archive"));
    run(&[arguments, &["-", "-n", "shop", "--image", &source]].concat(), input)
}

#[test]
fn each_command_exits_with_2_and_neither_drops_nor_grants() {
    for command in [&["fix"][..], &["fix", "--grant"], &["fix", "--format", "kustomize"], &["grant"], &["check"]] {
        let run = with_broken_image(command, &fixed_uid());
        let said = format!("{}{}", run.stdout, run.stderr);
        assert!(run.code == 2 && said.contains("lookup-failed"), "{run:?}");
        assert!(!said.contains("--pull or --image reads them") && !said.contains("repaired: <stdin>: "), "{run:?}");
        assert!(!run.stdout.contains("RoleBinding") && !run.stdout.contains("patch:"), "{run:?}");
    }
    assert_eq!(with_broken_image(&["fix"], &fixed_uid()).stdout, fixed_uid());
}

#[test]
fn the_other_workloads_are_still_repaired() {
    let other = fixed_uid().replace("name: web", "name: api").replace("image: app", "image: api");
    let run = with_broken_image(&["fix"], &format!("{}---\n{other}", fixed_uid()));
    assert!(run.code == 2 && run.stdout.starts_with(&fixed_uid()), "{run:?}");
    assert_eq!(run.stdout.matches("hostUsers").count(), 1);
}

#[test]
fn a_repair_that_needs_no_image_does_not_hide_the_failure() {
    let run = with_broken_image(&["fix", "--format", "kustomize", "--repairs", "user-namespace"], &fixed_uid());
    assert!(run.code == 2 && run.stdout.contains("hostUsers"), "{run:?}");
}

#[test]
fn a_malformed_pod_keeps_its_uid_since_its_images_were_not_read() {
    let input = fixed_uid().replace("image: app}", "image: app, env: 7}");
    let run = with_broken_image(&["fix"], &input);
    assert_eq!((run.code, run.stdout), (2, input));
}

#[test]
fn an_exception_accepts_the_failure_and_the_uid_still_stays() {
    let folder = Folder::new();
    let config = folder.file(
        "config.yaml",
        "version: 1\nexceptions: [{rule: lookup-failed, object: Deployment/web, reason: private}]",
    );
    let run = with_broken_image(&["fix", "--grant", "--config", &config], &fixed_uid());
    assert!(run.code == 0 && run.stdout.starts_with(&fixed_uid()) && run.stdout.contains("nonroot-v2"), "{run:?}");
}
