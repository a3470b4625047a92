//! Reads one image from one registry, and logs in when it is asked to.

use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use http_auth::{ChallengeParser, ChallengeRef};
use oci_spec::image::Digest;
use reqwest::blocking::Response;
use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{StatusCode, Url};
use serde::Deserialize;

use super::configuration::Endpoint;
use super::failure::{Failure, Retry};
use super::logins::{self, Login};
use super::transport::{Authorization, Transport, host_of, is_loopback, root_cause};
use crate::tools::images::store::{Parts, Store, document, parts_of, verified_manifest};

pub struct Connection {
    endpoint: Endpoint,
    transport: Transport,
    /// The address of `/v2/`.
    root: Url,
    /// Looked for when the registry first asks. If that fails we go on without, since the image may be public.
    login: OnceLock<Result<Option<Login>>>,
    authorization: Mutex<Option<Authorization>>,
}

#[derive(Default, Deserialize)]
struct Tokens {
    token: Option<String>,
    access_token: Option<String>,
}

impl Connection {
    pub fn open(endpoint: &Endpoint) -> Result<Self> {
        let registry = endpoint.reference.registry();
        ensure!(!endpoint.is_blocked, "{registry} is blocked in registries.conf");
        let transport = Transport::new(registry, endpoint.is_insecure)?;
        let greet = |scheme: &str| -> Result<(Url, Response)> {
            let host = if registry == "docker.io" { "registry-1.docker.io" } else { registry };
            let root = Url::parse(&format!("{scheme}://{host}/v2/"))?;
            transport.get(&root, None).map(|greeting| (root, greeting))
        };
        let (root, greeting) = if is_loopback(registry) {
            // As for Docker, a registry on this machine may speak plain HTTP. One that speaks TLS hangs up, or says 400.
            let plain = greet("http").ok().filter(|(_, greeting)| greeting.status() != StatusCode::BAD_REQUEST);
            plain.map_or_else(|| greet("https"), Ok)?
        } else if endpoint.is_insecure {
            greet("https").or_else(|_| greet("http"))?
        } else {
            greet("https")?
        };
        let (login, authorization) = Default::default();
        let connection = Self { endpoint: endpoint.clone(), transport, root, login, authorization };
        connection.meet_challenge(&greeting)?;
        Ok(connection)
    }

    fn registry(&self) -> &str {
        self.endpoint.reference.registry()
    }

    fn authorization(&self) -> MutexGuard<'_, Option<Authorization>> {
        self.authorization.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_from_registry(&self, response: &Response) -> bool {
        response.url().origin() == self.root.origin()
    }

    fn get(&self, path: &str) -> Result<Download> {
        let url = self.root.join(&format!("./{}/{path}", self.endpoint.reference.repository()))?;
        let ask = || {
            let authorization = self.authorization().clone();
            self.transport.get(&url, authorization.as_ref())
        };
        let mut response = ask()?;
        // A token may run out between two layers.
        if self.meet_challenge(&response)? {
            response = ask()?;
        }
        match (response.status().is_success(), self.is_from_registry(&response)) {
            (true, _) => Ok(Download(response)),
            (false, true) => bail!(self.refusal(self.registry(), response)),
            (false, false) => {
                let server = format!("{} sent us to {}, which", self.registry(), host_of(response.url()));
                bail!(Failure::answered(server, response))
            }
        }
    }

    /// Whether there is reason to ask again. A host that we were redirected to has no claim to the login.
    fn meet_challenge(&self, response: &Response) -> Result<bool> {
        if response.status() != StatusCode::UNAUTHORIZED || !self.is_from_registry(response) {
            return Ok(false);
        }
        let login = self.login.get_or_init(|| logins::find(&self.endpoint.reference, &self.endpoint.login_keepers));
        let basic = login.as_ref().ok().cloned().flatten().map(Authorization::Basic);
        let headers = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|header| header.to_str().ok());
        let mut challenges = headers.flat_map(|header| ChallengeParser::new(header).map_while(Result::ok));
        let authorization = match challenges.find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer")) {
            Some(challenge) => Some(Authorization::Bearer(self.token(&challenge, basic.as_ref())?)),
            None => basic,
        };
        self.authorization().clone_from(&authorization);
        Ok(authorization.is_some())
    }

    fn token(&self, challenge: &ChallengeRef<'_>, login: Option<&Authorization>) -> Result<String> {
        let parameter = |wanted: &str| {
            let found = challenge.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
            found.map(|(_, value)| value.to_unescaped())
        };
        let registry = self.registry();
        let url = parameter("realm").and_then(|realm| Url::parse(&realm).ok());
        let mut url = url.with_context(|| format!("{registry} wants a token, and names no server for it"))?;
        let server = format!("the token server {} of {registry}", host_of(&url));
        let is_local = is_loopback(registry) && is_loopback(&host_of(&url));
        ensure!(
            login.is_none() || url.scheme() == "https" || is_local || self.endpoint.is_insecure,
            "{server} would get the login in plain HTTP; to allow that, set insecure = true in registries.conf"
        );
        url.query_pairs_mut()
            .extend_pairs(parameter("service").map(|service| ("service", service)))
            .append_pair("scope", &format!("repository:{}:pull", self.endpoint.reference.repository()));
        let response = self.transport.get(&url, login).with_context(|| format!("{registry} needs a token"))?;
        ensure!(response.status().is_success(), self.refusal(&server, response));
        let Tokens { token, access_token } = serde_json::from_slice(&document(Download(response))?).unwrap_or_default();
        token.filter(|token| !token.is_empty()).or(access_token).with_context(|| format!("{server} gave no token"))
    }

    fn refusal(&self, server: &str, response: Response) -> Failure {
        let is_denied = matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        let Failure { message, retry } = Failure::answered(server, response);
        let advice = "or has no such image; use podman login or docker login";
        let message = match self.login.get() {
            Some(Err(error)) => format!("{message}, and no login was sent: {error:#}"),
            Some(Ok(Some(login))) if is_denied => {
                format!("{message}: it refused the stored login from {}, {advice}", login.origin)
            }
            Some(Ok(None)) if is_denied => format!("{message}: it wants a login, {advice}"),
            _ => message,
        };
        Failure { message, retry }
    }
}

impl Store for Connection {
    fn parts(&self) -> Result<Parts> {
        let reference = &self.endpoint.reference;
        let top = match reference.digest() {
            Some(digest) => verified_manifest(self, &digest.parse()?)?,
            None => document(self.get(&format!("manifests/{}", reference.tag().unwrap_or("latest")))?)?,
        };
        parts_of(self, top)
    }

    fn manifest(&self, digest: &Digest) -> Result<Vec<u8>> {
        document(self.get(&format!("manifests/{digest}"))?)
    }

    fn open(&self, digest: &str) -> Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.get(&format!("blobs/{digest}"))?))
    }
}

/// Tells a failure of the network from a fault in what it brings.
struct Download(Response);

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            let message = format!("the download failed: {}", root_cause(error));
            io::Error::other(Failure { message, retry: Retry::Soon })
        })
    }
}
