//! HTTP requests on behalf of one registry, and what goes to which host.

use std::collections::HashMap;
use std::error::Error;
use std::io;
use std::net::IpAddr;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};
use reqwest::Url;
use reqwest::blocking::{Client, Response};
use reqwest::header::{ACCEPT, LOCATION};
use reqwest::redirect::Policy;
use rustls::{AlertDescription, CertificateError};

use super::failure::{Failure, Retry};
use super::logins::Login;
use super::tls::Tls;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const REDIRECTS: usize = 10;
const MEDIA_TYPES: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json, */*";

#[derive(Clone)]
pub enum Authorization {
    Basic(Login),
    Bearer(String),
}

pub struct Transport {
    registry: String,
    tls: Tls,
    by_host: Mutex<HashMap<String, Client>>,
}

impl Transport {
    pub fn new(registry: &str, is_insecure: bool) -> Result<Self> {
        Ok(Self { registry: registry.to_owned(), tls: Tls::new(registry, is_insecure)?, by_host: Mutex::default() })
    }

    /// Redirects are followed here, since reqwest gives the authorization to another host that redirects to itself.
    pub fn get(&self, first: &Url, authorization: Option<&Authorization>) -> Result<Response> {
        let mut url = first.clone();
        for _ in 0..=REDIRECTS {
            let request = self.client(&url)?.get(url.clone()).header(ACCEPT, MEDIA_TYPES);
            let request = match authorization.filter(|_| url.origin() == first.origin()) {
                Some(Authorization::Basic(login)) => request.basic_auth(&login.user, Some(&login.password)),
                Some(Authorization::Bearer(token)) => request.bearer_auth(token),
                None => request,
            };
            let response = request.send().map_err(|error| self.unreachable(&url, error))?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
                Some(next) => url = next,
                None => return Ok(response),
            }
        }
        bail!("{} redirects more than {REDIRECTS} times", host_of(first))
    }

    fn client(&self, url: &Url) -> Result<Client> {
        let (host, mut by_host) = (host_of(url), self.by_host.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(client) = by_host.get(&host) {
            return Ok(client.clone());
        }
        let is_registry = without_port(&host).eq_ignore_ascii_case(without_port(&self.registry));
        let builder = Client::builder()
            .tls_backend_preconfigured(if is_registry { &self.tls.for_registry } else { &self.tls.for_others }.clone())
            .user_agent(concat!("clusterfit/", env!("CARGO_PKG_VERSION")))
            .redirect(Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(READ_TIMEOUT);
        let client = if is_loopback(&host) { builder.no_proxy() } else { builder }.build()?;
        Ok(by_host.entry(host).or_insert(client).clone())
    }

    fn unreachable(&self, url: &Url, error: reqwest::Error) -> Failure {
        let (host, folder) = (host_of(url), format!("~/.config/containers/certs.d/{}", self.registry));
        let message = match tls_error(&error) {
            Some(rustls::Error::InvalidCertificate(
                CertificateError::UnknownIssuer | CertificateError::BadSignature | CertificateError::Other(_),
            )) => format!(
                "the certificate of {host} is not trusted; save it, or that of its authority, as {folder}/ca.crt"
            ),
            Some(rustls::Error::InvalidCertificate(cause)) => {
                format!("the certificate of {host} is not valid: {cause}")
            }
            Some(rustls::Error::AlertReceived(
                AlertDescription::CertificateRequired | AlertDescription::BadCertificate,
            )) => {
                format!("{host} wants a client certificate; put client.cert and client.key in {folder}")
            }
            Some(rustls::Error::InvalidMessage(_)) if !is_loopback(&host) => {
                format!(
                    "{host} does not speak HTTPS; to allow plain HTTP, set insecure = true for it in registries.conf"
                )
            }
            _ => {
                let retry = if error.is_timeout() || error.is_builder() { Retry::Never } else { Retry::Soon };
                return Failure { message: format!("cannot reach {host}: {}", root_cause(error.without_url())), retry };
            }
        };
        Failure { message, retry: Retry::Never }
    }
}

fn tls_error<'e>(error: &'e (dyn Error + 'static)) -> Option<&'e rustls::Error> {
    // The source of an I/O error skips the error that it wraps.
    let wrapped = error.downcast_ref::<io::Error>().and_then(|error| Some(error.get_ref()? as &dyn Error));
    error.downcast_ref().or_else(|| tls_error(wrapped.or_else(|| error.source())?))
}

pub fn root_cause(error: impl Into<anyhow::Error>) -> String {
    error.into().root_cause().to_string()
}

/// With its port. The rest of an address may hold a signature, and is never shown.
pub fn host_of(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

fn without_port(host: &str) -> &str {
    host.rsplit_once(':').filter(|_| !host.ends_with(']')).map_or(host, |(name, _)| name)
}

pub fn is_loopback(host: &str) -> bool {
    let name = without_port(host).trim_matches(['[', ']']);
    name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_counts_as_loopback() {
        assert!(["localhost", "localhost:5000", "127.0.0.1:5000", "[::1]", "[::1]:5000"].into_iter().all(is_loopback));
        assert!(!["localhost.example.com", "127.0.0.1.example.com:5000", "192.0.2.1"].into_iter().any(is_loopback));
    }
}
