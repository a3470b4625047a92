//! `clusterfit grant`.

use anyhow::Result;
use clap::Args;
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
        let mut objects = loaded.sources.check_to_cure(&loaded.options)?;
        self.common.gate.accept(&mut objects);
        let grants = grant::grants(&objects, self.common.gate.failing());
        drop(objects);
        print(&grants.yaml)?;
        apply(grants, &mut loaded.options)?;
        let exit =
            self.common.gate.report_leftovers(&mut loaded.sources.check_to_cure(&loaded.options)?, "RBAC cannot cure");
        loaded.say_assumptions();
        Ok(loaded.finish(exit))
    }
}

/// Says what to know about the grants, and puts them into the cluster as its admin would. Returns them as a file.
pub(super) fn apply(grants: Grants, options: &mut Options) -> Result<&File> {
    grants.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    if grants.yaml.is_empty() {
        say("nothing to grant");
    }
    grants.add_profiles_to(&mut options.settings);
    let mut files = std::mem::take(&mut options.existing.files);
    let position = files.len();
    files.push(File::parse(Source::new("<grants>", grants.yaml))?);
    options.existing = Input::new(files);
    Ok(&options.existing.files[position])
}
