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

    use super::super::made_up::{Desk, MadeUp, NAME};
    use super::super::pods::workload;
    use crate::programs::{HANG, interrupt, with_script};
    use crate::support::*;

    /// Notes each call in `calls`. `cases` come first, and then every container keeps running.
    fn trial(desk: &Desk, cases: &str, manifests: &str) -> Command {
        let script = format!(
            r#"echo "$@" >>calls
            case "$*" in
              {cases}
              load*|cp*) cat >/dev/null ;;
              'container inspect'*) echo '{{"Status": "running", "Running": true, "ExitCode": 0}}' ;;
            esac"#
        );
        let mut command = desk.command();
        command.args(["try", "--engine=podman", &format!("--image={NAME}=oci:image")]);
        with_script(command.arg(desk.0.file("pod.yaml", manifests)), "podman", &script);
        command
    }

    fn desk() -> Desk {
        MadeUp::new("1001", []).on_disk()
    }

    fn plain_pod() -> String {
        workload(NAME, json!({}), json!({}))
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
