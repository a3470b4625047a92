//! `fix` chooses by what the pod would lose, and adds what keeps it running.

use serde_json::{Value, json};

use super::made_up::*;
use super::pods::*;
use crate::support::*;

const WITHOUT_USER_NAMESPACES: [&str; 2] = ["--openshift", "4.18"];

/// The pod's spec after `fix`, and all that was printed. A second pass changes nothing.
#[track_caller]
fn fixed(image: &MadeUp, pod: Value, container: Value, flags: &[&str]) -> (Value, String) {
    let (desk, arguments) = (image.on_disk(), [&["fix", "-n", "shop"], flags].concat());
    let printed = desk.run_with_image(&arguments, workload(NAME, pod, container)).stdout;
    let spec = |text: &str| as_json(text)["spec"]["template"]["spec"].clone();
    assert_eq!(spec(&desk.run_with_image(&arguments, &printed).stdout), spec(&printed));
    (spec(&printed), printed)
}

fn as_app() -> Value {
    secured(json!({ "runAsUser": 1001, "runAsGroup": 1001 }))
}

fn running(user: &str, script: &str, layer: Layer) -> MadeUp {
    let layer = layer.file("start.sh", ROOT, 0o755, format!("#!/bin/sh\n{script}\n"));
    MadeUp::new(user, [layer]).with("Cmd", json!(["/start.sh"]))
}

#[test]
fn ids_go_if_the_image_does_without_them_and_else_stay_in_a_user_namespace() {
    let of_group_0 = MadeUp::new("1001", [Layer::new().folder("data", (1001, 0), 0o775)]);
    let (spec, _) = fixed(&of_group_0, secured(json!({ "runAsUser": 1001 })), json!({}), &[]);
    assert_eq!((&spec["securityContext"], &spec["hostUsers"]), (&json!({}), &Value::Null));

    let (spec, _) = fixed(&MadeUp::needy(), as_app(), json!({}), &[]);
    assert_eq!((&spec["securityContext"], &spec["hostUsers"]), (&as_app()["securityContext"], &json!(false)));
}

#[test]
fn the_group_goes_with_the_uid_where_that_gives_the_files_back() {
    let of_group_0 =
        MadeUp::new("1001", [Layer::new().folder("data", (1001, 0), 0o775).file("data/a", (1001, 0), 0o664, "")]);
    assert_eq!(fixed(&of_group_0, as_app(), json!({}), &WITHOUT_USER_NAMESPACES).0["securityContext"], json!({}));
}

#[test]
fn an_empty_folder_gets_an_empty_dir_and_one_with_files_keeps_the_uid() {
    let (spec, _) = fixed(&MadeUp::needy(), as_app(), json!({}), &WITHOUT_USER_NAMESPACES);
    assert_eq!(spec["containers"][0]["volumeMounts"], json!([{ "name": "empty-data", "mountPath": "/data" }]));
    assert_eq!(spec["volumes"], json!([{ "name": "empty-data", "emptyDir": {} }]));
    assert!(spec["securityContext"]["runAsUser"].is_null());

    let filled = MadeUp::new("1001", [Layer::new().folder("data", APP, 0o755).file("data/seed", APP, 0o644, "x")]);
    let (spec, printed) = fixed(&filled, as_app(), json!({}), &[&WITHOUT_USER_NAMESPACES[..], &["--grant"]].concat());
    assert!(spec["securityContext"]["runAsUser"] == 1001 && printed.contains("scc:nonroot-v2"), "{printed}");
}

#[test]
fn a_home_is_set_only_where_it_is_used_and_lost() {
    let home =
        |script| fixed(&running("", script, Layer::new().folder("root", ROOT, 0o700)), json!({}), json!({}), &[]).0;
    assert_eq!(home("mkdir -p $HOME/.cache")["containers"][0]["env"], json!([{ "name": "HOME", "value": "/tmp" }]));
    assert!(home("app")["containers"][0]["env"].is_null());
}

#[test]
fn a_read_only_root_gets_a_volume_where_the_script_writes() {
    let read_only = || secured(json!({ "readOnlyRootFilesystem": true }));
    let mounts = |script| {
        fixed(&running("", script, Layer::new()), json!({}), read_only(), &[]).0["containers"][0]["volumeMounts"]
            .clone()
    };
    assert_eq!(mounts("date > /tmp/started"), json!([{ "name": "empty-tmp", "mountPath": "/tmp" }]));
    assert_eq!(mounts("app > /dev/null"), Value::Null);
}

#[test]
fn a_declared_low_port_is_opened() {
    let (spec, _) = fixed(&MadeUp::new("1001", []), json!({}), json!({ "ports": [{ "containerPort": 80 }] }), &[]);
    let sysctl = json!({ "name": "net.ipv4.ip_unprivileged_port_start", "value": "80" });
    assert_eq!(spec["securityContext"]["sysctls"], json!([sysctl]));
}

#[test]
fn a_program_that_gains_privileges_is_reported_and_a_grant_allows_it() {
    let setuid = Layer::new().file("bin/helper", ROOT, 0o4755, "ELF");
    for layer in [setuid, Layer::new().capabilities(1).file("bin/helper", ROOT, 0o755, "ELF")] {
        let image = running("1001", "/bin/helper", layer);
        assert_says(&image.check(json!({}), json!({})).messages("wont-start"), "/bin/helper");
        let (_, printed) = fixed(&image, as_app(), json!({}), &["--grant"]);
        assert!(printed.contains("RoleBinding") && !printed.contains("scc:nonroot-v2"), "{printed}");
        let forgoes = image.check(json!({}), secured(json!({ "allowPrivilegeEscalation": false })));
        assert!(!forgoes.messages("wont-start").contains("gains no privileges"));
    }
}

#[test]
fn a_volume_that_the_image_lacks_rules_out_a_user_namespace() {
    let image = MadeUp::new("1001", [Layer::new().folder("data", APP, 0o755).file("data/seed", APP, 0o644, "x")]);
    let (spec, printed) = fixed(&image.with("Volumes", json!({ "/cache": {} })), as_app(), json!({}), &["--grant"]);
    let is_mounted = spec["containers"][0]["volumeMounts"][0]["mountPath"] == "/cache";
    assert!(spec["securityContext"]["runAsUser"] == 1001 && (spec["hostUsers"].is_null() || is_mounted), "{printed}");
}

#[test]
fn a_user_namespace_with_no_uid_gets_the_images() {
    let (spec, _) = fixed(&MadeUp::needy(), json!({ "hostUsers": false }), json!({}), &[]);
    assert_eq!(spec["containers"][0]["securityContext"]["runAsUser"], 1001);
}

#[test]
fn a_folder_that_a_later_layer_leaves_unlisted_is_lost_under_cri_o() {
    let image = MadeUp::new(
        "1001",
        [Layer::new().folder("data", (1001, 0), 0o775), Layer::new().file("data/a", ROOT, 0o644, "")],
    );
    assert_says(
        &image.check(json!({}), json!({})).messages("image-files"),
        "may not write /data (owner 0:0, mode 0755)",
    );
    let elsewhere = image.on_disk().check(workload(NAME, json!({}), json!({})), &["--platform", "plain"]);
    assert_eq!(elsewhere.messages("image-files"), "");
}

#[test]
fn the_group_in_the_images_user_counts_for_nothing() {
    let layer = Layer::new().folder("data", (0, 2000), 0o770);
    assert_eq!(MadeUp::new("1001:2000", [layer]).check(json!({}), json!({})).summary(), [ADMITTED]);
}

#[test]
fn data_of_a_user_of_its_own_is_kept_from_the_assigned_group() {
    let claim = || json!({ "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": "old" } }] });
    let mount = || json!({ "volumeMounts": [{ "name": "data", "mountPath": "/data" }] });
    let database = running("", "if [ $(id -u) = 0 ]; then exec gosu app app; fi", Layer::new());
    let mut in_user_namespace = claim();
    (in_user_namespace["hostUsers"], in_user_namespace["securityContext"]) =
        (json!(false), json!({ "runAsUser": 1001 }));
    for (image, pod, scc) in
        [(database, claim(), "scc:anyuid"), (MadeUp::new("", []), in_user_namespace, "scc:nonroot-v2")]
    {
        assert_says(&image.check(pod.clone(), mount()).messages("fs-group"), "changes the group and the modes");
        assert_says(&fixed(&image, pod, mount(), &["--grant"]).1, scc);
    }
    let scratch = json!({ "volumes": [{ "name": "data", "emptyDir": {} }] });
    assert_eq!(MadeUp::new("", []).check(scratch, mount()).summary(), [ADMITTED]);
}

#[test]
fn a_root_image_writes_in_the_logs_of_its_working_folder() {
    let layer = Layer::new().folder("srv/logs", ROOT, 0o755).file("srv/server", ROOT, 0o755, "ELF");
    let image = MadeUp::new("", [layer]).with("WorkingDir", json!("/srv")).with("Cmd", json!(["./server"]));
    assert_says(&image.check(json!({}), json!({})).messages("image-files"), "may not write /srv/logs");
}

#[test]
fn no_need_is_written_down_that_no_grant_can_meet() {
    let (desk, of_root) = (running("", "chown 7 /tmp", Layer::new()).on_disk(), workload(NAME, json!({}), json!({})));
    let plan = |manifest: &str| desk.run_with_image(&["fix", "--grant", "-n", "shop"], manifest).stdout;
    assert_says(&plan(&of_root), "\"runAsUser\": 0");
    let mut pinned = as_json(&of_root);
    pinned["spec"]["template"]["metadata"] = json!({ "annotations": { "openshift.io/required-scc": "restricted-v2" } });
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}}";
    for manifest in [format!("{pinned}\n"), format!("{of_root}---\n{namespace}\n")] {
        assert_eq!(plan(&manifest), manifest);
    }
}

#[test]
fn a_name_that_only_looks_like_a_key_brings_no_root() {
    let plan = |path: &str| {
        let pod = json!({ "volumes": [{ "name": "own", "secret": { "secretName": "own", "defaultMode": 0o500 } }] });
        fixed(
            &MadeUp::new("", []),
            pod,
            json!({ "volumeMounts": [{ "name": "own", "mountPath": path }] }),
            &["--grant"],
        )
        .1
    };
    assert_eq!(["/root/.ssh", "/opt/keycloak"].map(|path| plan(path).contains("anyuid")), [true, false]);
}

#[test]
fn a_containers_group_and_the_pods_behind_it_both_go() {
    let manifest = workload("app", as_app(), secured(json!({ "runAsGroup": 4000 })));
    assert!(!run(&["fix", "-", "--openshift", "4.18"], manifest).stdout.contains("runAsGroup"));
}
