//! The paths in the configuration file: they start at its folder, and stay inside its repository.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Arg;
use clusterfit_policy::text::Shown;

use crate::text::Repository;

/// What a value of the file comes to on the command line.
pub(super) fn resolved(argument: &Arg, value: &str, folder: &Path) -> Result<Vec<OsString>> {
    let with_path = |prefix: &str, path: &str| {
        confined(path, folder).map(|path| OsString::from_iter([prefix.as_ref(), path.as_os_str()]))
    };
    match argument.get_long() {
        _ if argument.get_value_parser().type_id() == TypeId::of::<PathBuf>() => {
            value.split(|c| Some(c) == argument.get_value_delimiter()).map(|path| with_path("", path)).collect()
        }
        Some("chart") => {
            let (name, path) = value.split_once('=').with_context(|| format!("{} is not NAME=PATH", Shown(value)))?;
            Ok(vec![with_path(&format!("{name}="), path)?])
        }
        Some("set-file") => {
            let pair = |pair: &str| {
                // Helm would find other files in a list, or behind an escape, than we do.
                let is_plain = |(key, path): &(&str, &str)| !key.ends_with('\\') && !path.contains(['\\', '{']);
                let split = pair.split_once('=').filter(is_plain);
                let (key, path) =
                    split.with_context(|| format!("{} is not KEY=FILE with a plain path", Shown(pair)))?;
                with_path(&format!("{key}="), path)
            };
            value.split(',').map(pair).collect()
        }
        Some("image") => {
            let Some(start) = value.find('=').and_then(|at| Some(at + value[at..].find(':')? + 1)) else {
                return Ok(vec![value.into()]);
            };
            let (prefix, path) = value.split_at(start);
            // The path may end at any colon, where a tag follows.
            path.match_indices(':').try_for_each(|(at, _)| confined(&path[..at], folder).map(drop))?;
            Ok(vec![with_path(prefix, path)?])
        }
        _ => Ok(vec![value.into()]),
    }
}

fn confined(written: &str, folder: &Path) -> Result<PathBuf> {
    let (path, shown) = (folder.join(written), Shown(written));
    ensure!(written.trim() != "-", "standard input (-) can be named only on the command line");
    ensure!(!written.contains("://"), "{shown} would reach the network; name it on the command line");
    ensure!(
        Repository::around(folder).would_hold(&path),
        "{shown} leads out of the repository, and this file may come from anyone; name it on the command line"
    );
    Ok(path)
}
