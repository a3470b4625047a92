//! A namespace's Pod Security labels, and who has set them.

use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule};

use super::level::{Level, Mode, Version};
use crate::cluster::{DeclaredNamespace, Fact, World};
use crate::model::{Metadata, Report, Reports};

const SYNCER_NAMES: [&str; 2] =
    ["pod-security-admission-label-synchronization-controller", "cluster-policy-controller"];
/// Where the syncer records the level that it has computed.
const COMPUTED_LEVEL: &str = "security.openshift.io/MinimallySufficientPodSecurityStandard";
const UID_RANGE: &str = "openshift.io/sa.scc.uid-range";

#[derive(Clone, Copy)]
pub(super) struct NamespaceLabels<'n>(pub Option<&'n DeclaredNamespace>);

impl<'n> NamespaceLabels<'n> {
    pub fn get(self, key: &str) -> Option<&'n str> {
        self.0?.label(key)
    }

    /// The server takes a level that it cannot read for the strictest.
    pub fn level(self, mode: Mode) -> Option<Level> {
        self.get(mode.label()).map(|text| Level::parse(text).unwrap_or(Level::Restricted))
    }

    pub fn version(self, mode: Mode) -> Version {
        self.get(&mode.version_label()).and_then(Version::parse).unwrap_or(Version::LATEST)
    }

    /// Whether the label is a stored one that the syncer has written, and will write again.
    pub fn is_from_syncer(self, mode: Mode) -> bool {
        let stored = self.0.filter(|namespace| !namespace.written_labels.contains_key(mode.label()));
        stored.and_then(|namespace| namespace.stored.as_ref()).is_some_and(|stored| is_from_syncer(stored, mode))
    }

    /// Whether the API server's own record says that the syncer has written the stored label.
    pub fn is_recorded_as_syncers(self, mode: Mode) -> bool {
        let stored = self.0.and_then(|namespace| namespace.stored.as_ref());
        stored.is_some_and(|stored| managers(stored, mode).any(|manager| SYNCER_NAMES.contains(&manager)))
    }
}

/// Those who have set the label.
fn managers(stored: &Metadata, mode: Mode) -> impl Iterator<Item = &str> {
    let field = format!("f:{}", mode.label());
    let entries = stored.managed_fields.iter().filter(move |entry| {
        entry.fields_v1.as_ref().is_some_and(|fields| fields.0["f:metadata"]["f:labels"].get(&field).is_some())
    });
    entries.map(|entry| entry.manager.as_deref().unwrap_or_default())
}

fn is_from_syncer(stored: &Metadata, mode: Mode) -> bool {
    let Some(level) = stored.labels.get(mode.label()) else { return false };
    if !stored.managed_fields.is_empty() {
        return managers(stored, mode).all(|manager| SYNCER_NAMES.contains(&manager));
    }
    // kubectl hides the record of who set what, so this goes by what the syncer's work looks like.
    let computed = stored.annotations.get(COMPUTED_LEVEL).or_else(|| stored.labels.get(Mode::Audit.label()));
    stored.annotations.contains_key(UID_RANGE)
        && stored.labels.contains_key(&mode.version_label())
        && computed == Some(level)
}

/// The API server refuses a Namespace whose Pod Security labels it cannot read.
pub fn check_namespaces(world: &World<'_>) -> Reports {
    let reports = world.inventory.each_fact().filter_map(|(position, object, fact)| {
        let Fact::Namespace(namespace) = fact else { return None };
        let labels = &namespace.written_labels;
        let fault = |key: String, is_valid: fn(&str) -> bool, allowed: &str| {
            let problem = format!("is {}; allowed: {allowed}", Shown(labels.get(&key).filter(|text| !is_valid(text))?));
            Some(Finding::new(Rule::PodSecurity, Path::of(&["metadata", "labels"]).key(key), problem))
        };
        let faults = [Mode::Enforce, Mode::Warn, Mode::Audit].into_iter().flat_map(|mode| {
            [
                fault(mode.label().into(), |text| Level::parse(text).is_some(), "privileged, baseline, restricted"),
                fault(
                    mode.version_label(),
                    |text| Version::parse(text).is_some(),
                    "latest, or a version such as v1.34",
                ),
            ]
        });
        let findings = Vec::from_iter(faults.flatten());
        (!findings.is_empty()).then(|| {
            let headline = format!("{} is refused", object.manifest.identity.describe());
            (position, Report::new(Outcome::Refused, headline, findings).advice("correct the label"))
        })
    });
    reports.collect()
}
