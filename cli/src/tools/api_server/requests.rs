//! The requests that we make: gets, paged lists, logs, reviews and dry runs. Each has a time limit.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::Result;
use clusterfit_policy::text::Shown;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{Method, Request, StatusCode};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ListMeta, Status};
use kube::Client;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::runtime::{Builder, Runtime};

use super::failure::{Failure, Reason};
use super::login::Login;
use crate::tools::progress::Progress;

const PAGE_SIZE: usize = 500;
const REQUESTS_AT_ONCE: usize = 6;
const LOG_LINES: usize = 200;
const LOG_BYTES: usize = 256 << 10;
const JSON: &str = "application/json";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// It is never dropped, since that would wait for a login plugin that hangs.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());

/// How much of each object a list brings.
#[derive(Clone, Copy)]
pub enum Detail {
    Whole,
    Metadata,
}

pub struct Api {
    client: Client,
    runtime: &'static Runtime,
    waiters: ThreadPool,
    timeout: Duration,
    pub server: String,
    pub progress: Progress,
}

#[derive(Deserialize)]
struct Page<T> {
    #[serde(default)]
    metadata: ListMeta,
    items: Option<Vec<T>>,
}

/// Text as one segment of a path, or as one value of a query.
pub fn encoded(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, RESERVED).to_string()
}

impl Api {
    pub fn connect(login: &Login) -> Result<Self> {
        let runtime = RUNTIME.as_ref()?;
        let (client, server) = login.client(runtime)?;
        let waiters = ThreadPoolBuilder::new().num_threads(REQUESTS_AT_ONCE).build()?;
        Ok(Self {
            client,
            runtime,
            waiters,
            timeout: login.timeout,
            server,
            progress: Progress::new("reading the cluster", "request"),
        })
    }

    /// The namespace of the kubeconfig's context.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// Runs a few requests at a time, and starts none after the first error.
    pub fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        request: impl Fn(&I) -> Result<T, Failure> + Send + Sync,
    ) -> Result<Vec<T>, Failure> {
        self.waiters.install(|| items.par_iter().with_max_len(1).map(request).collect())
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        self.get_as(JSON, path)
    }

    pub fn get_as<T: DeserializeOwned>(&self, accept: &str, path: &str) -> Result<T, Failure> {
        self.decode(path, &self.send(Method::GET, path, accept, &[])?)
    }

    /// Hands over one item at a time, so that no more than a page is ever held. `fields` is a field selector, or empty.
    pub fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        detail: Detail,
        fields: &str,
        mut visit: impl FnMut(T),
    ) -> Result<(), Failure> {
        let accept = match detail {
            Detail::Whole => JSON,
            Detail::Metadata => METADATA_LIST,
        };
        let parameter =
            |key, value: &str| if value.is_empty() { String::new() } else { format!("&{key}={}", encoded(value)) };
        let mut token = String::new();
        loop {
            let query = parameter("fieldSelector", fields) + &parameter("continue", &token);
            let page: Page<T> = self.get_as(accept, &format!("{path}?limit={PAGE_SIZE}{query}"))?;
            page.items.into_iter().flatten().for_each(&mut visit);
            match page.metadata.continue_.unwrap_or_default() {
                next if next.is_empty() => return Ok(()),
                next if next == token => {
                    return Err(Failure::new(Reason::Rejected, format!("the server repeats a page of {path}")));
                }
                next => token = next,
            }
        }
    }

    /// The end of a container's log, or of the log of its last run.
    pub fn log(&self, namespace: &str, pod: &str, container: &str, of_last_run: bool) -> Result<String, Failure> {
        let [namespace, pod, container] = [namespace, pod, container].map(encoded);
        let path = format!(
            "/api/v1/namespaces/{namespace}/pods/{pod}/log\
             ?container={container}&previous={of_last_run}&tailLines={LOG_LINES}&limitBytes={LOG_BYTES}"
        );
        Ok(String::from_utf8_lossy(&self.send(Method::GET, &path, "*/*", &[])?).into_owned())
    }

    /// Asks a question by posting a review, of which the server stores nothing.
    pub fn review<R: k8s_openapi::Resource + Serialize + DeserializeOwned>(
        &self,
        namespace: Option<&str>,
        review: &R,
    ) -> Result<R, Failure> {
        let within = namespace.map(|name| format!("/namespaces/{}", encoded(name))).unwrap_or_default();
        self.post(&format!("/apis/{}{within}/{}", R::API_VERSION, R::URL_PATH_SEGMENT), review)
    }

    /// The object as the server would store it, after every webhook.
    pub fn dry_run<T: DeserializeOwned>(&self, collection: &str, object: &impl Serialize) -> Result<T, Failure> {
        self.post(&format!("{collection}?dryRun=All"), object)
    }

    fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T, Failure> {
        let body = serde_json::to_vec(body).map_err(|error| Failure::new(Reason::Rejected, error.to_string()))?;
        self.decode(path, &self.send(Method::POST, path, JSON, &body)?)
    }

    fn decode<T: DeserializeOwned>(&self, path: &str, body: &[u8]) -> Result<T, Failure> {
        serde_json::from_slice(body).map_err(|error| {
            let message = format!("{} does not answer {} as a Kubernetes API server would", self.server, what(path));
            Failure::new(Reason::Rejected, format!("{message}: {error}"))
        })
    }

    /// A throttled request is repeated when the server says, for as long as the time limit lasts.
    fn send(&self, method: Method, path: &str, accept: &str, body: &[u8]) -> Result<Vec<u8>, Failure> {
        let (deadline, server, seconds) = (Instant::now() + self.timeout, &self.server, self.timeout.as_secs());
        // No object has such a name, and the server would read it as the path of another.
        if what(path).split('/').any(|segment| matches!(segment, "." | "..") || segment.contains("%2F")) {
            return Err(Failure::new(Reason::Missing, format!("no object can be at {}", what(path))));
        }
        self.progress.step(what(path));
        loop {
            let request = Request::builder().method(&method).uri(path).header(ACCEPT, accept);
            let request = request
                .header(CONTENT_TYPE, JSON)
                .header(USER_AGENT, concat!("clusterfit/", env!("CARGO_PKG_VERSION")));
            let request = request.body(body.to_vec().into());
            let request = request.map_err(|_| Failure::new(Reason::Rejected, format!("{} is no path", Shown(path))))?;
            let exchange = async {
                let (head, body) = self.client.send(request).await?.into_parts();
                Ok::<_, kube::Error>((head, body.collect_bytes().await?))
            };
            let Ok(reply) = self.runtime.block_on(async { tokio::time::timeout_at(deadline.into(), exchange).await })
            else {
                let message = format!("{server} did not answer {} within {seconds} s", what(path));
                return Err(Failure::new(Reason::TimedOut, message + "; --request-timeout allows it longer"));
            };
            let (head, body) = reply.map_err(|error| Failure::of_client(server, &error))?;
            if head.status.is_success() {
                return Ok(body.into());
            }
            let pause = head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
            let pause = Duration::from_secs(pause.unwrap_or(1).max(1));
            let left = deadline.saturating_duration_since(Instant::now());
            if head.status != StatusCode::TOO_MANY_REQUESTS || left.saturating_sub(pause) < Duration::from_millis(500) {
                return Err(self.refusal(path, head.status, &body));
            }
            std::thread::sleep(pause);
        }
    }

    fn refusal(&self, path: &str, status: StatusCode, body: &[u8]) -> Failure {
        let (server, what) = (&self.server, what(path));
        let said = serde_json::from_slice::<Status>(body).ok().and_then(|status| status.message);
        let said = said.unwrap_or_else(|| status.to_string());
        match status {
            StatusCode::UNAUTHORIZED => Failure::new(
                Reason::Broken,
                format!("{server} does not accept your credentials, which may have expired; log in again"),
            ),
            StatusCode::TOO_MANY_REQUESTS => Failure::new(
                Reason::Broken,
                format!(
                    "{server} is throttling requests; try again later, or wait for it with a longer --request-timeout"
                ),
            ),
            StatusCode::FORBIDDEN => Failure::new(Reason::Forbidden, format!("{what} is forbidden: {said}")),
            StatusCode::NOT_FOUND => Failure::new(Reason::Missing, format!("{server} has no {what}: {said}")),
            StatusCode::GONE => {
                Failure::new(Reason::Broken, format!("the list {what} expired while it was read; try again"))
            }
            _ => Failure::new(Reason::Rejected, format!("{server} could not answer {what}: {said}")),
        }
    }
}

fn what(path: &str) -> &str {
    path.split('?').next().unwrap_or_default()
}
