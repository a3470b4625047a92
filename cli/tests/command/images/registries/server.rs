//! A server on loopback that plays a registry, a token server or a proxy.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::images::made_up::*;
use crate::images::pods::*;
use crate::support::*;

pub enum Reply {
    AsAsked,
    Status(u16),
    /// A status and one header line.
    With(u16, String),
    Body(u16, String),
    CutShort,
    OtherBytes,
}

pub struct Registry {
    pub host: String,
    /// The head of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Registry {
    /// Serves the needy image behind an index, as the tag 1 of any repository. `reply` gets a request, and how often
    /// its path was asked for before.
    pub fn start(reply: impl Fn(&str, usize) -> Reply + Send + 'static) -> Self {
        Self::start_with(None, reply)
    }

    pub fn open() -> Self {
        Self::start(|_, _| Reply::AsAsked)
    }

    pub fn start_with(tls: Option<ServerConfig>, reply: impl Fn(&str, usize) -> Reply + Send + 'static) -> Self {
        let mut blobs = Blobs::default();
        let index = index(&mut blobs);
        blobs.0.extend([(digest(&index), index.clone()), ("1".to_owned(), index), (String::new(), Vec::new())]);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let registry = Self { host: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let (requests, tls) = (registry.requests.clone(), tls.map(Arc::new));
        let answer = move |head: &str| {
            let path = head.split(' ').nth(1).unwrap_or_default();
            let earlier = requests.lock().unwrap().iter().filter(|old| old.split(' ').nth(1) == Some(path)).count();
            requests.lock().unwrap().push(head.to_owned());
            response(reply(head, earlier), blobs.0.get(path.rsplit('/').next().unwrap()).cloned())
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                match tls.clone() {
                    Some(tls) => serve(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream), &answer),
                    None => serve(stream, &answer),
                }
            }
        });
        registry
    }

    pub fn app(&self) -> String {
        format!("{}/app:1", self.host)
    }

    pub fn check(&self, desk: &Desk, flags: &[&str]) -> Checked {
        let manifest = workload(&self.app(), json!({}), json!({}));
        checked(desk.run(&[&["check", "--format", "json", "-"], flags].concat(), manifest))
    }

    pub fn requests_for(&self, part: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|head| head.contains(part)).count()
    }

    /// `clusterfit image`, with this server as the proxy, so that no name can lead off this machine.
    pub fn as_proxy_for(&self, desk: &Desk, image: &str) -> Run {
        let mut command = desk.command();
        command
            .env("HTTP_PROXY", &self.host)
            .env("HTTPS_PROXY", &self.host)
            .env_remove("NO_PROXY")
            .env_remove("no_proxy");
        run_command(command.args(["image", image]), "")
    }

    /// It refuses every tunnel, and answers requests in plain HTTP itself.
    pub fn proxy() -> Self {
        Self::start(|request, _| if request.starts_with("CONNECT") { Reply::Status(403) } else { Reply::AsAsked })
    }
}

pub fn index(blobs: &mut Blobs) -> Vec<u8> {
    let mut manifest = MadeUp::needy().add_to(blobs);
    manifest["platform"] = json!({ "os": "linux", "architecture": "amd64" });
    Blobs::index(&[manifest])
}

fn serve(mut stream: impl Read + Write, answer: impl Fn(&str) -> Vec<u8>) {
    let mut reader = BufReader::new(&mut stream);
    if reader.fill_buf().is_ok_and(|start| start.first().is_some_and(u8::is_ascii_uppercase)) {
        let head = Vec::from_iter(reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty())).join("\n");
        drop(stream.write_all(&answer(&head)).and_then(|()| stream.flush()));
    }
}

fn response(reply: Reply, blob: Option<Vec<u8>>) -> Vec<u8> {
    let (status, header, body, missing) = match (reply, blob) {
        (Reply::Status(401), _) => (401, "www-authenticate: Basic realm=\"test\"\r\n".to_owned(), Vec::new(), 0),
        (Reply::Status(status), _) => (status, String::new(), Vec::new(), 0),
        (Reply::With(status, header), _) => (status, header + "\r\n", Vec::new(), 0),
        (Reply::Body(status, body), _) => (status, String::new(), body.into(), 0),
        (_, None) => (404, String::new(), Vec::new(), 0),
        (Reply::AsAsked, Some(blob)) => (200, String::new(), blob, 0),
        (Reply::CutShort, Some(blob)) => (200, String::new(), blob[..20].to_vec(), blob.len() - 20),
        (Reply::OtherBytes, _) => (200, String::new(), gzip(&Layer::new().tar()), 0),
    };
    let length = body.len() + missing;
    let head = format!("HTTP/1.1 {status} -\r\n{header}connection: close\r\ncontent-length: {length}\r\n\r\n");
    [head.as_bytes(), &body].concat()
}

pub fn pull(desk: &Desk, image: &str) -> Run {
    desk.run(&["image", image], "")
}

#[track_caller]
pub fn assert_read(run: Run) {
    assert!(run.code == 0 && run.stdout.contains("may not write /data"), "{run:?}");
}

#[track_caller]
pub fn assert_unread(run: &Run, cause: &str) {
    assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(cause), "expected {cause:?}: {run:?}");
}
