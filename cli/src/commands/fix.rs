//! `clusterfit fix`.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};
use clap::{Args, ValueEnum};
use clusterfit_policy::Outcome;

use rayon::prelude::*;

use super::exit::Exit;
use super::flags::{Common, Loaded};
use super::{chart_patch, grant, in_place, patches, values};
use crate::cure::{Foreign, Repaired, RepairedTexts, drop_unwritable, ensure_built, ensure_writable, stream, withhold};
use crate::judge::{Applied, Installation};

use crate::model::{File, Input, Judged, Options, Role, Verdict};
use crate::read::{EmptyStream, Reach, kustomization_folder};
use crate::report::describe_repairs;
use crate::text::{BATCH, print, say};
use crate::tools::write;
use crate::trace::{judged_in_place, trace_charts};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
    /// Edit the files in place: manifests, overlays and the values of releases, or with --format patch a chart
    #[arg(long, short, help_heading = "Output")]
    write: bool,
    /// Also print the grants for what is left; with --write, print only those
    #[arg(long, conflicts_with = "format", help_heading = "Output")]
    grant: bool,
    /// The form of the repairs
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    /// With --format kustomize: add the patches to this kustomization, after those that it has
    #[arg(long, value_name = "KUSTOMIZATION", help_heading = "Output")]
    into: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    /// The repaired manifests
    #[default]
    Text,
    /// Patches for kustomize
    Kustomize,
    /// The smallest values file with which a chart passes
    Values,
    /// A diff of a chart's templates, with which its IDs apply everywhere but on OpenShift
    Patch,
}

impl Arguments {
    pub fn run(&self) -> Result<Exit> {
        let reads_stdin = self.common.paths.iter().any(|path| path.as_os_str() == "-");
        ensure!(!self.write || !reads_stdin, "--write needs files, not standard input");
        ensure!(self.into.is_none() || self.format == Format::Kustomize, "--into needs --format kustomize");
        let reach = match self.format {
            Format::Patch => Reach::Tested,
            Format::Text if self.write => Reach::Installed,
            _ => Reach::Paths,
        };
        ensure!(!self.write || reach != Reach::Paths, "--write cannot be used with this --format, which only prints");
        let into = self.into.as_deref().map(kustomization_folder).transpose()?;
        let mut loaded = match self.common.load_from(&patches::input(&self.common.paths, into.as_deref()), reach) {
            Err(error) if self.format == Format::Text => return pass_if_empty(error),
            loaded => loaded?,
        };
        loaded.options.repairs.expects_grant = self.grant;
        let exit = match self.format {
            Format::Text => self.repair(&mut loaded)?,
            Format::Kustomize => self.patch(&loaded, into.as_deref())?,
            Format::Patch => chart_patch::run(&self.common, &loaded, self.write)?,
            Format::Values => values::run(&self.common, &loaded)?,
        };
        loaded.say_assumptions();
        Ok(loaded.finish(exit))
    }

    /// Leaves the objects only the repairs that are to be made.
    fn plan(&self, input: &Input, objects: &mut [Judged<'_>]) {
        self.common.gate.accept(objects);
        drop_unwritable(objects);
        let objection = |file: &File| match self.format {
            _ if file.role == Role::Unpatched => Some(Foreign::Unpatched),
            Format::Text if self.write => Foreign::on_disk(file, &self.common.paths),
            _ if file.role == Role::Stray => Some(Foreign::Stray),
            Format::Text => file.is_signed().then_some(Foreign::Signed),
            _ => None,
        };
        withhold(input, objects, objection).iter().for_each(|it| say(format_args!("note: {it}")));
    }

    fn patch(&self, loaded: &Loaded, into: Option<&Path>) -> Result<Exit> {
        let mut objects = judged_whole(&loaded.installation, &loaded.options)?;
        self.plan(&loaded.installation.sources.input, &mut objects);
        patches::deliver(&self.common.gate, loaded, into, &mut objects)?;
        describe_all(&objects, &loaded.options).iter().for_each(say);
        for object in objects.iter_mut().filter(|it| it.verdict != Verdict::Refused && !it.repairs.is_empty()) {
            object.reports.retain(|report| report.outcome == Outcome::Unanswered);
        }
        Ok(self.common.gate.report_leftovers(&mut objects, "not repaired"))
    }

    fn repair(&self, loaded: &mut Loaded) -> Result<Exit> {
        let mut objects = judged_whole(&loaded.installation, &loaded.options)?;
        let pending = if self.write { in_place::run(&self.common, loaded, &mut objects)? } else { Default::default() };
        let (installation, mut objects) = match &pending.installation {
            Some(cured) => (cured, judged_whole(cured, &loaded.options)?),
            None => (&loaded.installation, objects),
        };
        self.plan(&installation.sources.input, &mut objects);
        if self.write {
            ensure_writable(&installation.sources, &mut objects)?;
        } else {
            ensure_built(&installation.sources)?;
        }
        let mut repairs = Vec::new();
        if objects.iter().any(|object| !object.repairs.is_empty()) {
            for batch in objects.chunks_mut(BATCH) {
                repairs.extend(describe_all(batch, &loaded.options));
                // The repaired input is judged anew, and its text needs the room that these take.
                batch.iter_mut().for_each(|object| object.reports = Vec::new());
            }
        }
        let texts = RepairedTexts::of(&installation.sources.input, &objects)?;
        let unchanged = repairs.is_empty().then_some(objects);
        let Repaired { input, warnings } = texts.parse()?;
        let repaired = installation.with(Applied::Texts(input));
        let input = &repaired.sources.input;
        let mut left = unchanged.map_or_else(|| judged_whole(&repaired, &loaded.options), Ok)?;
        if self.write {
            let before = &installation.sources.input.files;
            let pairs = before.iter().zip(&input.files).map(|(old, new)| (&*old.source, &*new.source));
            write(&pending.followed_by(pairs.filter(|(old, new)| old.text != new.text)))?;
            pending.messages.iter().for_each(say);
        } else if !self.grant {
            print(stream(input)?)?;
        }
        repairs.iter().for_each(say);
        warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        if !self.grant {
            if self.write {
                trace_charts(&installation.sources, &mut left);
            }
            return Ok(self.report_leftovers(&mut left, "not repaired"));
        }
        let grants = grant::plan(left, input, &self.common.gate);
        let grants = grant::adopt(grants, &mut loaded.options)?;
        let manifests = input.files.iter().filter(|_| !self.write);
        print(stream(&Input::new(manifests.chain([&grants]).cloned().collect()))?)?;
        let granted = repaired.with(Applied::Grants(grants));
        Ok(self
            .report_leftovers(&mut judged_in_place(&granted, &loaded.options)?, "neither a repair nor a grant cures"))
    }

    fn report_leftovers(&self, objects: &mut [Judged<'_>], label: &str) -> Exit {
        if self.common.paths == [Path::new("-")] {
            self.common.gate.let_releases_through(objects);
        }
        self.common.gate.report_leftovers(objects, label)
    }
}

/// What is printed or written gets applied, and so must not come from only a part of the input.
fn judged_whole<'i>(installation: &'i Installation, options: &'i Options) -> Result<Vec<Judged<'i>>> {
    let objects = judged_in_place(installation, options)?;
    installation.ensure_complete().map(|()| objects)
}

/// Each text is copied, which leaves behind the room that it has grown into.
fn describe_all(objects: &[Judged<'_>], options: &Options) -> Vec<Box<str>> {
    objects
        .par_iter()
        .filter(|object| !object.repairs.is_empty())
        .map(|object| format!("repaired: {}", describe_repairs(object, options)).as_str().into())
        .collect()
}

/// Helm sends its post-renderer an empty stream for a chart that renders nothing, and stops if that fails.
fn pass_if_empty(error: Error) -> Result<Exit> {
    let EmptyStream(text) = error.downcast()?;
    say("note: standard input holds no manifests, so there is nothing to repair");
    // Helm 4 also stops at a post-renderer that prints nothing.
    print(if text.trim().is_empty() { "# There are no manifests.\n" } else { &text }).map(|()| Exit::Passed)
}
