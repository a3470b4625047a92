//! Parses the command line, with the project's configuration file as its defaults.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{ArgMatches, Command, Parser};

use super::config::{CONFIG_FLAG, Config, with_defaults};
use super::helm_plugin::{is_run_by_helm, with_helms_flags};

pub fn arguments<Cli: Parser>() -> Result<Cli> {
    let mut command = named_as_typed(Cli::command());
    // This first reading only finds the file. It overlooks mistakes, since the file may supply what is missing.
    let lenient = command.clone().ignore_errors(true);
    let given = lenient.mut_subcommands(|subcommand| with_config_as(subcommand, None)).try_get_matches();
    if let Some((name, given)) = given.as_ref().ok().and_then(ArgMatches::subcommand)
        && let Some(path) = config_path(given)
    {
        let config = Arc::new(Config::read(&path)?);
        command = with_defaults(command, name, given, &config)?;
        command = command.mut_subcommand(name, |subcommand| with_config_as(subcommand, Some((path, config))));
    }
    let is_live = given.as_ref().ok().and_then(ArgMatches::subcommand).is_some_and(|(name, given)| {
        matches!(name, "why" | "rollout") || given.try_get_one::<bool>("live").is_ok_and(|flag| flag == Some(&true))
    });
    command = command.mut_subcommands(|subcommand| with_helms_flags(subcommand, is_live));
    Ok(Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit()))
}

/// None if the subcommand takes no configuration, or has none.
fn config_path(given: &ArgMatches) -> Option<PathBuf> {
    let named = given.try_get_one::<PathBuf>(CONFIG_FLAG).ok()?.cloned();
    let is_off = given.try_get_one::<bool>("no_config").ok()?.is_some_and(|is_off| *is_off);
    named.or_else(Config::find).filter(|_| !is_off)
}

/// Makes `--config` stand for a file that has been read already, or else for its bare path.
fn with_config_as(subcommand: Command, read: Option<(PathBuf, Arc<Config>)>) -> Command {
    subcommand.mut_args(|argument| match read.clone() {
        _ if argument.get_id() != CONFIG_FLAG => argument,
        None => argument.value_parser(PathBufValueParser::new()),
        Some((path, config)) => argument
            .default_value(path.into_os_string())
            .value_parser(PathBufValueParser::new().map(move |_| config.clone())),
    })
}

/// As a plugin of kubectl, oc or Helm, help and errors show the words that people type.
fn named_as_typed(command: Command) -> Command {
    match plugin_host() {
        Some(host) => command.bin_name(format!("{host} clusterfit")),
        None if is_run_by_helm() => command.bin_name("helm clusterfit"),
        None => command,
    }
}

/// The program whose plugin this is, by the name that it is installed under.
pub fn plugin_host() -> Option<&'static str> {
    let program = std::env::args_os().next()?;
    let host = Path::new(&program).file_stem()?.to_str()?.strip_suffix("-clusterfit")?;
    ["kubectl", "oc"].into_iter().find(|known| *known == host)
}
