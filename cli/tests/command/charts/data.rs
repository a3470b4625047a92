//! Values leave the IDs alone beside data, and where an image could not be read.

use serde_json::json;

use super::support::*;

const SWITCHED: &str = "{{- if not .Values.openshift }}\nsecurityContext: {{ toJson .Values.context }}\n{{- end }}";
const VOLUME: &str = "volumes: [{name: data, persistentVolumeClaim: {claimName: rows}}]";
const CLAIM: &str = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: rows}\n";

fn with_volume(values: &str, lines: &str) -> Project {
    Project::with_chart(values, &format!("{lines}\n{VOLUME}"))
}

#[test]
#[ignore = "needs helm and HELM3"]
fn neither_a_null_nor_the_charts_switch_takes_the_ids_from_data() {
    for values in [FIXED_UID, "context: {fsGroup: 1001}"] {
        let project = with_volume(&format!("openshift: false\n{values}"), SWITCHED);
        project.assert_not_cured("", &["keeps its IDs, because the claim rows", "to cure Deployment shop: have a"]);
        let checked = project.run("helm", "check shop");
        assert!(checked.code == 1 && !checked.stdout.contains("--set openshift"), "{checked:?}");
    }
    let strict = with_volume("context: {runAsGroup: 1001}", COPIED).run("helm", "fix --format values --strict shop");
    assert_eq!(strict.stdout, "{}\n");
}

#[test]
#[ignore = "needs helm and HELM3"]
fn they_go_for_a_first_install_unless_the_cluster_has_the_claim() {
    let project = with_volume(FIXED_UID, COPIED).file("shop/templates/claim.yaml", CLAIM).file("cluster.yaml", CLAIM);
    project.assert_cured_by(json!({"context": {"runAsUser": null}}), "");
    assert!(project.run("helm", "fix --format values shop").stdout.contains("safe only for a first install"));
    project.assert_not_cured("--cluster cluster.yaml", &["the claim rows exists"]);
}

#[test]
#[ignore = "needs helm"]
fn a_key_that_a_workload_with_data_shares_stays() {
    let own = workload("api", "securityContext: {{ toJson .Values.api }}");
    let project = with_volume(&format!("{FIXED_UID}api: {{runAsUser: 7}}"), COPIED)
        .file("shop/templates/api.yaml", own)
        .file("shop/templates/cron.yaml", workload("cron", COPIED));
    assert_eq!(project.values("helm", "").0, json!({"api": {"runAsUser": null}}));
}

#[test]
#[ignore = "needs helm"]
fn an_image_that_cannot_be_read_keeps_its_uid() {
    let project =
        Project::with_chart(&format!("openshift: false\n{FIXED_UID}"), SWITCHED).file("app.tar", "no archive");
    let run = project.run("helm", "fix --format values shop --image app=docker-archive:app.tar");
    assert_says(&run, 2, &["lookup-failed"]);
    assert_eq!(run.stdout, "{}\n");
}
