//! `rbac-subresource`: fields that OpenShift lets a sender set only with a permission on a subresource.

mod fields;
mod networks;
mod objects;
mod operators;

use anyhow::Result;
use clusterfit_policy::settings::Platform;

use self::networks::Networks;
use crate::cluster::World;
use crate::model::{JudgedObjects, Options, Reports};

pub(super) fn run(world: &World<'_>, options: &Options, judged: &JudgedObjects<'_>) -> Result<Reports> {
    if options.platform != Platform::OpenShift {
        return Ok(Reports::new());
    }
    let networks = Networks::of(&world.inventory)?;
    let mut reports = objects::run(world, options, &networks)?;
    reports.extend(operators::run(world, options, judged, &networks)?);
    Ok(reports)
}
