//! The flags that describe the cluster and the sender.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use clusterfit_policy::Release;
use clusterfit_policy::settings::Platform;

use crate::model::{Level, Options, Repairs};
use crate::read::{saved_in, settings};

const NO_LEVEL: &str = "A namespace with no label is taken to allow every pod; --pod-security names another level.";

#[derive(Args)]
#[command(next_help_heading = "The cluster")]
pub struct Target {
    /// The OpenShift release to predict, from 4.16 to 4.23, or 5.0 [default: 4.21]
    #[arg(long, value_name = "VERSION")]
    openshift: Option<Release>,
    /// The kind of cluster to predict
    #[arg(long, value_enum, default_value_t)]
    platform: PlatformName,
    /// The level that Pod Security enforces in a namespace with no label
    #[arg(long, value_enum, value_name = "LEVEL")]
    pod_security: Option<Level>,
    /// The namespace of objects that name none
    #[arg(long, short, value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// The user who applies the objects [default: a user with only what every authenticated user has]
    #[arg(long = "as", value_name = "USER", value_parser = NonEmptyStringValueParser::new())]
    user: Option<String>,
    /// A group of that user; may be repeated
    #[arg(long = "as-group", value_name = "GROUP")]
    groups: Vec<String>,
    /// The policy's settings; their platform, phase and actions are ignored
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Objects that exist already, as `kubectl get -o yaml` prints them; may be repeated
    #[arg(long, value_name = "PATH")]
    cluster: Vec<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum PlatformName {
    /// OpenShift, with its SCCs
    #[default]
    Openshift,
    /// Kubernetes, with the clusterfit policy enforcing
    Kubernetes,
    /// Kubernetes, with Pod Security alone
    Plain,
}

impl Target {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.cluster.iter().chain(&self.settings)
    }

    pub fn options(&self) -> Result<Options> {
        let mut settings = self.settings.as_deref().map(settings::read).transpose()?.unwrap_or_default();
        settings.openshift_version = self.openshift.unwrap_or(settings.openshift_version);
        let is_plain = self.platform == PlatformName::Plain;
        let has_no_level = is_plain && self.pod_security.is_none();
        Ok(Options {
            repairs: settings.pods.repairs.clone().map(Repairs::only).unwrap_or_default(),
            settings,
            has_profiles: !is_plain,
            pod_security: self.pod_security,
            assumptions: Vec::from_iter(has_no_level.then(|| NO_LEVEL.to_owned())),
            platform: match self.platform {
                PlatformName::Openshift => Platform::OpenShift,
                PlatformName::Kubernetes | PlatformName::Plain => Platform::Kubernetes,
            },
            namespace: self.namespace.clone(),
            user: self.user.clone(),
            groups: self.groups.clone(),
            existing: saved_in(&self.cluster)?,
            ..Options::default()
        })
    }
}
