//! Makes the keys of the configuration file the defaults of the flags, so that the command line wins.
//!
//! The keys are taken from the flags' own definitions, so a new flag is a new key.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};

use super::file::{Config, Flag};
use super::paths::resolved;
use super::syntax::unknown;

/// The id of `--config`. A subcommand reads the file only if it has this flag.
pub const CONFIG_FLAG: &str = "config";

/// The file comes with a repository, which may be someone else's. So it cannot write files, add grants, use
/// the user's credentials or reach the network.
const ONLY_ON_THE_COMMAND_LINE: [&str; 11] =
    ["write", "into", "grant", "live", "context", "kubeconfig", "pull", "fetch", "plain-http", "config", "no-config"];

/// The key of a flag is its long name, and that of the paths is `paths`.
fn key_of(argument: &Arg) -> &str {
    argument.get_long().unwrap_or(argument.get_id().as_str())
}

/// The flags of a subcommand that the file may set. What `fix` prints is for each call to choose.
fn settable(subcommand: &Command) -> impl Iterator<Item = &Arg> {
    let has_config = subcommand.get_arguments().any(|argument| argument.get_id() == CONFIG_FLAG);
    let is_fix = subcommand.get_name() == "fix";
    subcommand.get_arguments().filter(move |argument| has_config && !(is_fix && key_of(argument) == "format"))
}

/// The command with the file's values as the defaults of one subcommand, whose arguments are `given`.
/// Fails on a key or a value that no subcommand takes.
pub fn with_defaults(command: Command, subcommand: &str, given: &ArgMatches, config: &Config) -> Result<Command> {
    for flag in &config.flags {
        check(&command, flag, &config.folder).map_err(|error| anyhow!("{}:{}: {error}", config.name, flag.line))?;
    }
    Ok(command.mut_subcommand(subcommand, |subcommand| {
        let is_given =
            |argument: &Arg| given.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine);
        let conflicts = |one: &Arg, other: &Arg| subcommand.get_arg_conflicts_with(one).contains(&other);
        let is_ruled_out = |argument: &Arg| {
            subcommand
                .get_arguments()
                .any(|other| is_given(other) && (conflicts(argument, other) || conflicts(other, argument)))
        };
        let default = |flag: &Flag| {
            let argument = settable(&subcommand).find(|argument| key_of(argument) == flag.key)?;
            let values = values_of(argument, flag, &config.folder).ok()?;
            (!values.is_empty() && !is_ruled_out(argument)).then(|| (argument.get_id().clone(), values))
        };
        let defaults = Vec::from_iter(config.flags.iter().filter_map(default));
        subcommand.mut_args(|argument| match defaults.iter().find(|(id, _)| id == argument.get_id()) {
            Some((_, values)) => argument.required(false).default_values(values),
            None => argument,
        })
    }))
}

fn check(command: &Command, flag: &Flag, folder: &Path) -> Result<()> {
    let key = flag.key.as_str();
    ensure!(
        !ONLY_ON_THE_COMMAND_LINE.contains(&key),
        "{key} cannot be set in a file, which may come from anyone; pass --{key} on the command line"
    );
    let arguments = || command.get_subcommands().flat_map(settable);
    let results = arguments()
        .filter(|argument| key_of(argument) == key)
        .map(|argument| values_of(argument, flag, folder).map(drop));
    results
        .reduce(|first, next| first.or_else(|error| next.map_err(|_| error)))
        .unwrap_or_else(|| bail!(unknown(key, "key", arguments().map(key_of).chain(["exceptions"]))))
}

/// As they would be on the command line.
fn values_of(argument: &Arg, Flag { key, values, .. }: &Flag, folder: &Path) -> Result<Vec<OsString>> {
    ensure!(
        values.len() <= 1 || matches!(argument.get_action(), ArgAction::Append),
        "{key} takes one value, not a list"
    );
    let values = values.iter().map(|value| resolved(argument, value, folder)).collect::<Result<Vec<_>>>()?.concat();
    for value in &values {
        // Only a command can run a value parser.
        let alone = Arg::new("value").value_name(key).value_parser(argument.get_value_parser().clone());
        let alone = alone.value_delimiter(argument.get_value_delimiter());
        let alone =
            if argument.get_action().takes_values() { alone } else { alone.value_parser(clap::value_parser!(bool)) };
        if let Err(error) =
            Command::new("").arg(alone).try_get_matches_from(["".as_ref(), "--".as_ref(), value.as_os_str()])
        {
            let text = error.to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            bail!("{}", Vec::from_iter(cause.split_whitespace()).join(" ").replace(&format!("'[{key}]'"), key));
        }
    }
    Ok(values)
}
