//! What a chart has to pass, and with what it is judged.

use std::collections::BTreeSet;

use crate::judge::Installation;
use crate::model::{File, Judged, Options, Role, Severity};
use crate::read::charts::{Chart, Field};

pub struct Criteria<'c> {
    pub(super) options: &'c Options,

    /// The other manifests that are installed with the chart.
    pub(super) context: Vec<&'c File>,
    /// Whether warnings count as errors.
    pub(super) is_strict: bool,
    /// The findings that the project's exceptions have accepted, and that stay as they are.
    pub(super) accepted: BTreeSet<Field>,
}

impl<'c> Criteria<'c> {
    /// Those under which `objects`, the chart's own, have been judged.
    pub fn of(
        chart: &Chart,
        objects: &[&mut Judged<'_>],
        installation: &'c Installation,
        options: &'c Options,
        failing: Severity,
    ) -> Self {
        let files = objects.first().into_iter().flat_map(|object| &installation.input_with(object).files);
        let context = files.filter(|file| file.role != chart.file().role && file.role != Role::Stray).collect();
        let mut accepted = BTreeSet::new();
        for (key, object) in objects.iter().filter_map(|it| Some((chart.rendering.key_of(it.manifest)?, it))) {
            let paths = object.accepted.iter().map(|accepted| accepted.finding.path.clone());
            accepted.extend(paths.map(|path| Field { object: key.clone(), path }));
        }
        Self { options, context, is_strict: failing < Severity::Error, accepted }
    }
}
