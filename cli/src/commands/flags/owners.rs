//! The flags that say what an operator makes.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::model::{Evidence, Options, OwnerName};
use crate::read::{objects_in, operator_source};
use crate::text::Patterns;

#[derive(Args)]
#[command(next_help_heading = "Operators")]
pub struct OwnerFlags {
    /// The folder of the operator's Go source, which shows its owners and its pods' IDs; may be repeated
    #[arg(long, value_name = "DIR")]
    source: Vec<PathBuf>,
    /// A kind that the operator sets as a blocking owner, or `none`; may be repeated
    #[arg(long = "owner", value_name = "KIND.GROUP")]
    owners: Vec<OwnerName>,
    /// A file of objects that the operator has made on a test cluster, to judge against its permissions; may be repeated
    #[arg(long, value_name = "PATH")]
    owners_from: Vec<PathBuf>,
    /// The previous release, whose /finalizers and custom-host rules must not be lost; may be repeated
    #[arg(long, value_name = "PATH")]
    baseline: Vec<PathBuf>,
}

impl OwnerFlags {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.baseline.iter().chain(&self.owners_from)
    }

    pub fn apply(&self, options: &mut Options, excluded: &Patterns) -> Result<()> {
        options.source = (!self.source.is_empty()).then(|| operator_source(&self.source, excluded)).transpose()?;
        options.owners.clone_from(&self.owners);
        options.baseline = (!self.baseline.is_empty()).then(|| objects_in(&self.baseline)).transpose()?;
        if !self.owners_from.is_empty() {
            options.evidence = Evidence::of(&objects_in(&self.owners_from)?)?;
        }
        Ok(())
    }
}
