//! What a container can reach as it is written, against what it can reach as it is admitted.

use serde_json::{Value, json};

use super::made_up::*;
use super::pods::*;
use crate::support::*;

fn plainly(image: &MadeUp) -> Checked {
    image.check(json!({}), json!({}))
}

fn lost(layer: Layer) -> String {
    plainly(&MadeUp::new("1001", [layer])).messages("image-files")
}

fn mounting(path: &str) -> (Value, Value) {
    let volumes = json!({ "volumes": [{ "name": "data", "emptyDir": {} }] });
    (volumes, json!({ "volumeMounts": [{ "name": "data", "mountPath": path }] }))
}

fn fit() -> MadeUp {
    MadeUp::new("1001", [Layer::new().folder("data", (1001, 0), 0o775).file("data/db", (1001, 0), 0o660, "")])
}

#[test]
fn a_folder_that_only_the_images_user_may_write_is_lost_and_each_cure_works() {
    let found = plainly(&MadeUp::needy());
    assert_eq!((found.code, found.summary()), (0, vec![format!("{ADMITTED} warning:image-files")]));
    let message = "where an assigned UID may not write /data (owner 1001:1001, mode 0755), as UID 1001 may";
    assert_says(&found.messages("image-files"), message);
    let cures = help(&found, "image-files");

    assert_says(&cures, "mount an emptyDir, or a claim if the data must last, on /data");
    let (pod, container) = mounting("/data/");
    assert_eq!(MadeUp::needy().check(pod, container).summary(), [ADMITTED]);

    assert_says(&cures, "RUN chgrp -R 0 /data && chmod -R g=u /data");
    assert_eq!(plainly(&fit()).summary(), [ADMITTED]);

    assert_says(&cures, "set runAsUser: 1001 and hostUsers: false");
    let kept = json!({ "hostUsers": false, "securityContext": { "runAsUser": 1001 } });
    assert_eq!(MadeUp::needy().check(kept, json!({})).summary(), ["admitted restricted-v3"]);
}

#[test]
fn a_cure_is_left_out_where_it_cannot_work() {
    let filled = MadeUp::new("1001", [Layer::new().folder("data", APP, 0o755).file("data/seed", APP, 0o644, "x")]);
    assert!(!help(&plainly(&filled), "image-files").contains("emptyDir"));
    let low_uid = MadeUp::new("101", [Layer::new().folder("data", (101, 101), 0o755)]);
    for cures in [plainly(&low_uid), MadeUp::needy().check(json!({ "hostUsers": true }), json!({}))] {
        let cures = help(&cures, "image-files");
        assert!(!cures.contains("hostUsers") && cures.contains("clusterfit grant"), "{cures}");
    }
}

#[test]
fn the_kernels_rules_decide_what_is_lost() {
    assert_says(&lost(Layer::new().folder("data", ROOT, 0o707)), "may not enter /data");
    assert_says(&lost(Layer::new().file("etc/key", (0, 50), 0o640, "")), "may not read /etc/key");
    assert_eq!(lost(Layer::new().folder("root", ROOT, 0o700).file("root/own", APP, 0o600, "")), "");
    assert_eq!(lost(Layer::new().file("bin/tool", APP, 0o755, "").file("var/mail/app", APP, 0o600, "")), "");

    let read_only = secured(json!({ "readOnlyRootFilesystem": true }));
    assert_eq!(MadeUp::needy().check(json!({}), read_only).summary(), [ADMITTED]);
    let with_key = MadeUp::new("1001", [Layer::new().file("etc/key", (0, 50), 0o640, "")]);
    let strict = secured(json!({ "supplementalGroupsPolicy": "Strict" }));
    assert_eq!(with_key.check(strict, json!({})).summary(), [ADMITTED]);
}

#[test]
fn a_volume_hides_the_images_files_also_through_a_link() {
    let image = MadeUp::new("app", [Layer::new().folder("run/app", APP, 0o700).link("var/run", "../run")]);
    assert_says(&plainly(&image).messages("image-files"), "/run/app");
    for (path, is_hidden) in [("/var/run/app", true), ("/var/run", true), ("/run/application", false)] {
        let (pod, container) = mounting(path);
        assert_eq!(image.check(pod, container).messages("image-files").is_empty(), is_hidden, "{path}");
    }
}

#[test]
fn many_losses_are_grouped_to_their_folder_and_never_to_a_shared_one() {
    let many =
        |folder: &str| (0..20).fold(Layer::new(), |layer, n| layer.file(&format!("{folder}/{n}.conf"), APP, 0o600, ""));
    let grouped = lost(many("etc/app/conf.d"));
    assert_eq!(grouped.lines().count(), 1);
    assert_says(&grouped, "may not read some of 20 files and folders in /etc/app/conf.d");
    let spread = plainly(&MadeUp::new("1001", [many("etc")]));
    assert_eq!(spread.findings().count(), 6);
    assert_says(&help(&spread, "image-files"), "chgrp -R 0 /etc/0.conf /etc/1.conf");
}

#[test]
fn a_path_stays_one_word_in_the_containerfile_line() {
    let odd = plainly(&MadeUp::new("1001", [Layer::new().folder("my data; ls", APP, 0o755)]));
    assert_says(&help(&odd, "image-files"), "chgrp -R 0 '/my data; ls' &&");
    let unprintable = plainly(&MadeUp::new("1001", [Layer::new().folder("a\nRUN b", APP, 0o755)]));
    assert!(!help(&unprintable, "image-files").contains("Containerfile"));
}

#[test]
fn run_as_group_is_named_where_it_alone_is_the_cause() {
    let found = fit().check(secured(json!({ "runAsGroup": 1001 })), json!({}));
    assert_eq!(found.summary(), [format!("{ADMITTED} warning:image-files")]);
    assert_says(&help(&found, "image-files"), "remove runAsGroup, which takes the process out of group 0");
    assert_eq!(MadeUp::new("1001", []).check(secured(json!({ "runAsGroup": 1001 })), json!({})).summary(), [ADMITTED]);
}

#[test]
fn fix_drops_a_uid_only_where_the_image_can_do_without() {
    let manifest = workload(NAME, secured(json!({ "runAsUser": 1001, "runAsNonRoot": true })), json!({}));
    let pod = |run: &Run| as_json(&run.stdout)["spec"]["template"]["spec"].take();

    let desk = fit().on_disk();
    let notes = help(&desk.check(&manifest, &[]), "run-as-user");
    assert_says(&notes, "was checked against the files of example.com/app:1");
    assert!(!notes.contains("plain Kubernetes"), "{notes}");
    assert_eq!(pod(&desk.run_with_image(&["fix"], &manifest))["securityContext"], json!({ "runAsNonRoot": true }));

    let desk = MadeUp::needy().on_disk();
    assert_says(&desk.check(&manifest, &[]).messages("image-files"), "may not write /data");
    let kept = desk.run_with_image(&["fix"], &manifest);
    assert_eq!((&pod(&kept)["securityContext"]["runAsUser"], &pod(&kept)["hostUsers"]), (&json!(1001), &json!(false)));
    assert_eq!(desk.check(&kept.stdout, &[]).summary(), ["admitted restricted-v3"]);
    assert_eq!(desk.run_with_image(&["fix", "--repairs", "drop-ids"], &manifest).stdout, manifest);

    let of_root = help(&MadeUp::new("", []).on_disk().check(&manifest, &[]), "run-as-user");
    assert_says(&of_root, "plain Kubernetes will not start the same manifest");
}

#[test]
fn the_images_user_reaches_the_engine() {
    let manifest = workload(NAME, json!({}), json!({})).replace(
        r#""template": {"#,
        r#""template": { "metadata": { "annotations": { "openshift.io/required-scc": "nonroot-v2" } },"#,
    ) + &binding("nonroot-v2");
    assert_eq!(MadeUp::needy().on_disk().check(&manifest, &[]).summary(), ["admitted nonroot-v2"]);
    let of_root = MadeUp::new("", []).on_disk().check(&manifest, &[]);
    assert_eq!(of_root.code, 1);
    assert_says(&of_root.messages("wont-start"), "which runs as root");
}

#[test]
fn a_command_that_cannot_be_executed_wont_start() {
    let script = |mode, text: &str| Layer::new().file("bin/app", APP, mode, text);
    let cases = [
        (script(0o700, "ELF"), "an assigned UID may not execute /bin/app"),
        (script(0o711, "#!/bin/sh\n"), "may not read /bin/app"),
        (script(0o644, "ELF"), "nobody may execute /bin/app"),
        (script(0o755, "#!/bin/sh\r\n"), r#"has no "/bin/sh\u000d", the interpreter of /bin/app"#),
        (
            Layer::new().folder("opt", APP, 0o700).file("opt/real", ROOT, 0o755, "").link("bin/app", "/opt/real"),
            "enter /opt",
        ),
        (Layer::new().whiteout("bin/.wh.app"), "which has no app"),
        (Layer::new().link("bin/app", "app"), "which has no app"),
        (Layer::new().capabilities(NET_RAW).file("bin/app", ROOT, 0o755, ""), "carries the capability NET_RAW"),
    ];
    for (layer, expected) in cases {
        let found = plainly(&MadeUp::new("1001", [layer]));
        assert_eq!(found.code, 1, "{expected}");
        assert_says(&found.messages("wont-start"), expected);
    }
    assert_eq!(plainly(&MadeUp::new("1001", [script(0o711, "ELF")])).messages("wont-start"), "");
}

#[test]
fn the_command_is_the_pods_own_and_may_lie_in_a_volume() {
    let image = MadeUp::new("1001", [Layer::new().file("srv/run", ROOT, 0o755, "")]).with("Cmd", json!(["missing"]));
    let starts = |(pod, mut container): (Value, Value), more: Value| {
        container.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        image.check(pod, container).code == 0
    };
    let plain = || (json!({}), json!({}));
    assert!(starts(plain(), json!({ "args": ["app"] })));
    assert!(starts(plain(), json!({ "command": ["./run"], "workingDir": "/srv" })));
    assert!(starts(plain(), json!({ "command": ["run"], "env": [{ "name": "PATH", "value": "/srv" }] })));
    assert!(starts(plain(), json!({ "command": ["$(PROGRAM)"] })));
    assert!(starts(mounting("/scripts"), json!({ "command": ["/scripts/start.sh"] })));
    assert!(starts(mounting("/usr/local/bin/missing"), json!({})));
    assert!(!starts(mounting("/scripts"), json!({ "command": ["run"] })));
}

#[test]
fn a_file_capability_needs_the_containers_and_then_opens_low_ports() {
    let program = || Layer::new().capabilities(NET_BIND_SERVICE).file("bin/app", ROOT, 0o755, "");
    let image = MadeUp::new("1001", [program()]).with("ExposedPorts", json!({ "80/tcp": {} }));
    let added = secured(json!({ "capabilities": { "add": ["NET_BIND_SERVICE"] } }));
    let cures = help(&plainly(&image), "wont-start");
    assert!(cures.starts_with("add NET_BIND_SERVICE to the container's securityContext.capabilities.add\n"), "{cures}");
    assert_eq!(image.check(json!({}), added.clone()).summary(), [ADMITTED]);

    let without = MadeUp::new("1001", []).with("ExposedPorts", json!({ "80/tcp": {} }));
    assert_says(&without.check(json!({}), added).messages("low-port"), "which exposes port 80");
    assert_eq!(without.check(json!({}), json!({ "ports": [{ "containerPort": 8080 }] })).summary(), [ADMITTED]);

    let behind_a_script = MadeUp::new("1001", [program()]).with("Cmd", json!(["sh", "-c", "exec app --serve"]));
    assert_eq!(plainly(&behind_a_script).summary(), [format!("{ADMITTED} warning:wont-start")]);
}

#[test]
fn a_root_image_is_judged_by_its_volumes_working_folder_and_script() {
    let lost = |layer, key: &str, value| plainly(&MadeUp::new("", [layer]).with(key, value)).messages("image-files");
    let data = |mode| Layer::new().folder("data", ROOT, mode);
    assert_eq!(plainly(&MadeUp::new("", [data(0o700)])).summary(), [ADMITTED]);
    assert_says(&lost(data(0o755), "Volumes", json!({ "/data": {} })), "may not write /data");
    assert_eq!(lost(data(0o775), "Volumes", json!({ "/data": {}, "/made-by-the-runtime": {} })), "");
    assert_says(&lost(data(0o755), "WorkingDir", json!("/data")), "may not write /data");
    assert_says(&lost(Layer::new(), "WorkingDir", json!("/work")), "may not make /work");
    assert_eq!(lost(Layer::new(), "WorkingDir", json!("/bin")), "", "the program is installed there");
    assert_says(&lost(Layer::new().folder("var/cache/app", ROOT, 0o755), "Env", json!([])), "/var/cache/app");
    let secret = Layer::new().file("etc/app.conf", ROOT, 0o600, "");
    assert_says(&lost(secret, "Cmd", json!(["app", "/etc/app.conf"])), "may not read /etc/app.conf");

    let entered_by = |text: &str| {
        lost(Layer::new().file("entry", ROOT, 0o755, format!("#!/bin/sh\n{text}\n")), "Entrypoint", json!(["/entry"]))
    };
    assert_says(&entered_by("set -e\nchown -R app /tmp\nexec gosu app \"$@\""), "/entry (line 3) runs chown");
    assert_says(&entered_by("echo $$ >/etc/app.pid"), "may not write /etc (owner 0:0");
    assert_eq!(entered_by("if [ \"$(id -u)\" = 0 ]; then chown app /tmp; fi\nmkdir -p /etc /tmp/app"), "");
}

#[test]
fn a_closed_folder_is_named_in_place_of_the_file_in_it() {
    let layer = Layer::new().folder("etc/app", APP, 0o750).file("etc/app/app.conf", APP, 0o640, "");
    let found = plainly(&MadeUp::new("", [layer]).with("Cmd", json!(["app", "/etc/app/app.conf"])));
    assert_says(&found.messages("image-files"), "may not enter /etc/app ");
    assert_says(&help(&found, "image-files"), "chmod -R g=u /etc/app\n");
}

#[test]
fn fix_says_why_it_keeps_the_uid_in_the_demo() {
    let story = in_repository("examples/needs-its-uid");
    let source = format!("registry.example.com/store:1.0=docker-archive:{story}/image.tar.gz");
    let fixed = Desk::new().run(&["fix", &format!("{story}/manifests.yaml"), "--image", &source], "");
    assert_eq!(fixed.code, 0, "{fixed:?}");
    ["runAsUser: 1001", "hostUsers: false"].iter().for_each(|line| assert_says(&fixed.stdout, line));
    assert_says(&fixed.stderr, "The UID stays");
    assert_says(&fixed.stderr, "may not write /data");
}

#[test]
fn fix_keeps_a_needed_uid_wherever_it_is_written_and_says_what_it_has_checked() {
    let low_uid = MadeUp::new("101", [Layer::new().folder("data", (101, 101), 0o755).file("data/a", ROOT, 0o644, "")]);
    let closed_program = MadeUp::new("", [Layer::new().file("bin/app", APP, 0o700, "")]);
    let of_root = MadeUp::new("", []).with("Cmd", json!(["sh", "-c", "chown 7 /tmp; app"]));
    for (image, uid) in [(MadeUp::needy(), 1001), (low_uid, 101), (closed_program, 1001), (of_root, 0)] {
        let (desk, ids) = (image.on_disk(), secured(json!({ "runAsUser": uid })));
        for manifest in [workload(NAME, ids.clone(), json!({})), workload(NAME, json!({}), ids)] {
            for flags in [&["fix"][..], &["fix", DROP_IDS]] {
                assert_says(&desk.run_with_image(flags, &manifest).stdout, &format!("\"runAsUser\": {uid}"));
            }
        }
    }
    let manifest = workload(NAME, secured(json!({ "runAsUser": 1001 })), json!({}));
    assert_says(&fit().on_disk().run_with_image(&["fix"], &manifest).stderr, "no access is lost");
    assert_says(&run(&["fix", "-", DROP_IDS], &manifest).stderr, "was not checked against the image's files");
}

#[test]
fn an_image_flag_that_no_container_uses_is_pointed_out() {
    let run = fit().on_disk().run_with_image(&["check"], workload("other", json!({}), json!({})));
    assert_says(&run.stderr, "--image names example.com/app:1, which no container uses");
}
