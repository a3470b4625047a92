//! The part of `clusterfit fix --write` for releases and overlays.

use anyhow::Result;
use rayon::prelude::*;

use super::flags::{Common, Loaded};
use crate::cure::in_place::{Wish, WishedFor, cure};
use crate::cure::values::{Criteria, FoundValues};
use crate::judge::Installation;
use crate::model::{Judged, Role};
use crate::read::Reach;
use crate::read::charts::Chart;
use crate::report::{describe_repairs, describe_values};
use crate::text::Source;
use crate::tools::Progress;
use crate::trace::by_chart;

/// What is to be written and said, once the rest of `fix` has succeeded too.
#[derive(Default)]
pub struct Pending {
    /// Before and after.
    pub files: Vec<(Source, Source)>,
    pub messages: Vec<String>,
    /// As it is with these files. None if there are none.
    pub installation: Option<Installation>,
}

impl Pending {
    /// With further changes, which may build on these.
    pub fn followed_by<'p>(
        &'p self,
        later: impl Iterator<Item = (&'p Source, &'p Source)>,
    ) -> Vec<(&'p Source, &'p Source)> {
        let mut files = Vec::from_iter(self.files.iter().map(|(old, new)| (old, new)));

        for (old, new) in later {
            match self.files.iter().position(|(first, _)| first.real_path() == old.real_path()) {
                Some(position) => files[position].1 = new,
                None => files.push((old, new)),
            }
        }
        files
    }
}

pub fn run(common: &Common, Loaded { installation, options }: &Loaded, objects: &mut [Judged<'_>]) -> Result<Pending> {
    let (sources, gate) = (&installation.sources, &common.gate);
    if !sources.input.files.iter().any(|file| matches!(file.role, Role::Rendered(_))) {
        return Ok(Pending::default());
    }
    gate.accept_in_own_files(sources, objects);
    let progress = Progress::new("looking for values", "release");
    let search = |(chart, own): (_, Vec<&mut Judged<'_>>)| {
        let installer = Chart::installer(chart)?;
        let criteria = Criteria::of(chart, &own, installation, options, gate.failing());
        criteria.is_unmet_by(&own).then(|| progress.step(&installer.name))?;
        let found = FoundValues::search(chart, &criteria).ok().filter(|found| !found.settings.is_empty())?;
        let report = format!("{}: {}: {}", installer.place, installer.name, describe_values(&found));
        Some(Wish { of: WishedFor::Values(chart, found.settings), report })
    };
    let mut wishes = Vec::from_par_iter(by_chart(sources, objects).into_par_iter().filter_map(search));
    progress.finish();
    // Of these, only the ones in overlays and in an Application's folder become subjects.
    wishes.extend(objects.iter().filter(|object| !object.repairs.is_empty()).map(|object| Wish {
        of: WishedFor::Repairs(object.manifest, object.repairs.clone()),
        report: describe_repairs(object, options),
    }));

    let read_again = |drafts: &_| common.gather(&common.paths, options, drafts, Reach::Installed);
    let cured = cure(sources, objects, &wishes, &common.paths, read_again)?;
    let refused = cured.refused.iter().map(|(wish, obstacle)| {
        format!("note: this cure was not written, since {obstacle}: {}", wish.report.lines().next().unwrap_or_default())
    });
    let messages = cured.granted.iter().map(|wish| format!("repaired: {}", wish.report)).chain(refused).collect();
    Ok(Pending { files: cured.files, messages, installation: cured.sources.map(Installation::of) })
}
