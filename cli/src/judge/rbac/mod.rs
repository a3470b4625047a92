//! Findings that need the whole input, and that no single admission request could give.

mod account;
mod added_owners;
mod baseline;
#[cfg(feature = "network")]
mod children;
mod finalizers;

mod injection;
mod made;
mod makers;
mod names;
mod need;
mod needs_admin;

mod owner_home;
mod resource;
mod sender;
pub(super) mod source;
mod subresources;

use anyhow::Result;

#[cfg(feature = "network")]
pub use self::children::add_evidence;
pub(crate) use self::made::{Made, made};
use crate::cluster::World;
use crate::model::{JudgedObjects, Options, Reports};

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
    reports.extend(subresources::run(as_written, options, judged)?);
    let mut reports = need::without_repeats(reports);
    options.source.iter().for_each(|source| source::new_rules::offer(as_written, source, &mut reports));
    reports.extend(added_owners::run(world, options)?);
    reports.extend(needs_admin::run(world, options)?);
    Ok(reports)
}
