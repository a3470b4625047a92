//! Findings that need the whole input, and that no single admission request could give.

mod added_owners;
mod finalizers;
mod injection;
mod needs_admin;
mod owner_home;

use anyhow::Result;

#[cfg(feature = "network")]
pub(crate) use self::finalizers::creating_rules;
use crate::judged::{JudgedObjects, Reports};
use crate::offline::World;
use crate::options::Options;
pub use crate::owners::OwnerName;

/// `as_written` also has the objects whose version is not served.
pub(crate) fn run(
    world: &World<'_>,
    as_written: &World<'_>,
    options: &Options,
    judged: &JudgedObjects<'_>,
) -> Result<Reports> {
    let mut reports = injection::run(judged);
    reports.extend(owner_home::run(world, judged)?);
    reports.extend(finalizers::run(as_written, options, judged)?);
    reports.extend(added_owners::run(world, options)?);
    reports.extend(needs_admin::run(world, options)?);
    Ok(reports)
}
