//! `clusterfit fix`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use clusterfit::check::{Verdict, check};
use clusterfit::fix;
use clusterfit::source::Source;
use clusterfit::terminal::{print, say};
use clusterfit_policy::text::list;

use super::exit::Exit;
use super::flags::{Common, Loaded};
use super::values;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
    /// Edit the files in place
    #[arg(long, short, conflicts_with = "format")]
    write: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// With --format kustomize: add the patches to this kustomization, after those that it has
    #[arg(long, value_name = "KUSTOMIZATION")]
    into: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    /// The repaired manifests
    #[default]
    Text,
    /// The `patches` of a kustomization
    Kustomize,
    /// The smallest values file with which a chart passes
    Values,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        let reads_stdin = self.common.paths.iter().any(|path| path.as_os_str() == "-");
        ensure!(!self.write || !reads_stdin, "--write needs files, not standard input");
        ensure!(self.into.is_none() || self.format == Format::Kustomize, "--into needs --format kustomize");
        let mut loaded = self.common.load()?;
        let exit = match self.format {
            Format::Text => self.repair(&loaded)?,
            Format::Kustomize => self.patch(&loaded)?,
            Format::Values => values::run(&self.common, &mut loaded)?,
        };
        Ok(loaded.finish(exit))
    }

    fn patch(&self, Loaded { sources, options }: &Loaded) -> Result<Exit> {
        let mut objects = check(&sources.input, options)?;
        fix::kustomize::deliver(&objects, self.into.as_deref())?;
        objects.retain(|object| object.verdict == Verdict::Refused);
        Ok(self.common.gate.report_leftovers(&mut objects, "not repaired"))
    }

    fn repair(&self, Loaded { sources, options }: &Loaded) -> Result<Exit> {
        let input = &sources.input;
        let objects = check(input, options)?;
        let repaired = fix::repair(input, &objects)?;
        let mut left = check(&repaired, options)?;
        if self.write {
            let pairs = repaired.files.iter().zip(&input.files);
            let changed: Vec<&Source> =
                pairs.filter(|(new, old)| new.source.text != old.source.text).map(|(new, _)| &*new.source).collect();
            fix::write(&changed)?;
        } else {
            print(fix::stream(&repaired))?;
        }
        for object in objects.iter().filter(|object| !object.repairs.is_empty()) {
            let (manifest, fields) = (object.manifest, list(object.repairs.iter().map(|edit| &edit.path)));
            say(format_args!("repaired: {}: {}: {fields}", manifest.source().name, manifest.identity.describe()));
        }
        Ok(self.common.gate.report_leftovers(&mut left, "not repaired"))
    }
}
