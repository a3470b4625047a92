//! Makes the results of a large input take less memory, and changes none of them.
//!
//! Without this, each Deployment of `bench/command.sh` takes about three times as much.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use clusterfit_policy::{Cure, OfferedProfile, Path, Scc};

use crate::model::{Admission, Confinement, Judged, PodOutline, Step};

/// Like objects come in runs, and every value is compared with all that are remembered.
const REMEMBERED: usize = 16;

#[derive(Default)]
pub(super) struct Compactor {
    confinements: Recent<Arc<Confinement>>,
    outlines: Recent<Arc<PodOutline>>,
    paths: Recent<Path>,
    sccs: Recent<Arc<Scc>>,
}

impl Compactor {
    pub fn compact<'m>(&self, mut judged: Judged<'m>) -> Judged<'m> {
        let Judged { choice, pods, reports, repairs, .. } = &mut judged;
        choice.iter_mut().for_each(|choice| self.confinements.share(&mut choice.confinement));
        for pod in pods.iter_mut() {
            if let Admission::Under(confinement) = &mut pod.admission {
                self.confinements.share(confinement);
            }
            self.outlines.share(&mut pod.outline);
        }
        for report in reports.iter_mut() {
            report.findings.iter_mut().for_each(|finding| self.paths.share(&mut finding.path));
            report.cures.iter_mut().flat_map(|cure| cure.edits_mut()).for_each(|edit| self.paths.share(&mut edit.path));
            for step in report.cures.iter_mut().flat_map(|cure| &mut cure.steps) {
                if let Step::Admission(Cure::Grant { profile: OfferedProfile::Scc { scc, .. }, .. }) = step {
                    self.sccs.share(scc);
                }
            }
        }
        repairs.iter_mut().for_each(|edit| self.paths.share(&mut edit.path));
        // A copy leaves behind the room that lists and texts have grown into.
        (*reports, *repairs, *pods) = (reports.clone(), repairs.clone(), pods.clone());
        judged
    }
}

/// For types whose clones share their content.
struct Recent<T>(Mutex<VecDeque<T>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + PartialEq> Recent<T> {
    /// Replaces the value with a clone of an equal one, if there has been one lately.
    fn share(&self, value: &mut T) {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = recent.iter().find(|known| *known == value) {
            *value = known.clone();
        } else {
            recent.truncate(REMEMBERED - 1);
            recent.push_front(value.clone());
        }
    }
}
