//! An API server on loopback that serves a fixed list of objects, and records what it is asked.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::support::{Folder, Run, run_command};

/// The apiVersion, the kind, the plural, and whether it is namespaced.
const KINDS: [(&str, &str, &str, bool); 26] = [
    ("v1", "ConfigMap", "configmaps", true),
    ("v1", "Event", "events", true),
    ("v1", "Namespace", "namespaces", false),
    ("v1", "PersistentVolume", "persistentvolumes", false),
    ("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true),
    ("v1", "Pod", "pods", true),
    ("v1", "Secret", "secrets", true),
    ("v1", "Service", "services", true),
    ("v1", "ServiceAccount", "serviceaccounts", true),
    ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", false),
    ("apiregistration.k8s.io/v1", "APIService", "apiservices", false),
    ("apps/v1", "Deployment", "deployments", true),
    ("apps/v1", "ReplicaSet", "replicasets", true),
    ("apps/v1", "StatefulSet", "statefulsets", true),
    ("batch/v1", "Job", "jobs", true),
    ("discovery.k8s.io/v1", "EndpointSlice", "endpointslices", true),
    ("example.com/v1", "Gadget", "gadgets", true),
    ("example.com/v1", "Widget", "widgets", true),
    ("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", true),
    ("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", false),
    ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", false),
    ("rbac.authorization.k8s.io/v1", "Role", "roles", true),
    ("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", true),
    ("route.openshift.io/v1", "Route", "routes", true),
    ("security.openshift.io/v1", "SecurityContextConstraints", "securitycontextconstraints", false),
    ("storage.k8s.io/v1", "CSIDriver", "csidrivers", false),
];

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub token: String,
    pub proxy_login: String,
    pub body: Value,
}

pub enum Reply {
    Json(u16, Value),
    Text(String),
    /// Keeps the connection open, and says nothing.
    Silence,
}

impl Request {
    fn parameter(&self, key: &str) -> Option<&str> {
        self.query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }

    /// What an access review asks about.
    pub fn asks(&self) -> &Value {
        &self.body["spec"]["resourceAttributes"]
    }
}

pub fn status(code: u16, message: &str) -> Reply {
    Reply::Json(code, json!({ "apiVersion": "v1", "kind": "Status", "code": code, "message": message }))
}

pub fn verdict(request: &Request, is_allowed: bool) -> Reply {
    let mut review = request.body.clone();
    review["status"] = json!({ "allowed": is_allowed });
    Reply::Json(201, review)
}

pub struct Server {
    pub folder: Folder,
    pub address: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// OpenShift 4.21, where dana is logged in as a cluster admin.
    pub fn new(objects: Vec<Value>) -> Self {
        Self::with(objects, |_| None)
    }

    /// `special` may answer a request in place of the server.
    pub fn with(objects: Vec<Value>, special: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, requests) =
            (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
        let recorded = requests.clone();
        let answer = Arc::new(move |request: Request| {
            recorded.lock().unwrap().push(request.clone());
            special(&request).unwrap_or_else(|| reply(&objects, &request))
        });
        std::thread::spawn(move || {
            for (stream, answer) in listener.incoming().flatten().map(|stream| (stream, answer.clone())) {
                std::thread::spawn(move || serve(&stream, &*answer));
            }
        });
        let server = Self { folder: Folder::new(), address, requests };
        server.log_in("{token: secret-token}");
        server
    }

    /// The same without OpenShift's kinds.
    pub fn on_kubernetes(
        objects: Vec<Value>,
        special: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        Self::with(objects, move |request| {
            let is_openshifts = request.path.ends_with(".openshift.io/v1");
            is_openshifts
                .then(|| Reply::Json(200, json!({ "groupVersion": "", "resources": [] })))
                .or_else(|| special(request))
        })
    }

    /// Writes the kubeconfig, whose context is in the namespace `shop`.
    pub fn log_in(&self, user: &str) -> String {
        let config = format!(
            "clusters: [{{name: c, cluster: {{server: '{}'}}}}]\nusers: [{{name: u, user: {user}}}]\n\
             contexts: [{{name: test, context: {{cluster: c, user: u, namespace: shop}}}}]\ncurrent-context: test\n",
            self.address
        );
        self.folder.file("kubeconfig", config)
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("KUBECONFIG", format!("{}/kubeconfig", self.folder.path()))
            .current_dir(self.folder.path());
        command
    }

    pub fn run(&self, arguments: &[&str], stdin: &str) -> Run {
        run_command(self.command(env!("CARGO_BIN_EXE_clusterfit")).args(arguments), stdin)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

/// Aggregated discovery of the usual kinds, with this `apiVersion` stale and empty.
pub fn with_stale(api_version: &str, request: &Request) -> Option<Reply> {
    let group = |api_version: &str, freshness: &str| {
        let (name, version) = api_version.split_once('/')?;
        let kinds = KINDS.iter().filter(|(version, ..)| *version == api_version && freshness == "Current");
        let resources = Vec::from_iter(kinds.map(|(_, kind, plural, namespaced)| {
            let scope = if *namespaced { "Namespaced" } else { "Cluster" };
            json!({ "resource": plural, "responseKind": { "kind": kind }, "scope": scope, "verbs": ["get", "list"] })
        }));
        let versions = [json!({ "version": version, "freshness": freshness, "resources": resources })];
        Some(json!({ "metadata": { "name": name }, "versions": versions }))
    };
    let current = BTreeSet::from_iter(KINDS.iter().map(|(version, ..)| *version).filter(|it| *it != api_version));
    let groups = current.into_iter().filter_map(|version| group(version, "Current")).chain(group(api_version, "Stale"));
    (request.path == "/apis").then(|| Reply::Json(200, json!({ "items": Vec::from_iter(groups) })))
}

fn serve(mut stream: &TcpStream, answer: &dyn Fn(Request) -> Reply) -> Option<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let head = Vec::from_iter(reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
        let header = |name| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
        reader.read_exact(&mut body).ok()?;
        let (method, target) = head.first()?.strip_suffix(" HTTP/1.1")?.split_once(' ')?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let [method, path, query, token] = [method, path, query, header("authorization: Bearer ")]
            .map(|text| percent_decode_str(text).decode_utf8_lossy().into_owned());
        let (code, text) = match answer(Request {
            method,
            path,
            query,
            token,
            proxy_login: header("Proxy-Authorization: Basic ").to_owned(),
            body: serde_json::from_slice(&body).unwrap_or_default(),
        }) {
            Reply::Json(code, value) => (code, value.to_string()),
            Reply::Text(text) => (200, text),
            Reply::Silence => continue,
        };
        stream
            .write_all(
                format!("HTTP/1.1 {code} X\r\nretry-after: 1\r\ncontent-length: {}\r\n\r\n{text}", text.len())
                    .as_bytes(),
            )
            .ok()?;
    }
}

fn reply(objects: &[Value], request: &Request) -> Reply {
    let found = |value| Reply::Json(200, value);
    let mut review = request.body.clone();
    match Vec::from_iter(request.path.split('/').skip(1))[..] {
        ["version"] => found(json!({ "major": "1", "minor": "34" })),
        ["api"] => found(json!({ "versions": ["v1"] })),
        ["apis"] => {
            let mut versions = Vec::from_iter(KINDS.iter().filter_map(|(version, ..)| version.split_once('/')));
            versions.dedup();
            let group =
                |(name, version)| json!({ "name": name, "versions": [{ "groupVersion": "", "version": version }] });
            found(json!({ "groups": Vec::from_iter(versions.into_iter().map(group)) }))
        }
        [.., "selfsubjectreviews"] => {
            review["status"] = json!({ "userInfo": { "username": "dana", "groups": ["system:authenticated"] } });
            found(review)
        }
        [.., "selfsubjectrulesreviews"] => found(review),
        [.., "selfsubjectaccessreviews"] => verdict(request, true),
        [.., "subjectaccessreviews" | "localsubjectaccessreviews"] => verdict(request, false),
        _ if request.parameter("dryRun").is_some() => found(review),
        [.., "log"] => Reply::Text(String::new()),
        ["api", version, ref rest @ ..] => stored(objects, version, rest, request),
        ["apis", group, version, ref rest @ ..] => stored(objects, &format!("{group}/{version}"), rest, request),
        _ => status(404, "no such path"),
    }
}

fn stored(objects: &[Value], api_version: &str, path: &[&str], request: &Request) -> Reply {
    let mut served = KINDS.iter().filter(|(version, ..)| *version == api_version);
    let (namespace, plural, name) = match *path {
        [] => {
            let verbs = ["get", "list", "watch", "create", "delete"];
            let resources = served.map(|(_, kind, plural, namespaced)| {
                json!({ "kind": kind, "name": plural, "singularName": "", "namespaced": namespaced, "verbs": verbs })
            });
            return Reply::Json(200, json!({ "groupVersion": api_version, "resources": Vec::from_iter(resources) }));
        }
        ["namespaces", namespace, plural, ref name @ ..] => (Some(namespace), plural, name.first()),
        [plural, ref name @ ..] => (None, plural, name.first()),
    };
    let Some((_, kind, ..)) = served.find(|(_, _, known, _)| *known == plural) else {
        return status(404, "no such kind");
    };
    let is_there =
        |object: &&Value| object["kind"] == *kind && namespace.is_none_or(|it| object["metadata"]["namespace"] == it);
    let all = Vec::from_iter(objects.iter().filter(is_there));
    if let Some(name) = name {
        let found = all.into_iter().find(|object| object["metadata"]["name"] == *name);
        return found.map_or(status(404, "not found"), |object| Reply::Json(200, object.clone()));
    }
    let number = |key| request.parameter(key).map(|text| text.parse::<usize>().unwrap());
    let start = number("continue").unwrap_or(0);
    let end = all.len().min(start + number("limit").expect("every list is paged"));
    let next = if end < all.len() { end.to_string() } else { String::new() };
    Reply::Json(200, json!({ "metadata": { "continue": next }, "items": all[start..end] }))
}
