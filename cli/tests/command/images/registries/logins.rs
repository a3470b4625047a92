//! Which stored login is sent, and to whom.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::server::*;
use crate::images::made_up::*;
use crate::support::*;

/// `dana:secret`, as a login is stored and sent.
const LOGIN: &str = "ZGFuYTpzZWNyZXQ=";
const DOCKER: &str = "docker/config.json";

fn right() -> Value {
    json!({ "auth": LOGIN })
}

fn wrong() -> Value {
    json!({ "auth": BASE64_STANDARD.encode("dana:old") })
}

fn locked() -> Registry {
    Registry::start(|request, _| if request.contains(LOGIN) { Reply::AsAsked } else { Reply::Status(401) })
}

fn desk_with(file: &str, content: Value) -> Desk {
    let desk = Desk::new();
    desk.0.file(file, content.to_string());
    desk
}

fn challenge(token_server: &str) -> Reply {
    Reply::With(401, format!("www-authenticate: Bearer realm=\"http://{token_server}/token\",service=\"shop\""))
}

fn with_tokens_from(token_server: &str) -> Registry {
    let token_server = token_server.to_owned();
    Registry::start(
        move |request, _| if request.contains("Bearer t0") { Reply::AsAsked } else { challenge(&token_server) },
    )
}

fn token(text: &str) -> Reply {
    Reply::Body(200, json!({ "token": text }).to_string())
}

#[test]
fn the_logins_of_podman_and_docker_are_used() {
    let registry = locked();
    assert_unread(&pull(&Desk::new(), &registry.app()), "wants a login");
    for file in ["auth.json", "containers/auth.json", DOCKER] {
        assert_read(pull(&desk_with(file, json!({ "auths": { &registry.host: right() } })), &registry.app()));
    }
    for (key, entry) in [
        (format!("https://{}/v2/", registry.host), right()),
        (registry.host.clone(), json!({ "auth": LOGIN, "identitytoken": "" })),
        (registry.host.clone(), json!({ "auth": "", "username": "dana", "password": "secret" })),
    ] {
        assert_read(pull(&desk_with(DOCKER, json!({ "auths": { key: entry } })), &registry.app()));
    }
    let outdated = desk_with(DOCKER, json!({ "auths": { &registry.host: wrong() } }));
    assert_unread(&pull(&outdated, &registry.app()), "refused the stored login from docker/config.json");
}

#[test]
fn the_narrowest_key_counts_and_no_other_key_does() {
    let registry = locked();
    let (host, image) = (&registry.host, format!("{}/team/app:1", registry.host));
    let (team, app) = (format!("{host}/team"), format!("{host}/team/app"));
    assert_read(pull(&desk_with("auth.json", json!({ "auths": { host: wrong(), &team: right() } })), &image));
    assert_read(pull(&desk_with("auth.json", json!({ "auths": { &team: wrong(), &app: right() } })), &image));
    for key in [format!("{host}/tea"), format!("{host}/other"), format!("{host}0"), "127.0.0.1".to_owned()] {
        assert_unread(&pull(&desk_with("auth.json", json!({ "auths": { key: right() } })), &image), "wants a login");
    }
}

#[test]
fn the_login_to_docker_hub_is_told_from_the_tokens_beside_it() {
    let hub = Registry::start(|request, _| match request {
        _ if request.starts_with("CONNECT") => Reply::Status(403),
        _ if request.contains(LOGIN) => Reply::AsAsked,
        _ => Reply::Status(401),
    });
    let key = "https://index.docker.io/v1/";
    let auths = json!({ format!("{key}access-token"): wrong(), key: right(), format!("{key}refresh-token"): wrong() });
    let desk = desk_with(DOCKER, json!({ "auths": auths }));
    desk.0.file("containers/registries.conf", "[[registry]]\nlocation = 'docker.io'\ninsecure = true");
    (0..5).for_each(|_| assert_read(hub.as_proxy_for(&desk, "docker.io/app:1")));
    assert_eq!(hub.requests_for("GET http://registry-1.docker.io/v2/library/app/manifests/1 "), 5);
}

#[test]
fn a_damaged_file_is_named_and_not_quoted() {
    let registry = locked();
    for (auths, said) in [
        (json!({ &registry.host: "hunter2" }), "auth.json is not valid at line 1"),
        (json!({ &registry.host: { "auth": "hunter2" } }), "its entry in auth.json is not"),
    ] {
        let desk = desk_with("auth.json", json!({ "auths": auths }));
        let run = pull(&desk, &registry.app());
        assert_unread(&run, said);
        assert!(!run.stderr.contains("hunter2"));
        desk.0.file(DOCKER, json!({ "auths": { &registry.host: right() } }).to_string());
        assert_read(pull(&desk, &registry.app()));
    }
}

#[test]
fn a_token_is_fetched_with_the_login_and_again_when_it_runs_out() {
    let tokens = Registry::start(|request, earlier| match request.contains(LOGIN) {
        true => token(&format!("t{}", earlier.min(1))),
        false => Reply::Status(401),
    });
    let token_server = tokens.host.clone();
    let registry = Registry::start(move |request, _| {
        let wanted = if request.contains("/manifests/") { "Bearer t0" } else { "Bearer t1" };
        if request.contains(wanted) { Reply::AsAsked } else { challenge(&token_server) }
    });
    assert_read(pull(&desk_with(DOCKER, json!({ "auths": { &registry.host: right() } })), &registry.app()));
    assert_eq!(tokens.requests_for("/token?service=shop&scope=repository%3Aapp%3Apull "), 2);
    assert_eq!(registry.requests_for(LOGIN), 0);
    assert_unread(&pull(&Desk::new(), &registry.app()), "wants a login");
}

#[test]
fn a_failing_token_server_is_tried_again_and_then_named() {
    let busy =
        Registry::start(|_, earlier| if earlier < 3 { Reply::With(429, "retry-after: 0".into()) } else { token("t0") });
    assert_read(pull(&Desk::new(), &with_tokens_from(&busy.host).app()));
    let down = Registry::start(|_, _| Reply::Status(502));
    let confused = Registry::start(|_, _| Reply::Body(200, "<html>".to_owned()));
    for (tokens, said) in [(down, "answered with HTTP status 502"), (confused, "gave no token")] {
        let registry = with_tokens_from(&tokens.host);
        let run = pull(&Desk::new(), &registry.app());
        assert_unread(&run, &format!("the token server {} of {} {said}", tokens.host, registry.host));
        assert!(!run.stderr.contains("login"), "{run:?}");
    }
}

#[test]
fn a_login_goes_to_no_token_server_elsewhere_in_plain_http() {
    let (registry, proxy) = (with_tokens_from("tokens.test"), Registry::start(|_, _| token("t0")));
    let desk = desk_with(DOCKER, json!({ "auths": { &registry.host: right() } }));
    assert_unread(&proxy.as_proxy_for(&desk, &registry.app()), "would get the login in plain HTTP");
    assert_eq!(proxy.requests_for(""), 0);
    assert_read(proxy.as_proxy_for(&Desk::new(), &registry.app()));
}

#[test]
fn a_login_does_not_follow_a_redirect_to_another_host() {
    let path_of = |request: &str| request.split(' ').nth(1).unwrap().to_owned();
    let pull_through = |storage: &Registry| {
        let storage = storage.host.clone();
        let registry = Registry::start(move |request, _| match request {
            _ if !request.contains(LOGIN) => Reply::Status(401),
            _ if request.contains("/blobs/") => {
                Reply::With(307, format!("location: http://{storage}{}", path_of(request)))
            }
            _ => Reply::AsAsked,
        });
        pull(&desk_with(DOCKER, json!({ "auths": { &registry.host: right() } })), &registry.app())
    };
    let storage = Registry::start(move |request, _| match request.contains("/moved/") {
        true => Reply::AsAsked,
        false => Reply::With(302, format!("location: /moved{}", path_of(request))),
    });
    assert_read(pull_through(&storage));
    assert_eq!((storage.requests_for("/moved/"), storage.requests_for("authorization")), (3, 0));

    let tokens = Registry::start(|_, _| token("t0"));
    let asking = with_tokens_from(&tokens.host);
    assert_unread(&pull_through(&asking), &format!("sent us to {}, which answered with HTTP status 401", asking.host));
    assert_eq!((tokens.requests_for(""), asking.requests_for("authorization")), (0, 0));
}

#[test]
fn a_mirror_gets_its_own_login_and_not_that_of_the_origin() {
    let (origin, mirror) = (Registry::start(|_, _| Reply::Status(404)), locked());
    let with_login_for = |host: &str| {
        let desk = desk_with("auth.json", json!({ "auths": { host: right() } }));
        let table = format!("[[registry]]\nlocation = '{}'\nmirror = [{{location = '{}'}}]", origin.host, mirror.host);
        desk.0.file("containers/registries.conf", table);
        pull(&desk, &origin.app())
    };
    assert_unread(&with_login_for(&origin.host), "wants a login");
    assert_eq!(mirror.requests_for("authorization"), 0);
    assert_read(with_login_for(&mirror.host));
}

#[cfg(unix)]
mod helpers {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    const GIVES: &str = r#"echo '{"Username": "dana", "Secret": "secret"}'"#;
    const HAS_NONE: &str = "echo 'credentials not found in native keychain'; exit 1";

    fn pull_with_helper(desk: &Desk, script: &str, registry: &Registry) -> Run {
        let script = format!("#!/bin/sh\nread -r key\n[ \"$1 $key\" = 'get {}' ] || exit 9\n{script}\n", registry.host);
        let path = desk.0.file("bin/docker-credential-test", script);
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
        run_command(desk.command().env("PATH", format!("{}/bin", desk.0.path())).args(["image", &registry.app()]), "")
    }

    #[test]
    fn a_helper_comes_before_the_store_and_the_store_before_an_entry() {
        let registry = locked();
        let host = &registry.host;
        for (file, script) in [
            (json!({ "credsStore": "test", "auths": { host: wrong() } }), GIVES),
            (json!({ "credHelpers": { host: "test" }, "credsStore": "missing", "auths": { host: wrong() } }), GIVES),
            (json!({ "credsStore": "test", "auths": { host: right() } }), HAS_NONE),
        ] {
            assert_read(pull_with_helper(&desk_with(DOCKER, file), script, &registry));
        }
        let desk = Desk::new();
        desk.0.file("containers/registries.conf", "credential-helpers = ['containers-auth.json', 'test']");
        assert_read(pull_with_helper(&desk, GIVES, &registry));
        assert_unread(&pull_with_helper(&desk, HAS_NONE, &registry), "wants a login");
    }

    #[test]
    fn a_failing_helper_is_named_unless_the_image_is_public() {
        let (registry, desk) = (locked(), desk_with(DOCKER, json!({ "credsStore": "test" })));
        for (script, said) in [
            ("echo 'the session has expired'; exit 1", "the session has expired"),
            ("echo 'no keyring' >&2; exit 1", "no keyring"),
            ("echo '\"hunter2\"'", "its answer is not a login"),
            (r#"echo '{"Secret": "hunter2"}'; exit 1"#, ""),
        ] {
            let run = pull_with_helper(&desk, script, &registry);
            assert_unread(&run, &format!("the credential helper docker-credential-test failed: {said}"));
            assert!(!run.stderr.contains("hunter2") && !run.stderr.contains("wants a login"), "{run:?}");
        }
        let without = desk_with(DOCKER, json!({ "credsStore": "missing" }));
        assert_unread(&pull(&without, &registry.app()), "cannot run docker-credential-missing");
        let tokens = Registry::start(|_, _| token("t0"));
        assert_read(pull(&without, &with_tokens_from(&tokens.host).app()));
    }
}
