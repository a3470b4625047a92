//! What the API server and the kubelet check besides SCCs. The policy leaves these to the cluster.

use anyhow::Result;

use crate::judged::{JudgedObjects, Reports};
use crate::offline::World;
use crate::options::Options;

pub(crate) fn run(_: &World<'_>, _: &Options, _: &mut JudgedObjects<'_>) -> Result<Reports> {
    Ok(Reports::new())
}
