//! `needs-admin`: objects that the person who is logged in may not apply.

use anyhow::Result;

use crate::judged::Reports;
use crate::offline::World;
use crate::options::Options;

pub(super) fn run(_: &World<'_>, _: &Options) -> Result<Reports> {
    Ok(Reports::new())
}
