//! Findings that need the whole input, and that no single admission request could give.

mod finalizers;
mod injection;
mod owner_home;
mod pods;

use std::collections::BTreeMap;

use anyhow::Result;
use clusterfit_policy::decision::Report;

pub use finalizers::OwnerName;

use crate::check::{Judged, Options, World};

/// Each report with the position of the object that it is about.
type Reports = Vec<(usize, Report)>;

pub(crate) fn run(world: &World<'_>, options: &Options, judged: &BTreeMap<usize, Judged<'_>>) -> Result<Reports> {
    let mut reports = injection::run(world, judged);
    reports.extend(owner_home::run(world, judged)?);
    reports.extend(finalizers::run(world, options)?);
    Ok(reports)
}
