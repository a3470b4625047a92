//! Gathers the profiles that the settings name, and puts them in the order of selection.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::lookup::{Cluster, Lookup};
use crate::model::profile::Profile;
use crate::model::scc::Scc;
use crate::model::stock;
use crate::settings::{ProfileSource, Settings};

/// Holds the SCCs that are not in the settings, for the profiles to borrow.
pub(super) struct Catalogue<'s> {
    sources: &'s [ProfileSource],
    /// Stock ones first, then the cluster's.
    loaded: Vec<Scc>,
}

pub(super) fn reads_cluster(settings: &Settings) -> bool {
    settings.pods.profile_sources(settings.platform).iter().any(|source| matches!(source, ProfileSource::Cluster))
}

impl<'s> Catalogue<'s> {
    pub fn load(settings: &'s Settings, cluster: &dyn Cluster) -> Lookup<Self> {
        let (sources, release) = (settings.pods.profile_sources(settings.platform), settings.openshift_version);
        let mut loaded = Vec::new();
        for source in sources {
            match source {
                ProfileSource::Defaults => loaded.extend(stock::of_release(release)),
                ProfileSource::Builtin(name) => loaded.extend(stock::in_release(name, release)),
                _ => {}
            }
        }
        if reads_cluster(settings) {
            loaded.extend(cluster.sccs()?);
        }
        Ok(Self { sources, loaded })
    }

    /// Of two SCCs with one name, a pasted one replaces the cluster's, and that replaces a stock one.
    pub fn profiles(&self) -> Vec<Profile<'_>> {
        let mut sccs = BTreeMap::new();
        let mut profiles = Vec::new();
        sccs.extend(self.loaded.iter().map(|scc| (scc.name.as_ref(), (scc, false))));
        for source in self.sources {
            match source {
                ProfileSource::Scc(scc) => sccs.entry(scc.name.as_ref()).or_insert((scc, true)).0 = scc,
                ProfileSource::Ids(profile) => profiles.push(Profile::of_ids(profile)),
                _ => {}
            }
        }
        let profile = |(scc, is_only_in_settings)| Profile { is_only_in_settings, ..Profile::of_scc(scc) };
        profiles.extend(sccs.into_values().map(profile));
        // Stable, so that ties stay in the order of the names, or of the list.
        profiles.sort_by_key(|profile| (Reverse(profile.priority), profile.points));
        profiles
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stock_sccs_have_openshifts_order_and_points() {
        let catalogue = Catalogue { sources: &[], loaded: stock::all().collect() };
        let profiles = catalogue.profiles();
        assert_eq!(Vec::from_iter(profiles.iter().map(|profile| profile.name)), stock::NAMES);
        assert_eq!(
            Vec::from_iter(profiles.iter().map(|profile| profile.points)),
            [
                154_950, 132_010, 132_010, 134_800, 135_020, 142_010, 144_800, 254_950, 284_950, 1_332_010, 1_334_800,
                1_434_800, 3_089_000
            ]
        );
    }
}
