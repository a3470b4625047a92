//! The flags of the commands that take a live cluster for their input.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::images::ImageFlags;
use super::live::LoginFlags;
use crate::cluster::live::Cluster;
use crate::commands::parse::plugin_host;
use crate::diagnose::Shell;
use crate::model::Options;
use crate::read::settings;
use crate::text::{print, print_styled};

#[derive(Args)]
pub struct Inquiry {
    /// The namespace [default: that of the kubeconfig's context]
    #[arg(long, short, value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// Look at every namespace
    #[arg(long, short = 'A', conflicts_with = "namespace")]
    all_namespaces: bool,
    /// The form of the report
    #[arg(long, short = 'o', value_enum, default_value_t)]
    format: Format,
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

impl Inquiry {
    pub fn options(&self) -> Result<Options> {
        let settings = self.settings.as_deref().map(settings::read).transpose()?.unwrap_or_default();
        let mut options = Options { settings, ..Options::default() };
        self.images.apply(&mut options)?;
        Ok(options)
    }

    pub fn connect(&self) -> Result<(Cluster, Shell)> {
        let login = self.login.login()?;
        Ok((Cluster::connect(&login)?, Shell::new(client_program(), &login)))
    }

    /// None for all of them.
    pub fn namespace<'n>(&'n self, cluster: &'n Cluster) -> Option<&'n str> {
        (!self.all_namespaces).then(|| self.namespace.as_deref().unwrap_or(cluster.namespace()))
    }

    pub fn print(&self, answer: &(impl Display + Serialize)) -> Result<()> {
        match self.format {
            Format::Text => print_styled(&answer.to_string()),
            Format::Json => print(serde_json::to_string_pretty(answer)? + "\n"),
        }
    }
}

/// oc also runs plugins that are named for kubectl, on machines that may have no kubectl.
fn client_program() -> &'static str {
    let has_only_oc = || which::which("kubectl").is_err() && which::which("oc").is_ok();
    if plugin_host() == Some("oc") || has_only_oc() { "oc" } else { "kubectl" }
}
