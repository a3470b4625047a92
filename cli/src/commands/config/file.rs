//! Finds the configuration file and reads it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clusterfit_policy::text::Shown;

use super::exception::Exception;
use super::syntax::scalar;
use crate::text::yaml::{self, Data, Entry, Node};
use crate::text::{Patterns, Repository, Source, shown_path};

const FILE_NAMES: [&str; 2] = [".clusterfit.yaml", ".clusterfit.yml"];
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub struct Config {
    pub name: String,
    /// What its paths start at.
    pub folder: PathBuf,
    pub flags: Vec<Flag>,
    pub exceptions: Vec<Exception>,
    /// Unlike other keys, it adds to what the command line has.
    pub excluded: Patterns,
}

/// A key that stands for the flag of the same name. Nothing has checked yet that there is one.
#[derive(Debug)]
pub struct Flag {
    pub key: String,
    pub values: Vec<String>,
    pub line: usize,
}

impl Config {
    /// The file in the working folder or the nearest one above it, looking no further than the repository's root.
    pub fn find() -> Option<PathBuf> {
        let mut folder = PathBuf::new();
        for _ in std::env::current_dir().ok()?.ancestors() {
            let found = FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file());
            if found.is_some() || folder.join(".git").exists() {
                return found;
            }
            folder.push("..");
        }
        None
    }

    pub fn read(path: &Path) -> Result<Self> {
        ensure!(path != Path::new("-"), "--config needs a file, not standard input");
        let is_inside = !path.is_file() || Repository::checkout_around(path).is_none_or(|it| it.holds(path));
        ensure!(is_inside, "{} is a link that leads out of the repository; name its target", shown_path(path));
        Self::parse(&Source::read(path)?)
    }

    pub fn parse(source: &Source) -> Result<Self> {
        ensure!(source.text.len() <= MAX_BYTES, "{} is larger than the limit of {} MiB", source.name, MAX_BYTES >> 20);
        let mut documents = yaml::parse(source)?;
        documents.retain(|document| !matches!(document.data, Data::Null));
        if let Some(second) = documents.get(1) {
            bail!(source.error(second.span.start, "the configuration must be one document"));
        }
        let Some((root, version)) = documents.first().and_then(|root| Some((root, root.get("version")?))) else {
            bail!(source.error(0, "the configuration needs the line `version: 1`"));
        };
        let problem = "version must be 1; a later one needs a later clusterfit";
        ensure!(version.text().as_deref() == Some("1"), source.error(version.span.start, problem));
        refuse_repeated_keys(source, root)?;

        let folder = source.path.as_deref().and_then(Path::parent).map(Path::to_owned).unwrap_or_default();
        let (flags, exceptions, excluded) = Default::default();
        let mut config = Self { name: source.name.clone(), folder, flags, exceptions, excluded };
        for (key, entry) in root.entries() {
            match (key, &entry.value.resolved().data) {
                ("version", _) | ("exceptions", Data::Null) => {}
                ("exceptions", Data::List(_, items)) => {
                    for item in items {
                        refuse_repeated_keys(source, item)?;
                        config.exceptions.push(Exception::read(source, item)?);
                    }
                }
                ("exceptions", _) => bail!(source.error(entry.key_span.start, "exceptions must be a list")),
                ("exclude", _) => {
                    let lines = Flag::read(source, key, entry)?.values;
                    config.excluded = Patterns::new(&config.folder, lines.iter().map(String::as_str))
                        .map_err(|problem| source.error(entry.key_span.start, problem))?;
                }
                _ => config.flags.push(Flag::read(source, key, entry)?),
            }
        }
        Ok(config)
    }
}

impl Flag {
    fn read(source: &Source, key: &str, entry: &Entry) -> Result<Self> {
        let values = match &entry.value.resolved().data {
            Data::Null => Vec::new(),
            Data::List(_, items) => items.iter().map(|item| scalar(source, key, item)).collect::<Result<_>>()?,
            // As in `set: {replicas: 2}`, for a flag that takes `KEY=VALUE`.
            Data::Map(..) => {
                let pair = |(name, entry): (&str, &Entry)| Ok(format!("{name}={}", scalar(source, key, &entry.value)?));
                entry.value.entries().into_iter().map(pair).collect::<Result<_>>()?
            }
            _ => vec![scalar(source, key, &entry.value)?],
        };
        Ok(Self { key: key.to_owned(), values, line: source.line(entry.key_span.start) })
    }
}

/// YAML lets the later key win, which would lose a list of exceptions or half of one without a word.
fn refuse_repeated_keys(source: &Source, node: &Node) -> Result<()> {
    let Data::Map(_, entries) = &node.resolved().data else { return Ok(()) };
    let mut seen = std::collections::HashSet::new();
    for Entry { key, key_span, .. } in entries {
        if let Some(key) = key.as_deref().filter(|key| !seen.insert(*key)) {
            bail!(source.error(key_span.start, format!("{} is there twice", Shown(key))));
        }
    }
    Ok(())
}
