//! Images in a registry.

use std::fmt;
use std::io::{self, Cursor, Read};
use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clusterfit_policy::text::{Shown, list};
use futures::{Stream, StreamExt};
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE,
};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use oci_spec::image::Digest;
use tokio::runtime::Runtime;

use super::credentials;
use super::store::{Parts, Store, parts_of};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const MANIFEST_TYPES: [&str; 4] =
    [OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE];

/// A failure of the registry or of the way to it, as opposed to a fault in the image.
#[derive(Debug)]
struct Failure {
    message: String,
    is_transient: bool,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

pub struct Registry {
    reference: Reference,
    login: RegistryAuth,
    /// The client that got the first answer.
    client: OnceLock<Client>,
    runtime: Runtime,
}

impl Registry {
    pub fn new(reference: &str) -> Result<Self> {
        let reference: Reference = reference.parse().map_err(|_| anyhow!("that is not a valid name of an image"))?;
        // This fails only if it has been done before.
        #[allow(deprecated, reason = "ring lacks post-quantum algorithms, but builds with a C compiler alone")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self { login: credentials::for_image(&reference), reference, client: OnceLock::new(), runtime })
    }

    fn ask(&self, client: &Client, reference: &Reference) -> Result<Vec<u8>, OciDistributionError> {
        let (body, _) = self.runtime.block_on(client.pull_manifest_raw(reference, &self.login, &MANIFEST_TYPES))?;
        Ok(body.into())
    }

    /// As Docker does, a registry on this machine may answer in plain HTTP, and no other.
    fn first_manifest(&self) -> Result<Vec<u8>, OciDistributionError> {
        let over = |protocol| {
            let (connect_timeout, read_timeout) = (Some(CONNECT_TIMEOUT), Some(READ_TIMEOUT));
            let config = ClientConfig { protocol, connect_timeout, read_timeout, ..ClientConfig::default() };
            let client = Client::try_from(config)?;
            let manifest = self.ask(&client, &self.reference)?;
            self.client.get_or_init(|| client);
            Ok(manifest)
        };
        if !is_loopback(self.reference.registry()) {
            return over(ClientProtocol::Https);
        }
        match over(ClientProtocol::Http) {
            // These are what a server that speaks TLS makes of plain HTTP.
            Err(OciDistributionError::ServerError { code: 400, .. }) => over(ClientProtocol::Https),
            Err(OciDistributionError::RequestError(error)) if !error.is_connect() && !error.is_timeout() => {
                over(ClientProtocol::Https)
            }
            answer => answer,
        }
    }

    fn client(&self) -> Result<&Client> {
        self.client.get().context("the registry has not been reached")
    }

    fn failure(&self, error: OciDistributionError) -> Failure {
        let registry = Shown(self.reference.registry());
        let (message, is_transient) = match error {
            OciDistributionError::UnauthorizedError { .. } | OciDistributionError::AuthenticationFailure(_) => {
                let problem = match self.login {
                    RegistryAuth::Anonymous => "wants a login, or has no such image",
                    _ => "refused the stored login, or has no such image",
                };
                (format!("{registry} {problem}; use podman login or docker login"), false)
            }
            OciDistributionError::RegistryError { envelope, .. } => {
                let is_busy = envelope.errors.iter().any(|error| error.code == OciErrorCode::Toomanyrequests);
                let answers = list(envelope.errors.iter().map(|error| Shown(&error.message)));
                (format!("{registry} answered {answers}"), is_busy)
            }
            OciDistributionError::ServerError { code, .. } => {
                (format!("{registry} answered with HTTP status {code}"), matches!(code, 408 | 429 | 500..))
            }
            OciDistributionError::RequestError(error) => {
                let is_worth_repeating = !error.is_timeout();
                (format!("cannot reach {registry}: {}", anyhow!(error).root_cause()), is_worth_repeating)
            }
            other => (format!("{registry} gave an answer that cannot be used: {other}"), false),
        };
        Failure { message, is_transient }
    }
}

impl Store for Registry {
    fn parts(&self) -> Result<Parts> {
        parts_of(self, self.first_manifest().map_err(|error| self.failure(error))?)
    }

    fn manifest(&self, digest: &Digest) -> Result<Vec<u8>> {
        let reference = self.reference.clone_with_digest(digest.to_string());
        Ok(self.ask(self.client()?, &reference).map_err(|error| self.failure(error))?)
    }

    fn open(&self, digest: &str) -> Result<Box<dyn Read + '_>> {
        let request = self.client()?.pull_blob_stream(&self.reference, digest);
        let body = self.runtime.block_on(request).map_err(|error| self.failure(error))?;
        Ok(Box::new(Download { runtime: &self.runtime, chunks: body.stream.fuse(), chunk: Cursor::default() }))
    }

    fn is_transient(&self, error: &anyhow::Error) -> bool {
        let of_stream = || error.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref::<Failure>();
        error.downcast_ref::<Failure>().or_else(of_stream).is_some_and(|failure| failure.is_transient)
    }
}

struct Download<'d, Chunks, Chunk> {
    runtime: &'d Runtime,
    chunks: Chunks,
    chunk: Cursor<Chunk>,
}

impl<Chunk: AsRef<[u8]>, Chunks: Stream<Item = io::Result<Chunk>> + Unpin> Read for Download<'_, Chunks, Chunk> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.chunk.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let Some(chunk) = self.runtime.block_on(self.chunks.next()) else { return Ok(0) };
            self.chunk = Cursor::new(chunk.map_err(|error| {
                let message = format!("the download failed: {}", anyhow!(error).root_cause());
                io::Error::other(Failure { message, is_transient: true })
            })?);
        }
    }
}

fn is_loopback(registry: &str) -> bool {
    let host = registry.rsplit_once(':').map_or(registry, |(host, _)| host);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_counts_as_loopback() {
        assert!(["localhost", "localhost:5000", "127.0.0.1:5000"].into_iter().all(is_loopback));
        assert!(!["localhost.example.com", "127.0.0.1.example.com:5000", "192.0.2.1"].into_iter().any(is_loopback));
    }
}
