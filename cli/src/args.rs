//! The command line.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use clusterfit::check::Options;
use clusterfit::input::Input;
use clusterfit::lints::OwnerName;
use clusterfit::report::{Format, Severity};
use clusterfit::settings;
use clusterfit::source::Source;
use clusterfit_policy::rule::Rule;

/// Will these manifests run on OpenShift? Answers with no cluster at hand.
#[derive(Parser)]
#[command(name = "clusterfit", version, after_help = "Example: helm template . | clusterfit check -")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Predict what a default OpenShift cluster says. Exit 0: no errors, 1: errors, 2: could not run
    Check {
        #[command(flatten)]
        common: Common,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Print the manifests with every safe repair made, keeping comments and layout
    Fix {
        #[command(flatten)]
        common: Common,
        /// Edit the files in place
        #[arg(long, short, conflicts_with = "format")]
        write: bool,
        #[arg(long, value_enum, default_value_t)]
        format: FixFormat,
    },
    /// Print the least RBAC with which the manifests pass unchanged
    Grant {
        #[command(flatten)]
        common: Common,
    },
    /// Print a rule's page, or list the rules
    Explain {
        #[arg(value_parser = rule_parser(), hide_possible_values = true)]
        rule: Option<Rule>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum FixFormat {
    /// The repaired manifests
    #[default]
    Text,
    /// The `patches` of a kustomization
    Kustomize,
}

#[derive(Args)]
pub struct Common {
    /// YAML or JSON files, folders of them, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(long, short, value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// Who sends the objects [default: a user with only what every authenticated user has]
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
    /// A kind that the operator sets as a blocking owner; may be repeated
    #[arg(long = "owner", value_name = "KIND.GROUP")]
    owners: Vec<OwnerName>,
    /// The previous release, whose /finalizers rules must not be lost; may be repeated
    #[arg(long, value_name = "PATH")]
    baseline: Vec<PathBuf>,
    /// Let warnings fail too; for fix and grant, exit 1 if anything is left
    #[arg(long)]
    pub strict: bool,
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    let ids = PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.id()));
    ids.try_map(|id| Rule::ALL.iter().copied().find(|rule| rule.id() == id).ok_or("unknown rule"))
}

impl Common {
    pub fn load(&self) -> Result<(Input, Options)> {
        let uses_stdin = |paths: &[PathBuf]| paths.iter().any(|path| path.as_os_str() == "-");
        let readers = [&self.paths, &self.cluster, &self.baseline, self.settings.as_slice()]
            .into_iter()
            .filter(|paths| uses_stdin(paths));
        ensure!(readers.count() <= 1, "standard input (-) can be used only once");
        let options = Options {
            settings: self.settings.as_deref().map(settings::read).transpose()?.unwrap_or_default(),
            namespace: self.namespace.clone(),
            user: self.user.clone(),
            groups: self.groups.clone(),
            existing: Input::parse(Source::read_all(&self.cluster)?)?,
            owners: self.owners.clone(),
            baseline: (!self.baseline.is_empty()).then(|| Input::read(&self.baseline)).transpose()?,
        };
        Ok((Input::read(&self.paths)?, options))
    }

    pub fn failing(&self) -> Severity {
        if self.strict { Severity::Warning } else { Severity::Error }
    }
}
