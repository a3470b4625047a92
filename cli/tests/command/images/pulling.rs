//! `--pull`, against a registry that is played here and can be made to fail.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::made_up::*;
use super::pods::*;
use crate::support::*;

/// `dana:secret`, as a login is stored and sent.
pub const LOGIN: &str = "ZGFuYTpzZWNyZXQ=";

enum Reply {
    AsAsked,
    Status(u16),
    CutShort,
    OtherBytes,
}

struct Registry {
    host: String,
    /// The head of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Registry {
    /// Serves the needy image behind an index. `reply` gets a request, and how often its path was asked for before.
    fn start(reply: impl Fn(&str, usize) -> Reply + Send + 'static) -> Self {
        let mut blobs = Blobs::default();
        let mut manifest = MadeUp::needy().add_to(&mut blobs);
        manifest["platform"] = json!({ "os": "linux", "architecture": "amd64" });
        blobs.0.extend([("1".to_owned(), Blobs::index(&[manifest])), (String::new(), Vec::new())]);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let registry = Self { host: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let requests = registry.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
                let path = head.split(' ').nth(1).unwrap_or_default();
                let earlier = requests.lock().unwrap().iter().filter(|old| old.split(' ').nth(1) == Some(path)).count();
                requests.lock().unwrap().push(head.clone());
                let blob = blobs.0.get(path.rsplit('/').next().unwrap()).cloned();
                let (status, body, missing) = match (reply(&head, earlier), blob) {
                    (Reply::Status(status), _) => (status, Vec::new(), 0),
                    (_, None) => (404, Vec::new(), 0),
                    (Reply::AsAsked, Some(blob)) => (200, blob, 0),
                    (Reply::CutShort, Some(blob)) => (200, blob[..20].to_vec(), blob.len() - 20),
                    (Reply::OtherBytes, _) => (200, gzip(&Layer::new().tar()), 0),
                };
                let challenge = if status == 401 { "www-authenticate: Basic realm=\"test\"\r\n" } else { "" };
                let length = body.len() + missing;
                let head =
                    format!("HTTP/1.1 {status} -\r\n{challenge}connection: close\r\ncontent-length: {length}\r\n\r\n");
                drop(stream.write_all(&[head.as_bytes(), &body].concat()));
            }
        });
        registry
    }

    fn check(&self, desk: &Desk, flags: &[&str]) -> Checked {
        let manifest = workload(&format!("{}/app:1", self.host), json!({}), json!({}));
        checked(desk.run(&[&["check", "--format", "json", "-"], flags].concat(), manifest))
    }

    fn requests_for(&self, part: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|head| head.contains(part)).count()
    }
}

fn is_for_the_top_layer(request: &str) -> bool {
    request.contains(&digest(&gzip(&MadeUp::needy().tars[1])))
}

#[test]
fn nothing_is_pulled_without_the_flag_and_no_layer_twice() {
    let (registry, desk) = (Registry::start(|_, _| Reply::AsAsked), Desk::new());
    assert_eq!((registry.check(&desk, &[]).summary(), registry.requests_for("")), (vec![ADMITTED.to_owned()], 0));
    let first = registry.check(&desk, &["--pull"]);
    assert_says(&first.messages("image-files"), "may not write /data");
    assert_eq!(registry.requests_for("/blobs/"), 3);
    assert_eq!(registry.check(&desk, &["--pull"]), first);
    assert_eq!(registry.requests_for("/blobs/"), 4, "only the configuration is read again");
}

#[test]
fn a_passing_failure_is_tried_again() {
    let registry = Registry::start(|request, earlier| match earlier {
        0 if request.contains("/manifests/1 ") => Reply::Status(503),
        0 if is_for_the_top_layer(request) => Reply::Status(429),
        1 if is_for_the_top_layer(request) => Reply::CutShort,
        _ => Reply::AsAsked,
    });
    assert_eq!(registry.check(&Desk::new(), &["--pull"]).summary(), [format!("{ADMITTED} warning:image-files")]);
}

#[test]
fn a_registry_that_fails_leaves_the_image_unknown() {
    let said = |registry: &Registry| {
        let found = registry.check(&Desk::new(), &["--pull"]);
        assert_eq!((found.code, found.summary()), (2, vec![format!("{ADMITTED} error:lookup-failed")]));
        found.messages("lookup-failed")
    };
    let missing = Registry::start(|_, _| Reply::Status(404));
    assert_says(&said(&missing), "HTTP status 404");
    assert_eq!(missing.requests_for("/manifests/"), 1);
    let down = Registry::start(|_, _| Reply::Status(500));
    assert_says(&said(&down), "HTTP status 500");
    assert_eq!(down.requests_for("/manifests/"), 3);
    let lying =
        Registry::start(|request, _| if is_for_the_top_layer(request) { Reply::OtherBytes } else { Reply::AsAsked });
    assert_says(&said(&lying).to_lowercase(), "digest");
}

#[test]
fn the_logins_of_podman_and_docker_are_used() {
    let registry =
        Registry::start(|request, _| if request.contains(LOGIN) { Reply::AsAsked } else { Reply::Status(401) });
    assert_says(&registry.check(&Desk::new(), &["--pull"]).messages("lookup-failed"), "wants a login");
    for file in ["auth.json", "containers/auth.json", "docker/config.json"] {
        let desk = Desk::new();
        desk.0.file(file, json!({ "auths": { &registry.host: { "auth": LOGIN } } }).to_string());
        assert_says(&registry.check(&desk, &["--pull"]).messages("image-files"), "/data");
    }
}
