//! From the kubeconfig to a client, as kubectl would go about it.

use std::io::{ErrorKind, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clusterfit_policy::text::{Shown, list};
use kube::config::{ExecInteractiveMode, KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use tokio::runtime::Runtime;

use super::failure::Failure;
use super::proxy::{self, Proxy};

/// Which cluster to ask, and how long to wait for each answer.
#[derive(Clone, Debug)]
pub struct Login {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub timeout: Duration,
}

impl Login {
    /// The client, and the address of its server.
    pub(crate) fn client(&self, runtime: &Runtime) -> Result<(Client, String)> {
        let (mut config, proxy) = self.config(runtime)?;
        let proxy = proxy.map(|url| Proxy::parse(&url, &config.cluster_url)).transpose()?;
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
            drop(sender.send(proxy::client(config, proxy)));
        });
        match receiver.recv_timeout(if is_attended { Duration::MAX } else { self.timeout }) {
            Ok(client) => Ok((client.map_err(|error| Failure::of_client(&server, &error))?, server)),
            Err(_) => bail!(
                "the kubeconfig's login plugin did not finish within {} s; log in with kubectl first",
                self.timeout.as_secs()
            ),
        }
    }

    /// With the proxy that it names, if any.
    fn config(&self, runtime: &Runtime) -> Result<(Config, Option<String>)> {
        let Some(file) = self.read_kubeconfig().map_err(|error| unusable(&error))? else {
            let in_pod = self.context.is_none().then(Config::incluster).and_then(Result::ok);
            return Ok((in_pod.context("there is no kubeconfig; log in, or name one with --kubeconfig")?, None));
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
        let proxy = cluster.and_then(|named| named.cluster.as_ref()?.proxy_url.clone()).filter(|url| !url.is_empty());

        let options = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
        let config =
            runtime.block_on(Config::from_custom_kubeconfig(file, &options)).map_err(|error| unusable(&error))?;
        ensure!(
            matches!(config.cluster_url.scheme_str(), Some("http" | "https")),
            "the address of the server in the kubeconfig must start with https://"
        );
        let proxy = proxy.or_else(|| proxy::of_environment(&config.cluster_url, |name| std::env::var(name).ok()));
        Ok((config, proxy))
    }

    /// None if nobody has named a file, and the usual one does not exist. Only then may a pod's own cluster stand in.
    fn read_kubeconfig(&self) -> Result<Option<Kubeconfig>, KubeconfigError> {
        if let Some(path) = &self.kubeconfig {
            return Kubeconfig::read_from(path).map(Some);
        }
        let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
        let paths = std::env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty());
        // kubectl passes over the files of the list that do not exist.
        let (missing, found): (Vec<_>, Vec<_>) = paths.map(Kubeconfig::read_from).partition(is_missing);
        if found.is_empty() {
            return match missing.into_iter().next() {
                Some(named) => named.map(Some),
                None => Some(Kubeconfig::read()).filter(|usual| !is_missing(usual)).transpose(),
            };
        }
        let merged = found.into_iter().try_fold(Kubeconfig::default(), |mut merged, next| {
            merged.current_context.take_if(|name| name.is_empty());
            merged.merge(next?)
        });
        merged.map(Some)
    }
}

fn is_missing(read: &Result<Kubeconfig, KubeconfigError>) -> bool {
    match read {
        Err(KubeconfigError::ReadConfig(error, _)) => error.kind() == ErrorKind::NotFound,
        other => matches!(other, Err(KubeconfigError::FindPath)),
    }
}

fn unusable(error: &KubeconfigError) -> anyhow::Error {
    match error {
        // The parser quotes the lines around the mistake, and those may hold a token.
        KubeconfigError::Parse(_) => anyhow!("the kubeconfig is not valid; `kubectl config view` shows where"),
        error => anyhow!("cannot use the kubeconfig: {error}; log in, or name one with --kubeconfig"),
    }
}
