//! A cluster that does not answer gets a clear message, and never a pass.

use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};

use super::objects::*;
use super::server::{Reply, Server, status};
use crate::support::*;

#[track_caller]
fn assert_both_fail(server: &Server, flags: &[&str], expected: &str) {
    for command in [&["why"][..], &["check", "--live", "-"]] {
        let run = server.run(&[command, flags].concat(), &deployment(""));
        assert!(
            run.code == 2 && run.stdout.is_empty() && run.stderr.contains(expected),
            "expected {expected:?}: {run:?}"
        );
        assert!(!run.stderr.contains("secret-token"), "{run:?}");
    }
}

fn always(reply: fn() -> Reply) -> Server {
    Server::with(Vec::new(), move |_| Some(reply()))
}

#[test]
fn a_server_that_fails_is_named_with_the_cause() {
    let briefly = ["--request-timeout", "1s"];
    assert_both_fail(&always(|| Reply::Silence), &briefly, "did not answer /api within 1 s");
    assert_both_fail(&always(|| status(401, "Unauthorized")), &[], "may have expired; log in again");
    assert_both_fail(
        &always(|| status(403, "User \"dana\" cannot get path")),
        &[],
        "is forbidden: User \"dana\" cannot",
    );
    assert_both_fail(&always(|| status(500, "etcd is down")), &[], "etcd is down");
    assert_both_fail(&always(|| Reply::Text("<html>Sign in</html>".into())), &[], "as a Kubernetes API server would");
    let throttling = Server::with(Vec::new(), |_| Some(status(429, "slow down")));
    assert_both_fail(&throttling, &["--request-timeout", "3s"], "is throttling requests");
}

#[test]
fn a_server_that_hangs_up_cannot_be_reached() {
    let (mut server, listener) = (Server::new(Vec::new()), TcpListener::bind("127.0.0.1:0").unwrap());
    server.address = format!("http://{}", listener.local_addr().unwrap());
    server.log_in("{token: secret-token}");
    std::thread::spawn(move || listener.incoming().for_each(drop));
    assert_both_fail(&server, &[], &format!("cannot reach {}", server.address));
}

#[test]
fn a_throttled_request_is_repeated() {
    let is_first = AtomicBool::new(true);
    let server = Server::with(shop([]), move |request| {
        (request.path.ends_with("/pods") && is_first.swap(false, Ordering::SeqCst)).then(|| status(429, "slow down"))
    });
    let run = server.run(&["why"], "");
    assert!(run.code == 0 && run.stdout.starts_with("Nothing is stuck"), "{run:?}");
}

#[test]
fn a_token_that_expires_during_the_questions_ends_them_and_fails_every_command() {
    for command in ["check", "fix", "grant"] {
        let server =
            Server::with(shop([]), |request| request.path.ends_with("/subjectaccessreviews").then(|| status(401, "")));
        let run = server.run(&[command, "--live", "-"], &fixed_uid());
        assert!(run.code == 2 && run.stderr.contains("log in again"), "{run:?}");
        assert_eq!(
            server.requests().iter().filter(|request| request.path.ends_with("/subjectaccessreviews")).count(),
            1
        );
    }
}

#[test]
fn what_may_not_be_read_is_no_pass() {
    let server = Server::with(shop([]), as_project_admin);
    for (flags, expected) in
        [(&["-A"][..], "name a namespace of yours"), (&["-n", "bank"], "cannot read namespace bank")]
    {
        let run = server.run(&[&["why"], flags].concat(), "");
        assert!(run.code == 2 && run.stderr.contains(expected), "{run:?}");
    }
    let server = Server::with(shop([]), |request| request.path.ends_with("/events").then(|| status(403, "no")));
    let run = server.run(&["why"], "");
    assert!(
        run.code == 2 && run.stdout.contains("not checked: The events") && !run.stdout.contains("Nothing"),
        "{run:?}"
    );
}

#[test]
fn what_does_not_exist_is_no_pass() {
    let server = Server::new(shop([]));
    let mistakes = [
        (&["-n", "shpo"][..], "there is no namespace shpo"),
        (&["deployment/web"], "there is no Deployment web in namespace shop"),
        (&["deploymnet", "web"], "has no kind deploymnet"),
        (&["web"], "expected KIND/NAME"),
        (&["secret/login"], "reads no secrets"),
    ];
    for (arguments, expected) in mistakes {
        let run = server.run(&[&["why"], arguments].concat(), "");
        assert!(run.code == 2 && run.stderr.contains(expected), "{run:?}");
    }
}

#[test]
fn a_kubeconfig_that_cannot_be_used_is_not_quoted() {
    let server = Server::new(shop([]));
    assert_both_fail(&server, &["--context", "prod"], "has no context prod. It has: test");
    assert_both_fail(&server, &["--kubeconfig", "missing"], "cannot use the kubeconfig");
    server.log_in("{token: secret-token, [");
    assert_both_fail(&server, &[], "the kubeconfig is not valid");
}

#[cfg(unix)]
#[test]
fn a_login_plugin_gives_the_token_and_leaves_standard_input_alone() {
    let server = Server::new(shop([]));
    let plugin = |script: &str| {
        let script = server.folder.file("plugin", script);
        server.log_in(&format!(
            "{{exec: {{apiVersion: client.authentication.k8s.io/v1, command: /bin/sh, args: ['{script}']}}}}"
        ));
    };
    plugin(r#"read -r line; echo '{"status": {"token": "from-plugin"}}'"#);
    assert_eq!(server.run(&["check", "--live", "-"], &deployment("")).code, 0);
    assert!(server.requests().iter().all(|request| request.token == "from-plugin"));
    plugin("echo secret-token; echo the session is over >&2; exit 1");
    assert_both_fail(&server, &[], "login plugin failed (exit status: 1): the session is over");
    plugin("exec /bin/sleep 10");
    assert_both_fail(&server, &["--request-timeout", "1"], "login plugin did not finish within 1 s");
}

#[test]
fn the_kubeconfigs_proxy_is_used_and_that_of_the_environment_is_not_for_loopback() {
    let (server, proxy) = (Server::new(shop([])), always(|| status(403, "")));
    let mut command = server.command(env!("CARGO_BIN_EXE_clusterfit"));
    assert_eq!(run_command(command.arg("why").env("HTTPS_PROXY", &proxy.address), "").code, 0);
    assert!(proxy.requests().is_empty());

    let config = read(&server.log_in("{}")).replace("{server:", &format!("{{proxy-url: '{}', server:", proxy.address));
    server.folder.file("kubeconfig", config);
    assert_eq!(server.run(&["why"], "").code, 2);
    assert_eq!(proxy.requests()[0].method, "CONNECT");
}
