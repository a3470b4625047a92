//! The command line: one file for each subcommand, and `flags` for what they share.

mod chart_patch;
mod check;
pub mod config;
mod exit;
mod fix;
mod flags;
mod grant;
mod helm_plugin;
mod image;
mod in_place;
mod parse;
mod patches;
#[cfg(feature = "network")]
mod rollout;
mod trial;
mod values;
#[cfg(feature = "network")]
mod why;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};
use clusterfit_policy::Rule;

pub use self::exit::Exit;
pub use self::flags::{Common, Loaded};
use crate::report::explain;
use crate::text::print;

/// Will these charts and manifests run on OpenShift? Says why not, and how to cure it.
#[derive(Parser)]
#[command(name = "clusterfit", version, after_help = "Example: clusterfit check ./chart --namespace shop")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Predict what the cluster will refuse. Exits with 0 if there are no errors, 1 if there are, and 2 if it could not tell
    Check(check::Arguments),
    /// Make every safe repair, in manifests, as kustomize patches or as a chart's values
    Fix(fix::Arguments),
    /// Print the least permissions (RBAC and SCCs) with which the input passes unchanged
    Grant(grant::Arguments),
    /// Check, and then start each container with podman or Docker as OpenShift would
    Try(trial::Arguments),
    /// Tell whether an image runs under an assigned UID
    Image(image::Arguments),
    /// Tell what is stuck or failing on the cluster in your kubeconfig, and how to cure it
    #[cfg(feature = "network")]
    Why(why::Arguments),
    /// Show what enforcing the policy would do in a namespace, and print the commands that switch it safely
    #[cfg(feature = "network")]
    Rollout(rollout::Arguments),
    /// Explain a rule, or list the rules
    Explain {
        /// A rule from a report, such as run-as-user
        #[arg(value_parser = rule_parser(), hide_possible_values = true)]
        rule: Option<Rule>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    let ids = PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.id()));
    ids.try_map(|id| Rule::ALL.iter().copied().find(|rule| rule.id() == id).ok_or("unknown rule"))
}

pub fn run() -> Result<Exit> {
    match parse::arguments::<Cli>()?.command {
        Command::Check(arguments) => arguments.run(),
        Command::Fix(arguments) => arguments.run(),
        Command::Grant(arguments) => arguments.run(),
        Command::Try(arguments) => arguments.run(),
        Command::Image(arguments) => arguments.run(),
        #[cfg(feature = "network")]
        Command::Why(arguments) => arguments.run(),
        #[cfg(feature = "network")]
        Command::Rollout(arguments) => arguments.run(),
        Command::Explain { rule } => print(rule.map_or_else(explain::index, explain::page)).map(|()| Exit::Passed),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "clusterfit", &mut script);
            print(script).map(|()| Exit::Passed)
        }
    }
}
