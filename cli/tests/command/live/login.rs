//! Which cluster is asked, and through what.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::objects::*;
use super::server::{Server, status, verdict};
use crate::support::*;

fn run_with(server: &Server, variables: &[(&str, &str)], arguments: &[&str]) -> Run {
    let mut command = server.command(env!("CARGO_BIN_EXE_clusterfit"));
    run_command(command.args(arguments).envs(variables.iter().copied()), deployment(""))
}

#[cfg(unix)]
#[test]
fn a_list_of_kubeconfigs_is_merged_without_the_missing_ones() {
    let server = Server::new(shop([]));
    server.folder.file("blank", "current-context: ''\n");
    server.folder.file("broken", "[");
    let why = |list| run_with(&server, &[("KUBECONFIG", list)], &["why"]);
    assert_eq!(
        ["gone:kubeconfig", "blank::kubeconfig:gone", "kubeconfig:broken"].map(|list| why(list).code),
        [0, 0, 2]
    );
    let run = why("gone");
    assert!(run.code == 2 && run.stderr.contains("gone"), "{run:?}");
}

#[test]
fn a_server_without_a_scheme_is_a_plain_error() {
    let mut server = Server::new(shop([]));
    server.address = server.address.replace("http://", "");
    server.log_in("{}");
    let run = server.run(&["why"], "");
    assert!(
        run.code == 2 && run.stderr.contains("must start with https://") && !run.stderr.contains("panic"),
        "{run:?}"
    );
}

#[test]
fn a_proxy_needs_no_scheme_and_gets_its_password_decoded() {
    let (server, proxy) = (Server::new(shop([])), Server::with(Vec::new(), |_| Some(status(403, ""))));
    let why_through = |url: &str| {
        let config = read(&server.log_in("{}")).replace("{server:", &format!("{{proxy-url: '{url}', server:"));
        server.folder.file("kubeconfig", config);
        let run = server.run(&["why"], "");
        assert!(run.code == 2 && !run.stderr.contains("p%40ss") && !run.stderr.contains("p@ss"), "{run:?}");
    };
    why_through(&proxy.address.replace("http://", ""));
    why_through(&proxy.address.replace("http://", "http://dana:p%40ss@"));
    why_through(&proxy.address.replace("http://", "ftp://dana:p%40ss@"));
    let logins = Vec::from_iter(proxy.requests().into_iter().map(|request| request.proxy_login));
    assert_eq!(logins, [String::new(), BASE64_STANDARD.encode("dana:p@ss")]);
    assert!(server.requests().is_empty());
}

#[test]
fn helms_flags_for_another_login_are_refused_before_anything_is_asked() {
    let server = Server::new(shop([]));
    let under_helm =
        |variable, arguments| run_with(&server, &[("HELM_PLUGIN_NAME", "clusterfit"), variable], arguments);
    for variable in [("HELM_KUBEAPISERVER", server.address.as_str()), ("HELM_KUBETOKEN", "other-token")] {
        for arguments in [&["why"][..], &["check", "--live", "-"]] {
            let run = under_helm(variable, arguments);
            assert!(run.code == 2 && run.stderr.contains(variable.0) && !run.stderr.contains("other-token"), "{run:?}");
        }
        assert_eq!(under_helm(variable, &["check", "-"]).code, 0);
    }
    assert!(server.requests().is_empty());
    assert_eq!(under_helm(("HELM_KUBEINSECURE_SKIP_TLS_VERIFY", "false"), &["why"]).code, 0);
}

#[test]
fn helms_user_groups_and_namespace_are_followed() {
    let server = Server::with(shop([]), |request| {
        request.path.ends_with("/subjectaccessreviews").then(|| verdict(request, true))
    });
    let variables = [
        ("HELM_PLUGIN_NAME", "clusterfit"),
        ("HELM_NAMESPACE", "default"),
        ("HELM_KUBEASUSER", "erin"),
        ("HELM_KUBEASGROUPS", "a,b"),
    ];
    assert_eq!(run_with(&server, &variables, &["check", "--live", "-"]).code, 0);
    let asked = server
        .requests()
        .into_iter()
        .find(|request| request.asks()["resource"] == "deployments" && request.body["spec"]["user"] == "erin")
        .unwrap();
    assert_eq!([&asked.asks()["namespace"], &asked.body["spec"]["groups"][1]], ["default", "b"]);
}

#[test]
fn rollout_follows_helm_into_the_namespace_default() {
    let server = Server::new(shop([]));
    run_with(&server, &[("HELM_PLUGIN_NAME", "clusterfit"), ("HELM_NAMESPACE", "default")], &["rollout"]);
    let paths = Vec::from_iter(server.requests().into_iter().map(|request| request.path));
    let is_asked_about = |name: &str| paths.iter().any(|path| path.contains(&format!("/namespaces/{name}")));
    assert!(is_asked_about("default") && !is_asked_about("shop"), "{paths:?}");
}
