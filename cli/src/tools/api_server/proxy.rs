//! The proxy between us and the API server, chosen and read as kubectl does.

use std::net::IpAddr;

use anyhow::{Context, Result};
use http::Uri;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioExecutor;
use kube::client::{Body, ConfigExt};
use kube::config::AuthInfo;
use kube::{Client, Config};
use tower::{BoxError, ServiceBuilder};

pub(crate) struct Proxy(Intercept);

impl Proxy {
    /// The error does not quote the URL, which may hold a password.
    pub fn parse(url: &str, server: &Uri) -> Result<Self> {
        Matcher::builder().all(url).build().intercept(server).map(Self).context(
            "the proxy in the kubeconfig's proxy-url or in HTTPS_PROXY is not an http, https or socks5 address",
        )
    }
}

/// The URL of the proxy that these variables name for the server.
pub(crate) fn of_environment(server: &Uri, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let read = |name: &str| {
        [name.to_uppercase(), name.to_owned()].iter().filter_map(|name| variable(name)).find(|text| !text.is_empty())
    };
    let url = read(&format!("{}_proxy", server.scheme_str()?))?;
    let host = server.host()?.trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    let for_others = Matcher::builder().all("proxy").no(read("no_proxy").unwrap_or_default()).build();
    (!is_local && for_others.intercept(server).is_some()).then_some(url)
}

pub(crate) fn client(mut config: Config, proxy: Option<Proxy>) -> kube::Result<Client> {
    config.proxy_url = proxy.as_ref().map(|Proxy(proxy)| proxy.uri().clone());
    let Some((Proxy(proxy), login)) = proxy.as_ref().and_then(|proxy| Some((proxy, proxy.0.basic_auth()?))) else {
        return Client::try_from(config);
    };
    // The library would send the password as it stands in the URL, with `%40` for `@`, so the tunnel is made here.
    let mut for_proxy = config.clone();
    (for_proxy.auth_info, for_proxy.tls_server_name) = (AuthInfo::default(), None);
    let tunnel = Tunnel::new(proxy.uri().clone(), for_proxy.rustls_https_connector()?).with_auth(login.clone());
    let connector = config.rustls_https_connector_with_connector(tunnel)?;
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build::<_, Body>(connector));
    Ok(Client::new(service, config.default_namespace))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(server: &str, variables: &[(&str, &str)]) -> Option<String> {
        let server = server.parse().unwrap();
        let variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, text)| (*text).to_owned());
        of_environment(&server, variable).map(|url| Proxy::parse(&url, &server).unwrap().0.uri().to_string())
    }

    #[test]
    fn the_environment_names_the_proxy_as_it_does_for_kubectl() {
        const SERVER: &str = "https://api.example.com:6443";
        let proxy = Some("http://proxy:3128/".to_owned());
        assert_eq!(chosen(SERVER, &[("HTTPS_PROXY", "proxy:3128")]), proxy);
        assert_eq!(chosen(SERVER, &[("HTTPS_PROXY", ""), ("https_proxy", "dana:p%40ss@proxy:3128")]), proxy);
        assert_eq!(chosen(SERVER, &[("HTTP_PROXY", "proxy:3128"), ("ALL_PROXY", "proxy:3128")]), None);
        assert_eq!(chosen(SERVER, &[("HTTPS_PROXY", "proxy:3128"), ("no_proxy", "a.org, .example.com")]), None);
        assert_eq!(chosen("https://[::1]:6443", &[("HTTPS_PROXY", "proxy:3128")]), None);
    }
}
