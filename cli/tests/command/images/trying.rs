//! `clusterfit try` without a container engine. `cli/tests/trial.bats` has the tests with one.

use super::made_up::Desk;
use super::pods::assert_says;
use crate::support::*;

#[test]
fn without_an_engine_nothing_passes() {
    let desk = Desk::new();
    let run = run_command(desk.command().env("PATH", desk.0.path()).args(["try", "-"]), fixed_uid());
    assert_eq!((run.code, run.stdout.as_str()), (2, ""));
    assert_says(&run.stderr, "try needs podman or Docker");
}

#[cfg(unix)]
mod with_a_script_as_the_engine {
    use std::process::Command;

    use serde_json::json;

    use super::super::made_up::{APP, Desk, Layer, MadeUp, NAME, NET_RAW, ROOT, archive};
    use super::super::pods::{assert_says, secured, workload};
    use crate::programs::{HANG, interrupt, with_script};
    use crate::support::*;

    /// Notes each call in `calls`. `cases` come first, and then every container keeps running.
    fn script(cases: &str) -> String {
        format!(
            r#"echo "$@" >>calls
            case "$*" in
              {cases}
              load*|cp*) cat >/dev/null ;;
              'container inspect'*) echo '{{"Status": "running", "Running": true, "ExitCode": 0}}' ;;
            esac"#
        )
    }

    fn trial(desk: &Desk, cases: &str, manifests: &str) -> Command {
        trial_with("podman", desk, cases, manifests)
    }

    fn trial_with(engine: &str, desk: &Desk, cases: &str, manifests: &str) -> Command {
        let mut command = desk.command();
        command.args(["try", "--engine", engine, &format!("--image={NAME}=oci:image")]);
        with_script(command.arg(desk.0.file("pod.yaml", manifests)), engine, &script(cases));
        command
    }

    fn desk() -> Desk {
        MadeUp::new("1001", []).on_disk()
    }

    fn plain_pod() -> String {
        workload(NAME, json!({}), json!({}))
    }

    fn granted(pod: &str, scc: &str) -> String {
        let grant = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": { "name": "scc" },
            "roleRef": { "kind": "ClusterRole", "name": format!("system:openshift:scc:{scc}") },
            "subjects": [{ "kind": "ServiceAccount", "name": "web" }],
        });
        format!("{pod}---\n{grant}")
    }

    fn runs(desk: &Desk) -> Vec<String> {
        let calls = read(&format!("{}/calls", desk.0.path()));
        calls.lines().filter(|line| line.starts_with("run ")).map(str::to_owned).collect()
    }

    #[test]
    fn docker_is_told_of_no_capability_that_it_may_lack_and_of_no_temporary_file() {
        let desk = desk();
        let mut command = desk.command();
        desk.0.file("saved.tar", archive(MadeUp::new("1001", []).saved(NAME)));
        command.args(["try", "--engine=docker"]).arg(desk.0.file("pod.yaml", plain_pod()));
        with_script(&mut command, "docker", &script("'image inspect'*) echo id ;; 'save id') cat saved.tar ;;"));
        assert_says(&run_command(&mut command, "").stderr, "started:");
        let calls = read(&format!("{}/calls", desk.0.path()));
        assert!(!calls.contains("/tmp/clusterfit-") && !calls.contains("CHECKPOINT_RESTORE"), "{calls}");
        assert_eq!(runs(&desk).iter().filter(|run| run.contains("--cap-drop=ALL")).count(), 1);
    }

    #[test]
    fn docker_says_how_much_of_a_user_namespace_it_gives() {
        let pod = workload(NAME, json!({ "hostUsers": false }), secured(json!({ "runAsUser": 1001 })));
        let run = run_command(&mut trial_with("docker", &desk(), "", &pod), "");
        assert_says(&run.stderr, "did not give it: a user namespace, beyond what one does to its files");

        let desk = MadeUp::new("1001", [Layer::new().folder("data", (APP.0, 70000), 0o755)]).on_disk();
        let run = run_command(&mut trial_with("docker", &desk, "", &pod), "");
        assert!(run.code == 2 && !run.stderr.contains("started:"), "{run:?}");
        assert_says(&run.stdout, "which would close /data");
    }

    #[test]
    fn what_a_node_would_not_create_has_not_started() {
        let pod = workload(NAME, json!({ "hostUsers": false }), json!({}));
        let run = run_command(trial(&desk(), "", &pod).arg("--repairs=drop-ids"), "");
        assert!(run.code == 1 && !run.stderr.contains("started:"), "{run:?}");
        assert_says(&run.stdout, "above 65535");
        let run = run_command(&mut trial(&desk(), "", &pod), "");
        assert_says(&run.stderr, "as UID 1001 under restricted-v3 once it is repaired");

        // Keeping UID 0 is no cure beside runAsNonRoot.
        let pod = workload(NAME, secured(json!({ "runAsNonRoot": true })), json!({}));
        let cases = r#"run*--user=0:*) ;; run*) echo denied >&2; exit 126 ;;"#;
        let run = run_command(&mut trial(&MadeUp::new("", []).on_disk(), cases, &pod), "");
        assert_says(&run.stdout, "It was not enough to keep root");
    }

    #[test]
    fn a_release_that_drops_host_users_gives_no_user_namespace() {
        let pod = workload(NAME, json!({ "hostUsers": false }), json!({}));
        let run = run_command(trial(&desk(), "", &pod).arg("--openshift=4.19"), "");
        assert_says(&run.stderr, "started:");
    }

    #[test]
    fn a_start_on_empty_volumes_says_nothing_of_data_under_other_ids() {
        let volumes = json!({ "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": "data" } }] });
        let pod = workload(NAME, volumes, json!({ "volumeMounts": [{ "name": "data", "mountPath": "/data" }] }));
        let run = run_command(&mut trial(&desk(), "", &pod), "");
        assert!(run.stdout.contains("may hold data of other IDs") && !run.stderr.contains("started:"), "{run:?}");

        let claim = json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": "data" } });
        assert_says(&run_command(&mut trial(&desk(), "", &format!("{pod}---\n{claim}")), "").stderr, "started:");
    }

    #[test]
    fn a_capability_that_podman_could_only_give_to_every_process_is_not_given() {
        let layer = Layer::new().file("bin/app", ROOT, 0o755, "#!/bin/sh\nping\n");
        let desk = MadeUp::new("1001", [layer.capabilities(NET_RAW).file("bin/ping", ROOT, 0o755, "ELF")]).on_disk();
        let container = secured(json!({ "capabilities": { "add": ["NET_RAW"] } }));
        let pod = granted(&workload(NAME, json!({}), container), "privileged");
        let run = |defaults| run_command(&mut trial(&desk, &format!("info*) echo ,{defaults} ;;"), &pod), "");
        assert_says(&run("CAP_CHOWN").stdout, "podman would give NET_RAW to all its processes");
        assert_says(&run("CAP_CHOWN,CAP_NET_RAW").stderr, "started:");
    }

    #[test]
    fn the_engines_warnings_are_not_the_containers_log() {
        let warn = r#"echo "time=$$ level=warning msg=cgroups" >&2"#;
        let cases = format!(
            r#"info*) {warn} ;; logs*) {warn}; echo 'no database' >&2 ;;
            'container inspect'*) echo '{{"Running": false, "ExitCode": 1}}' ;;"#
        );
        let run = run_command(&mut trial(&desk(), &cases, &plain_pod()), "");
        assert!(run.stdout.contains("Its log says: no database") && !run.stdout.contains("cgroups"), "{run:?}");
    }

    #[test]
    fn wherever_the_engine_fails_there_is_no_pass() {
        assert_eq!(run_command(&mut trial(&desk(), "", &plain_pod()), "").code, 0);
        let failing = ["info", "load", "volume\\ create", "create", "cp", "run", "wait", "container\\ inspect", "logs"];
        let cases = failing.map(|call| format!("{call}*) echo broken >&2; exit 125 ;;")).into_iter().chain([
            "run*) echo 'setrlimit: operation not permitted' >&2; exit 126 ;;".to_owned(),
            r#"'container inspect'*) echo '{"Status": "created", "Running": false, "ExitCode": 0}' ;;"#.to_owned(),
            r#"'container inspect'*) echo '{"Running": false, "ExitCode": 1}' ;; logs*) echo 'exec format error' ;;"#
                .to_owned(),
        ]);
        for case in cases {
            let run = run_command(&mut trial(&desk(), &case, &plain_pod()), "");
            assert!(run.code == 2 && !run.stderr.contains("started:"), "{case}: {run:?}");
        }
    }

    #[test]
    fn no_secret_is_on_the_engines_command_line() {
        let data = json!({ "ONE": "tulips", "LINES": "tulips\nroses", "odd name": "tulips" });
        let secret = json!({ "apiVersion": "v1", "kind": "Secret", "metadata": { "name": "db" }, "stringData": data });
        let container = json!({
            "envFrom": [{ "secretRef": { "name": "db" } }],
            "env": [{ "name": "URL", "value": "db://$(ONE)" }, { "name": "HOST", "value": "example.com" }],
            "args": ["--password=$(ONE)", "$(URL)", "$(HOST)"],
        });
        let desk = desk();
        let run =
            run_command(&mut trial(&desk, "", &format!("{secret}\n---\n{}", workload(NAME, json!({}), container))), "");
        assert!(run.code == 0 && run.stderr.contains("did not give it: the Secret in ONE"), "{run:?}");
        let calls = read(&format!("{}/calls", desk.0.path()));
        assert!(calls.contains("db://clusterfit-placeholder example.com") && !calls.contains("tulips"), "{calls}");
    }

    #[test]
    fn docker_gets_a_flag_for_each_proxy_variable_and_no_secret_in_it() {
        let data = json!({ "HTTP_PROXY": "http://dana:tulips@proxy" });
        let secret = json!({ "apiVersion": "v1", "kind": "Secret", "metadata": { "name": "db" }, "stringData": data });
        let pod = workload(NAME, json!({}), json!({ "envFrom": [{ "secretRef": { "name": "db" } }] }));
        let desk = MadeUp::new("1001", []).with("Env", json!(["NO_PROXY=localhost"])).on_disk();
        run_command(&mut trial_with("docker", &desk, "", &format!("{secret}\n---\n{pod}")), "");
        let run = &runs(&desk)[0];
        for flag in ["--env=HTTP_PROXY=hidden ", "--env=NO_PROXY=localhost ", "--env=https_proxy "] {
            assert_says(run, flag);
        }
    }

    #[test]
    fn after_a_signal_all_that_was_made_is_removed() {
        let desk = desk();
        // The signal comes once both of the pod's containers run.
        let cases = format!("wait*) mkdir first && exec sleep 60; {HANG} ;;");
        interrupt(&mut trial(&desk, &cases, &plain_pod()), "TERM");
        let calls = read(&format!("{}/calls", desk.0.path()));
        let count = |start| calls.lines().filter(|line| line.starts_with(start)).count();
        assert_eq!((count("container rm"), count("image rm")), (count("run") + count("create"), 1), "{calls}");
        assert_eq!(count("volume rm"), count("volume create"), "{calls}");
    }
}
