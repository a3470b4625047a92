//! `clusterfit why`.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};

use super::exit::Exit;
use super::flags::{ImageFlags, LoginFlags};
use super::parse::plugin_host;
use crate::cluster::live::Cluster;
use crate::diagnose::{self, Query, Shell};
use crate::model::{Options, Repairs};
use crate::read::settings;
use crate::text::{print, print_styled};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// One object, as deployment/web or deployment web [default: the whole namespace]
    #[arg(value_name = "KIND/NAME", num_args = 0..=2)]
    object: Vec<String>,
    /// The namespace [default: that of the kubeconfig's context]
    #[arg(long, short, value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// Look at every namespace
    #[arg(long, short = 'A', conflicts_with_all = ["object", "namespace"])]
    all_namespaces: bool,
    #[arg(long, short = 'o', value_enum, default_value_t)]
    format: Format,
    /// Read the ends of at most this many logs
    #[arg(long, value_name = "COUNT", default_value_t = 100)]
    max_logs: usize,
    /// The policy's settings, for its profiles and the users of images
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    #[command(flatten)]
    login: LoginFlags,
    #[command(flatten)]
    images: ImageFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        let target = (!self.object.is_empty()).then(|| self.object.join("/").parse()).transpose()?;
        let settings = self.settings.as_deref().map(settings::read).transpose()?.unwrap_or_default();
        let mut options =
            Options { settings, repairs: Repairs { expects_grant: true, ..Repairs::default() }, ..Options::default() };
        self.images.apply(&mut options)?;
        let login = self.login.login()?;
        let cluster = Cluster::connect(&login)?;
        let namespace = self.namespace.as_deref().unwrap_or(cluster.namespace());
        let namespace = (!self.all_namespaces).then(|| namespace.to_owned());
        let query = Query { target, namespace, max_logs: self.max_logs, options };
        let answer = diagnose::explain(&cluster, query, &Shell::new(client_program(), &login))?;
        match self.format {
            Format::Text => print_styled(&answer.to_string())?,
            Format::Json => print(serde_json::to_string_pretty(&answer)? + "\n")?,
        }
        let is_unknown = answer.stuck.is_empty() && !answer.unchecked.is_empty();
        Ok(if is_unknown { Exit::CouldNotRun } else { Exit::failed_if(!answer.stuck.is_empty()) })
    }
}

/// oc also runs plugins that are named for kubectl, on machines that may have no kubectl.
fn client_program() -> &'static str {
    let has_only_oc = || which::which("kubectl").is_err() && which::which("oc").is_ok();
    if plugin_host() == Some("oc") || has_only_oc() { "oc" } else { "kubectl" }
}
