//! `clusterfit grant`.

use anyhow::Result;
use clap::Args;
use clusterfit::check::check;
use clusterfit::grant;
use clusterfit::input::File;
use clusterfit::source::Source;
use clusterfit::terminal::{print, say};

use super::exit::Exit;
use super::flags::Common;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        let mut loaded = self.common.load()?;
        let (input, options) = (&mut loaded.sources.input, &loaded.options);
        let grants = grant::grants(&check(input, options)?, self.common.gate.failing());
        grants.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        print(&grants.yaml)?;
        if grants.yaml.is_empty() {
            say("nothing to grant");
        }
        input.files.push(File::parse(Source::new("<grants>", grants.yaml))?);
        let exit = self.common.gate.report_leftovers(&mut check(input, options)?, "RBAC cannot cure");
        Ok(loaded.finish(exit))
    }
}
