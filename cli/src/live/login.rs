//! From the kubeconfig to a client, as kubectl would go about it.

use std::io::IsTerminal;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clusterfit_policy::text::{Shown, list};
use hyper_util::client::proxy::matcher::Matcher;
use kube::config::{ExecInteractiveMode, KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use tokio::runtime::Runtime;

use super::failure::Failure;

/// Which cluster to ask, and how long to wait for each answer.
#[derive(Clone, Debug)]
pub struct Login {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub timeout: Duration,
}

impl Login {
    /// The client, and the address of its server.
    pub(super) fn client(&self, runtime: &Runtime) -> Result<(Client, String)> {
        let mut config = self.config(runtime)?;
        // Its retries would outlast the time limit, and hide that the server is throttling us.
        config.default_retry = false;
        let url = &config.cluster_url;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let server = format!("{}://{}{port}", url.scheme_str().unwrap_or("https"), url.host().unwrap_or_default());

        // Without a terminal nobody can answer a login plugin, and standard input may hold the manifests.
        let is_attended = std::io::stdin().is_terminal();
        if let Some(plugin) = config.auth_info.exec.as_mut().filter(|_| !is_attended) {
            plugin.interactive_mode = Some(ExecInteractiveMode::Never);
        }
        let (handle, (sender, receiver)) = (runtime.handle().clone(), mpsc::channel());
        std::thread::spawn(move || {
            let _entered = handle.enter();
            drop(sender.send(Client::try_from(config)));
        });
        match receiver.recv_timeout(if is_attended { Duration::MAX } else { self.timeout }) {
            Ok(client) => Ok((client.map_err(|error| Failure::of_client(&server, &error))?, server)),
            Err(_) => bail!(
                "the kubeconfig's login plugin did not finish within {} s; log in with kubectl first",
                self.timeout.as_secs()
            ),
        }
    }

    fn config(&self, runtime: &Runtime) -> Result<Config> {
        let file = match self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from) {
            Ok(file) => file,
            Err(error) => {
                let in_pod = (self.kubeconfig.is_none() && self.context.is_none()).then(Config::incluster);
                return in_pod.and_then(Result::ok).ok_or_else(|| unusable(&error));
            }
        };
        let contexts = list(file.contexts.iter().map(|context| Shown(&context.name)));
        let Some(name) = self.context.as_ref().or(file.current_context.as_ref()).filter(|name| !name.is_empty()) else {
            bail!("the kubeconfig has no current context; log in, or name one with --context. It has: {contexts}");
        };
        let Some(context) = file.contexts.iter().find(|context| context.name == *name) else {
            bail!("the kubeconfig has no context {}. It has: {contexts}", Shown(name));
        };
        let cluster = context.context.as_ref().map(|context| &context.cluster);
        let cluster = file.clusters.iter().find(|named| Some(&named.name) == cluster);
        let names_proxy = cluster.is_some_and(|named| named.cluster.iter().any(|it| it.proxy_url.is_some()));

        let options = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
        let loading = Config::from_custom_kubeconfig(file, &options);
        let mut config = runtime.block_on(loading).map_err(|error| unusable(&error))?;
        // The library takes HTTPS_PROXY for every server, whatever NO_PROXY says.
        if !names_proxy && (is_local(&config) || Matcher::from_env().intercept(&config.cluster_url).is_none()) {
            config.proxy_url = None;
        }
        Ok(config)
    }
}

fn is_local(config: &Config) -> bool {
    let host = config.cluster_url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn unusable(error: &KubeconfigError) -> anyhow::Error {
    match error {
        // The parser quotes the lines around the mistake, and those may hold a token.
        KubeconfigError::Parse(_) => anyhow!("the kubeconfig is not valid; `kubectl config view` shows where"),
        error => anyhow!("cannot use the kubeconfig: {error}; log in, or name one with --kubeconfig"),
    }
}
