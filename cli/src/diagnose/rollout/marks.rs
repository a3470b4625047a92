//! The policy keeps a namespace's IDs off each claim that is not marked as theirs.

use std::collections::{HashMap, HashSet};

use clusterfit_policy::Claim;
use clusterfit_policy::json::{Keys, Reader};
use clusterfit_policy::model::ids::IdRange;
use clusterfit_policy::settings::Platform;

use super::plan::{Fate, Forecast, Keeping};
use crate::model::Options;

pub(super) struct Marks<'m> {
    /// By namespace and name.
    claims: HashMap<(&'m str, &'m str), Claim>,
    platform: Platform,
}

impl<'m> Marks<'m> {
    pub fn of(options: &'m Options) -> Self {
        let manifests = options.existing.files.iter().flat_map(|file| file.manifests.iter());
        let claims = manifests.filter(|it| it.identity.is("", "PersistentVolumeClaim")).filter_map(|it| {
            let key = (it.identity.namespace.as_deref()?, it.identity.name.as_str());
            Some((key, Reader::document(&it.json, Keys::SkipUnknown).ok()?))
        });
        Self { claims: claims.collect(), platform: options.platform }
    }

    /// Adds what the policy makes of the workloads' claims, and leaves each only those that must get the mark.
    pub fn review(&self, workloads: &mut [Forecast], namespace: &str, range: Option<IdRange>) {
        workloads.iter_mut().for_each(|it| self.review_one(it, namespace, range));
        // A template shows only what would use the data next, and a Pod what does.
        let in_use =
            HashSet::<_>::from_iter(workloads.iter().filter(|it| it.has_pods).flat_map(|it| it.claims.clone()));
        for idle in workloads.iter_mut().filter(|it| !it.has_pods) {
            let unmarked = idle.claims.drain(..).find(|name| !in_use.contains(name));
            if let Some(claim) = unmarked.filter(|_| self.platform == Platform::Kubernetes && !idle.is_blocked()) {
                idle.keeping = Keeping::UnmarkedClaim { claim };
            }
        }
    }

    fn review_one(&self, forecast: &mut Forecast, namespace: &str, range: Option<IdRange>) {
        let is_unmarked =
            |claim: &Claim| !claim.is_marked_for(|marked| range.is_some_and(|it| it.contains(marked.min)));
        forecast.claims.retain(|name| self.claims.get(&(namespace, name.as_str())).is_some_and(is_unmarked));
        let is_in_range = forecast.today.all().any(|id| range.is_some_and(|range| range.contains(id)));
        let meets_them = is_in_range || forecast.after.as_ref() != Some(&forecast.today);
        if self.platform == Platform::Kubernetes && meets_them && !forecast.claims.is_empty() {
            (forecast.verdict, forecast.after) = (Fate::Refused, None);
        }
        forecast.claims.retain(|_| is_in_range);
    }
}
