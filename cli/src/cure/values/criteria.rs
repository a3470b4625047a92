//! What a chart has to pass, and with what it is judged.

use std::collections::BTreeSet;

use clusterfit_policy::Outcome;

use crate::judge::Installation;
use crate::model::{File, Identity, Judged, Options, Report, Role, Severity};
use crate::read::charts::{Chart, Field};

pub struct Criteria<'c> {
    pub(super) options: &'c Options,

    /// What is installed with the chart, and may change its verdicts.
    pub(super) context: Vec<File>,
    /// Whether warnings count as errors.
    pub(super) is_strict: bool,
    /// The findings that the project's exceptions have accepted, and that stay as they are.
    pub(super) accepted: BTreeSet<Field>,
}

impl<'c> Criteria<'c> {
    pub fn is_unmet_by(&self, objects: &[&mut Judged<'_>]) -> bool {
        let fails = |report: &Report| self.is_strict || report.outcome == Outcome::Refused;
        objects.iter().any(|object| !object.repairs.is_empty() || object.reports.iter().any(fails))
    }

    /// Those under which `objects`, the chart's own, have been judged.
    pub fn of(
        chart: &Chart,
        objects: &[&mut Judged<'_>],
        installation: &'c Installation,
        options: &'c Options,
        failing: Severity,
    ) -> Self {
        let files = objects.first().into_iter().flat_map(|object| &installation.input_with(object).files);
        let others = files.filter(|file| file.source.id != chart.file().source.id && file.role != Role::Stray);
        let namespaces = BTreeSet::from_iter(objects.iter().filter_map(|object| object.namespace.as_deref()));
        let matters = |file: &File, Identity { namespace, kind, .. }: &Identity| {
            let home = namespace
                .as_deref()
                .or(file.home.as_deref())
                .filter(|_| kind.starts_with("Role") || kind == "ServiceAccount");
            home.is_none_or(|home| namespaces.contains(home))
        };
        let has_reach = |identity: &Identity| identity.has_reach() || identity.kind == "ServiceAccount";
        let context = others.map(|file| file.keeping(|it| has_reach(&it.identity) && matters(file, &it.identity)));
        let context = context.filter(|file| !file.manifests.is_empty()).collect();
        let mut accepted = BTreeSet::new();
        for (key, object) in objects.iter().filter_map(|it| Some((chart.rendering.key_of(it.manifest)?, it))) {
            let paths = object.accepted.iter().map(|accepted| accepted.finding.path.clone());
            accepted.extend(paths.map(|path| Field { object: key.clone(), path }));
        }
        Self { options, context, is_strict: failing < Severity::Error, accepted }
    }
}
