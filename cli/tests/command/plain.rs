//! `--platform plain`: a cluster with Pod Security alone.

use serde_json::{Value, json};

use crate::images::made_up::*;
use crate::images::pods::*;
use crate::support::*;

const RESTRICTED: [&str; 6] = ["-n", "shop", "--platform", "plain", "--pod-security", "restricted"];

fn fix(yaml: &str, flags: &[&str]) -> Run {
    run(&[&["fix", "-"], &RESTRICTED[..], flags].concat(), yaml)
}

fn spec(fixed: &Run) -> Value {
    as_json(&fixed.stdout)["spec"]["template"]["spec"].clone()
}

#[test]
fn any_id_passes_and_no_cure_names_an_scc() {
    assert_eq!(check(fixed_uid(), &["--platform", "plain"]).summary(), ["admitted -"]);
    let refused = check(fixed_uid(), &RESTRICTED);
    let said = format!("{refused:?}").to_lowercase();
    assert!(refused.code == 1 && said.contains("pod-security") && !said.contains("scc"), "{said}");
}

#[test]
fn a_namespaces_own_level_prevails() {
    let namespace = |level| {
        format!(
            "{}---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: shop, labels: {{pod-security.kubernetes.io/enforce: {level}}}}}}}",
            fixed_uid()
        )
    };
    assert_eq!(check(namespace("baseline"), &RESTRICTED).code, 0);
    assert_eq!(check(namespace("restricted"), &RESTRICTED[..4]).code, 1);
}

#[test]
fn harden_adds_what_the_level_asks_for_and_keeps_the_uid() {
    let fixed = fix(&fixed_uid(), &["--strict"]);
    assert_eq!((fixed.code, check(&fixed.stdout, &RESTRICTED).code), (0, 0), "{fixed:?}");
    let pod = json!({ "runAsNonRoot": true, "runAsUser": 65534, "seccompProfile": { "type": "RuntimeDefault" } });
    let container = json!({ "capabilities": { "drop": ["ALL"] }, "allowPrivilegeEscalation": false });
    assert_eq!(
        (&spec(&fixed)["securityContext"], &spec(&fixed)["containers"][0]["securityContext"]),
        (&pod, &container)
    );
    assert_eq!(fix(&fixed_uid(), &[DROP_IDS]).stdout, fixed_uid());
    assert!(fix(&fixed_uid(), &["--format", "kustomize"]).stdout.contains("RuntimeDefault"));
}

#[test]
fn harden_takes_nothing_that_the_pod_asks_for_and_leaves_data_its_user() {
    for lines in [
        "hostNetwork: true",
        "initContainers: [{name: a, image: a, command: [chown, '7', /d]}]",
        "volumes: [{name: data, persistentVolumeClaim: {claimName: old}}]",
    ] {
        let fixed = fix(&deployment(lines), &["--strict"]);
        assert_eq!((fixed.code, fixed.stdout), (1, deployment(lines)));
    }
}

#[test]
fn harden_names_the_user_that_the_kubelet_could_not_verify() {
    let uid = |image: MadeUp| {
        let fixed =
            image.on_disk().run_with_image(&[&["fix"], &RESTRICTED[..]].concat(), workload(NAME, json!({}), json!({})));
        let spec = spec(&fixed);
        [&spec["containers"][0], &spec].iter().find_map(|it| it["securityContext"]["runAsUser"].as_i64())
    };
    assert_eq!(
        [uid(MadeUp::new("app", [])), uid(MadeUp::new("1001", [])), uid(MadeUp::new("", []))],
        [Some(1001), None, Some(65532)]
    );
}

#[test]
fn harden_waits_for_an_image_that_could_not_be_read() {
    let folder = Folder::new();
    let fixed = fix(&deployment(""), &["--image", &format!("app=oci:{}", folder.path())]);
    assert_eq!((fixed.code, fixed.stdout), (2, deployment("")));
}

#[test]
#[ignore = "needs helm"]
fn values_harden_a_chart_open_its_port_and_name_the_loss() {
    let folder = Folder::new();
    folder.file("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    folder.file("values.yaml", "podSecurityContext: {}\nsecurityContext: {}\n");
    let container = "image: app, ports: [{containerPort: 80}], securityContext: {{ toJson .Values.securityContext }} }";
    let template =
        deployment("securityContext: {{ toJson .Values.podSecurityContext }}").replace("image: app}", container);
    folder.file("templates/web.yaml", template);
    let fixed = run(&[&["fix", "--strict", "--format", "values", folder.path()], &RESTRICTED[..]].concat(), "");
    assert_eq!(fixed.code, 0, "{fixed:?}");
    ["# warning: these values replace the image's user", "65532", "ip_unprivileged_port_start"]
        .iter()
        .for_each(|text| assert_says(&fixed.stdout, text));
}
