//! `clusterfit rollout`.

use anyhow::Result;
use clap::Args;

use super::exit::Exit;
use super::flags::Inquiry;
use crate::diagnose::rollout;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    inquiry: Inquiry,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        let options = self.inquiry.options()?;
        let (cluster, shell) = self.inquiry.connect()?;
        let rollout = rollout::plan(&cluster, self.inquiry.namespace(&cluster), options, &shell)?;
        self.inquiry.print(&rollout)?;
        let is_blocked = rollout.namespaces.iter().any(|plan| !plan.is_safe);
        Ok(if rollout.unchecked.is_empty() { Exit::failed_if(is_blocked) } else { Exit::CouldNotRun })
    }
}
