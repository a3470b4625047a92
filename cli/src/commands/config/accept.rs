//! Takes the findings that a project has accepted out of the reports.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use clusterfit_policy::json::Edit;
use clusterfit_policy::{Finding, Outcome};

use super::exception::Exception;
use super::file::Config;
use crate::model::{Accepted, Judged, Report};

/// Moves them to `accepted`, and drops their repairs and their grants. Returns the exceptions that matched nothing.
pub fn accept<'c>(config: &'c Config, objects: &mut [Judged<'_>]) -> Vec<&'c Exception> {
    let folder = config.folder.join(".").canonicalize().unwrap_or_default();
    let mut is_used = vec![false; config.exceptions.len()];
    for object in objects.iter_mut().filter(|object| !object.reports.is_empty()) {
        let mut reports = std::mem::take(&mut object.reports);
        let was_refused = is_refused(&reports);
        let mut accepted = Vec::new();
        // A report that is too long to list in full may hold other rules too.
        for report in reports.iter_mut().filter(|report| report.unlisted == 0) {
            report.findings.retain(|finding| {
                let files = LazyCell::new(|| files_behind(object, finding, &folder));
                let covers = |exception: &Exception| {
                    exception.rule == finding.rule
                        && exception.covers_object(object)
                        && exception
                            .covers_one_of(std::iter::once_with(|| files.iter().map(PathBuf::as_path)).flatten())
                };
                let mut reason = None;
                for (exception, is_used) in
                    config.exceptions.iter().zip(&mut is_used).filter(|(exception, _)| covers(exception))
                {
                    *is_used = true;
                    reason.get_or_insert(&exception.reason);
                }
                accepted.extend(reason.map(|reason| Accepted { finding: finding.clone(), reason: reason.clone() }));
                reason.is_none()
            });
        }
        for cure in reports.extract_if(.., |report| report.findings.is_empty()).flat_map(|report| report.cures) {
            object.repairs.retain(|edit| !cure.is_repair || !cure.edits.contains(edit));
        }
        if reports.is_empty() || was_refused != is_refused(&reports) {
            object.repairs.clear();
        }
        let is_at = |edit: &Edit, finding: &Finding| {
            let (edited, found) = (edit.path.steps(), finding.path.steps());
            !found.is_empty() && (edited.starts_with(found) || found.starts_with(edited))
        };
        object.repairs.retain(|edit| !accepted.iter().any(|accepted| is_at(edit, &accepted.finding)));
        object.reports = reports;
        object.accepted.extend(accepted);
    }
    config.exceptions.iter().zip(is_used).filter(|(_, is_used)| !is_used).map(|(exception, _)| exception).collect()
}

fn is_refused(reports: &[Report]) -> bool {
    reports.iter().any(|report| report.outcome == Outcome::Refused)
}

/// The files that a finding comes from, by their paths from the folder of the configuration file.
fn files_behind(object: &Judged<'_>, finding: &Finding, folder: &Path) -> Vec<PathBuf> {
    let traced = object.trace_of(finding).map(|trace| &*trace.source);
    let sources = [object.manifest.source(), object.place().0].into_iter().chain(traced);
    // Rendered output has no path, and is named after its chart or its kustomization.
    let paths = sources.map(|source| source.path.as_deref().unwrap_or(Path::new(&source.name)));
    paths.filter_map(|path| relative(&path.canonicalize().ok()?, folder)).collect()
}

fn relative(path: &Path, folder: &Path) -> Option<PathBuf> {
    let (levels, rest) =
        folder.ancestors().enumerate().find_map(|(levels, base)| Some((levels, path.strip_prefix(base).ok()?)))?;
    Some(PathBuf::from_iter(std::iter::repeat_n("..", levels)).join(rest))
}
