//! `why`: a denied path, in the image or on a volume, and a volume that is slow to be made ready.

use serde_json::{Value, json};

use super::objects::*;
use super::server::Server;
use super::why::{ASSIGNED, CRASHING, NOTHING, assert_one, why};
use crate::images::made_up::{self, Layer, ROOT};

/// The StatefulSet has `written`, and its pod has `filled_in` too.
fn cluster(written: Value, filled_in: Value, state: Value, log: &str, more: &[Value]) -> Server {
    let [_, pod] = with_pod("restricted-v2", with(written.clone(), filled_in), state);
    let objects =
        [workload("StatefulSet", "web", written), pod, object("v1", "PersistentVolumeClaim", "rows", json!({}))];
    Server::with(shop([&objects[..], more].concat()), logging(log))
}

fn assigned() -> Value {
    json!({ "securityContext": { "runAsUser": ASSIGNED, "fsGroup": ASSIGNED } })
}

fn with_volumes() -> Value {
    let mounts = json!([
        { "name": "data", "mountPath": "/data/" },
        { "name": "data", "mountPath": "/data/archive", "subPath": "old", "readOnly": true },
        { "name": "key", "mountPath": "/data/keys" },
        { "name": "key", "mountPath": "/etc/app/key.pem", "subPath": "key.pem" },
        { "name": "node", "mountPath": "/var/run/agent" },
    ]);
    json!({
        "containers": [{ "name": "app", "image": "app:1", "volumeMounts": mounts }],
        "volumes": [
            { "name": "data", "persistentVolumeClaim": { "claimName": "rows" } },
            { "name": "key", "secret": { "secretName": "key", "defaultMode": 0o400 } },
            { "name": "node", "emptyDir": {} },
        ],
    })
}

#[test]
fn a_pod_that_runs_is_reported_for_a_file_and_not_for_a_login() {
    let logged = |log| cluster(json!({}), assigned(), running(), log, &[]);
    let cause = "runs but fails on a permission at /.cache in its image, because it runs under the assigned UID";
    assert_one(&logged("mkdir /.cache: permission denied\nGET / 500"), "assigned-uid", cause, &["HOME"]);
    let diagnosis =
        assert_one(&logged("mkdir /srv/up: permission denied"), "assigned-uid", "", &["emptyDir", "\"/srv/up\""]);
    assert!(!diagnosis.to_string().contains("delete"), "{diagnosis:#}");
    let unread = "open /etc/app/a.conf: permission denied";
    let cures = &assert_one(&logged(unread), "assigned-uid", "", &[])["cures"];
    assert!(cures[0].to_string().contains("chgrp") && cures[1].to_string().contains("anyuid"), "{cures:#}");
    assert_one(
        &cluster(json!({}), assigned(), waiting(CRASHING, ""), unread, &[]),
        "assigned-uid",
        "",
        &["scc:anyuid"],
    );
    assert_eq!(why(&logged("git@example.com: Permission denied (publickey)."), &[]), NOTHING);
    let login = cluster(json!({}), assigned(), waiting(CRASHING, ""), "FATAL: permission denied for database a", &[]);
    assert_one(&login, "other", "no sign of a missing permission", &[]);
}

#[test]
fn data_on_a_claim_keeps_its_ids_and_gets_no_advice_on_the_image() {
    let server = cluster(with_volumes(), assigned(), waiting(CRASHING, ""), "open /data/a.db: permission denied", &[]);
    let diagnosis = assert_one(&server, "volume-access", "/data/a.db is on the claim rows, whose files", &["anyuid"]);
    let cures = diagnosis["cures"].as_array().unwrap();
    assert!(cures[0]["summary"].as_str().unwrap().contains("run the pod as its owner"), "{diagnosis:#}");
    assert!(cures[1..].iter().all(|cure| cure["summary"].as_str().unwrap().contains("out of reach")), "{diagnosis:#}");
    assert!(!diagnosis.to_string().contains("chgrp"));
}

#[test]
fn the_innermost_mount_tells_the_cause() {
    let logged = |log| cluster(with(with_volumes(), runs_as(ASSIGNED)), json!({}), running(), log, &[]);
    for (log, cause, cure) in [
        ("open /data/a: permission denied", "the pod has no fsGroup", &["fsGroup"][..]),
        ("open /data/archive/a: read-only file system", "(subPath old), which is mounted read-only", &["1/readOnly"]),
        ("open /data/keys/a: permission denied", "Secret volume key, whose mode 0400", &["defaultMode", ":292"]),
        ("open /etc/app/key.pem: permission denied", "(subPath key.pem), whose mode", &["defaultMode"]),
        ("open /data/keys/a: read-only file system", "no container can write", &[]),
        ("open /data/x/../a: read-only file system", "whose storage is read-only", &[]),
        ("open /run/agent/a: permission denied", "the emptyDir node", &[]),
    ] {
        assert_one(&logged(log), "volume-access", cause, cure);
    }
    for beside in ["open /etc/app/other: permission denied", "open /database/a: permission denied"] {
        assert_one(&logged(beside), "other", "in its image", &[]);
    }
}

#[test]
fn a_volume_that_admission_adds_is_not_taken_for_the_image() {
    let mounts = [json!({ "name": "token", "mountPath": "/var/run/secrets/cloud" })];
    let added = json!({ "containers": [{ "name": "app", "image": "app:1", "volumeMounts": mounts }] });
    let server = cluster(json!({}), added, running(), "open /var/run/secrets/cloud/token: permission denied", &[]);
    assert_one(&server, "volume-access", "admission has added", &[]);
}

#[test]
fn a_read_only_root_gets_an_empty_dir_that_hides_no_program() {
    let container = json!({ "name": "app", "image": "app:1", "securityContext": { "readOnlyRootFilesystem": true } });
    for (log, cure) in [
        ("touch: /tmp/a/b: Read-only file system", "\"mountPath\":\"/tmp\""),
        ("mkdir() \"/var/cache/nginx/body\" failed (30: Read-only file system)", "\"mountPath\":\"/var/cache/nginx\""),
        ("open /var/lib/stash/a.db: read-only file system", "\"mountPath\":\"/var/lib/stash\""),
        ("OSError: [Errno 30] Read-only file system: '/app/cache'", "\"mountPath\":\"/app/cache\""),
        ("open /app/a.db: read-only file system", "readOnlyRootFilesystem"),
        ("open /etc/a.conf: read-only file system", "readOnlyRootFilesystem"),
    ] {
        for state in [running(), waiting(CRASHING, "")] {
            let server = cluster(json!({ "containers": [container] }), assigned(), state, log, &[]);
            assert_one(&server, "read-only-root", "its root file system is read-only", &[cure]);
        }
    }
}

#[test]
fn the_image_tells_the_other_folders_and_which_hold_files() {
    let layer = Layer::base().folder("spool", ROOT, 0o777).file("srv/site/index", ROOT, 0o644, "hello");
    let image = made_up::MadeUp::new("1001", [layer]).with("Volumes", json!({ "/spool": {} }));
    let container = json!({ "name": "app", "image": "app:1", "securityContext": { "readOnlyRootFilesystem": true } });
    let first_cure = |log| {
        let server = cluster(json!({ "containers": [container] }), assigned(), waiting(CRASHING, ""), log, &[]);
        let archive = server.folder.file("image.tar", made_up::archive(image.saved("app:1")));
        let stuck = why(&server, &["--image", &format!("app:1=docker-archive:{archive}")]);
        stuck[0]["cures"][0]["summary"].as_str().unwrap().to_owned()
    };
    assert!(first_cure("open /tmp/a: read-only file system").ends_with("on /spool, /tmp"));
    assert!(first_cure("open /srv/site/a.db: read-only file system").ends_with("readOnlyRootFilesystem to false"));
}

#[test]
fn a_timeout_beside_a_claim_is_a_walk_over_its_files() {
    let timeout = |message| waiting("CreateContainerError", message);
    for message in ["context deadline exceeded", "error reserving ctr name k8s_app for id 1: name is reserved"] {
        let server = cluster(with_volumes(), assigned(), timeout(message), "", &[]);
        let diagnosis = assert_one(&server, "slow-volume", "the claim rows its SELinux label", &["spc_t"]);
        assert!(diagnosis["cures"][0].to_string().contains("ReadWriteOncePod"), "{diagnosis:#}");
        assert_one(&cluster(json!({}), assigned(), timeout(message), "", &[]), "other", "CreateContainerError", &[]);
    }
    let elsewhere = timeout("Currently at stage container storage creation: context deadline exceeded");
    assert_one(&cluster(with_volumes(), assigned(), elsewhere, "", &[]), "other", "CreateContainerError", &[]);

    let [_, pod] = with_pod("restricted-v2", with(with_volumes(), assigned()), waiting("ContainerCreating", ""));
    let unready = json!({ "type": "Ready", "status": "False", "reason": "ContainersNotReady", "lastTransitionTime": "2024-01-01T10:00:00Z" });
    let slow = event(
        "v1",
        "Pod",
        "web-0",
        "VolumePermissionChangeInProgress",
        "Setting volume ownership for /a, processed 9 files.",
    );
    let objects = [
        workload("StatefulSet", "web", with_volumes()),
        with(pod, json!({ "status": { "conditions": [unready] } })),
        slow,
    ];
    assert_one(&Server::new(shop(objects)), "slow-volume", "to its fsGroup", &["OnRootMismatch", "delete"]);
}
