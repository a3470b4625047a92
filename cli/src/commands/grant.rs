//! `clusterfit grant`.

use anyhow::Result;
use clap::Args;

use super::exit::Exit;
use super::flags::{Common, Gate};
use crate::cure::grant::{self, Grants};
use crate::judge::Applied;
use crate::model::{File, Input, Judged, Options, Role};
use crate::read::Reach;
use crate::text::{Source, print, say};
use crate::trace::judged_in_place;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        let mut loaded = self.common.load(Reach::Installed)?;
        let objects = judged_in_place(&loaded.installation, &loaded.options)?;
        let grants = plan(objects, &loaded.installation.sources.input, &self.common.gate);
        print(&grants.yaml)?;
        let granted = loaded.installation.with(Applied::Grants(adopt(grants, &mut loaded.options)?));
        let exit =
            self.common.gate.report_leftovers(&mut judged_in_place(&granted, &loaded.options)?, "RBAC cannot cure");
        loaded.say_assumptions();
        Ok(loaded.finish(exit))
    }
}

/// A stray file may never be installed, and a grant for it could reach the pods that are.
pub(super) fn plan(mut objects: Vec<Judged<'_>>, input: &Input, gate: &Gate) -> Grants {
    gate.accept(&mut objects);
    for stray in input.files.iter().filter(|file| file.role == Role::Stray) {
        let own = Vec::from_iter(objects.extract_if(.., |object| object.is_from(stray)));
        if !grant::grants(&own, gate.failing()).yaml.is_empty() {
            let name = &stray.source.name;
            say(format_args!(
                "note: the kustomization beside {name} does not use it; to get its grants, name the file"
            ));
        }
    }
    for object in objects.iter().filter(|object| grant::needs_an_edit_first(object)) {
        let name = object.manifest.identity.describe();
        say(format_args!(
            "note: {name} is admitted without what its image needs; `clusterfit fix --grant` writes that down, and grants it"
        ));
    }
    grant::grants(&objects, gate.failing())
}

/// Says what to know about the grants, and puts their profiles into the settings. Returns their objects.
pub(super) fn adopt(grants: Grants, options: &mut Options) -> Result<File> {
    grants.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    if grants.yaml.is_empty() {
        say("nothing to grant");
    }
    grants.add_profiles_to(&mut options.settings);
    File::parse(Source::new("<grants>", grants.yaml))
}
