//! `clusterfit why`.

use anyhow::Result;
use clap::Args;

use super::exit::Exit;
use super::flags::Inquiry;
use crate::diagnose::{self, Query};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// One object, as deployment/web or deployment web [default: the whole namespace]
    #[arg(value_name = "KIND/NAME", num_args = 0..=2, conflicts_with = "all_namespaces")]
    object: Vec<String>,
    /// Read the ends of at most this many logs
    #[arg(long, value_name = "COUNT", default_value_t = 100)]
    max_logs: usize,
    #[command(flatten)]
    inquiry: Inquiry,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        let target = (!self.object.is_empty()).then(|| self.object.join("/").parse()).transpose()?;
        let mut options = self.inquiry.options()?;
        options.repairs.expects_grant = true;
        let (cluster, shell) = self.inquiry.connect()?;
        let namespace = self.inquiry.namespace(&cluster).map(str::to_owned);
        let answer =
            diagnose::explain(&cluster, Query { target, namespace, max_logs: self.max_logs, options }, &shell)?;
        self.inquiry.print(&answer)?;
        let is_unknown = answer.stuck.is_empty() && !answer.unchecked.is_empty();
        Ok(if is_unknown { Exit::CouldNotRun } else { Exit::failed_if(!answer.stuck.is_empty()) })
    }
}
