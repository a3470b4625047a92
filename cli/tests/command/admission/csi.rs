//! Inline CSI volumes.

use super::objects::*;
use crate::support::*;

const PATH: &str = "volumes[0].csi.driver";

fn workload() -> String {
    deployment("volumes: [{name: a, csi: {driver: a.example.com}}]")
}

fn driver(profile: &str) -> String {
    let metadata =
        format!("name: a.example.com, labels: {{security.openshift.io/csi-ephemeral-volume-profile: {profile}}}");
    object("storage.k8s.io/v1", "CSIDriver", &metadata, "")
}

fn objections(stored: &str, flags: &[&str]) -> Vec<String> {
    found(&check_on(stored, &workload(), flags), "csi-volume")
}

#[test]
fn the_drivers_label_is_compared_with_the_namespaces_levels() {
    assert_eq!(objections(&driver("restricted"), &[]), [""; 0]);
    assert_eq!(objections(&driver("baseline"), &[]), [format!("error {PATH}")]);
    assert_eq!(objections(&(driver("baseline") + &shop("PS/enforce: baseline")), &[]), [format!("warning {PATH}")]);
    assert_eq!(objections(&(driver("baseline") + &shop("PS/enforce: baseline, PS/warn: baseline")), &[]), [""; 0]);
    assert_eq!(objections(&(driver("safe") + &shop("PS/enforce: privileged")), &[]), [format!("error {PATH}")]);
}

#[test]
fn an_scc_helps_only_where_the_syncer_writes_the_enforce_label() {
    let stored = driver("privileged") + &binding("privileged");
    assert_eq!(
        ["--openshift=4.22", "--openshift=5.0", ENFORCING].map(|flag| objections(&stored, &[flag]).len()),
        [1, 1, 0]
    );
}

#[test]
fn an_unknown_driver_is_a_warning_whose_cure_is_the_label() {
    let checked = check(workload(), &[]);
    assert_eq!(checked.summary(), [format!("{ADMITTED} warning:csi-volume")]);
    assert!(
        help(&checked)
            .contains("csidriver a.example.com security.openshift.io/csi-ephemeral-volume-profile=restricted")
    );
}

#[test]
fn plain_kubernetes_has_no_such_check() {
    assert_eq!(found(&check(workload() + &driver("privileged"), &["--platform", "kubernetes"]), "csi-volume"), [""; 0]);
}
