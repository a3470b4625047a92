//! `clusterfit grant`.

use anyhow::Result;
use clap::Args;
use clusterfit::check::check;
use clusterfit::grant::{self, Grants};
use clusterfit::input::{File, Input};
use clusterfit::options::Options;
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
        let mut objects = loaded.sources.check(&loaded.options)?;
        self.common.gate.accept(&mut objects);
        let grants = grant::grants(&objects, self.common.gate.failing());
        drop(objects);
        print(&grants.yaml)?;
        let input = add(grants, &loaded.sources.input, &mut loaded.options)?;
        let exit = self.common.gate.report_leftovers(&mut check(&input, &loaded.options)?, "RBAC cannot cure");
        loaded.say_assumptions();
        Ok(loaded.finish(exit))
    }
}

/// Says what to know about the grants, and returns the input with them.
pub(super) fn add(grants: Grants, input: &Input, options: &mut Options) -> Result<Input> {
    grants.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    if grants.yaml.is_empty() {
        say("nothing to grant");
    }
    grants.add_profiles_to(&mut options.settings);
    let file = File::parse(Source::new("<grants>", grants.yaml))?;
    Ok(Input::new(input.files.iter().cloned().chain([file]).collect()))
}
