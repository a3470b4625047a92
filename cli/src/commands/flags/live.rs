//! The flags that name a live cluster.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::cluster::live::Cluster;
use crate::commands::helm_plugin::refuse_other_logins;
use crate::model::Options;
use crate::tools::api_server::Login;

const MAX_TIMEOUT_SECONDS: u64 = 3600;

#[derive(Args)]
#[command(next_help_heading = "A live cluster")]
pub struct LiveFlags {
    /// Ask the cluster in your kubeconfig for its release, SCCs, namespaces and permissions. It only reads
    #[arg(long, conflicts_with_all = ["openshift", "platform"])]
    live: bool,
    #[command(flatten)]
    login: LoginFlags,
}

#[derive(Args)]
pub struct LoginFlags {
    /// The kubeconfig's context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// How long to wait for each answer, such as 30s or 2m
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = duration)]
    request_timeout: Duration,
}

fn duration(text: &str) -> Result<Duration> {
    let (number, unit) = text.strip_suffix('m').map_or((text.trim_end_matches('s'), 1), |minutes| (minutes, 60));
    let seconds = number.parse::<u64>().ok().and_then(|number| number.checked_mul(unit));
    let seconds = seconds.filter(|seconds| (1..=MAX_TIMEOUT_SECONDS).contains(seconds));
    seconds.map(Duration::from_secs).context("expected a time from 1s to 60m")
}

impl LoginFlags {
    pub fn login(&self) -> Result<Login> {
        refuse_other_logins()?;
        Ok(Login { kubeconfig: self.kubeconfig.clone(), context: self.context.clone(), timeout: self.request_timeout })
    }
}

impl LiveFlags {
    pub fn connect(&self, options: &mut Options) -> Result<Option<Cluster>> {
        if !self.live {
            // Helm hands its context to every plugin, whether or not that is to ask the cluster.
            let context = self.login.context.clone().filter(|it| std::env::var("HELM_KUBECONTEXT").as_ref() != Ok(it));
            ensure!(context.is_none() && self.login.kubeconfig.is_none(), "--context and --kubeconfig need --live");
            return Ok(None);
        }
        let cluster = Cluster::connect(&self.login.login()?)?;
        cluster.apply(options);
        options.assumptions.insert(0, format!("The facts come from {}.", cluster.describe()));
        Ok(Some(cluster))
    }
}
