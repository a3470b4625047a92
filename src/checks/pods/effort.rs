//! Estimates what work on a pod costs, for the budget. The figures are rounded from `make bench`.

use super::trial::Detail;
use crate::checks::budget::Budget;
use crate::model::pod::Pod;
use crate::model::profile::{Ids, Profile};
use crate::model::spec::Inheritable;

const STEPS_FOR_A_PASS: usize = 3_000;
const STEPS_FOR_A_CONTAINER: usize = 1_500;
/// Each container then looks for a seccomp annotation of its own.
const STEPS_FOR_AN_ANNOTATED_CONTAINER: usize = 7_000;
const STEPS_FOR_AN_ENTRY: usize = 400;
const STEPS_FOR_A_BYTE: usize = 20;
const STEPS_FOR_A_COMPARISON: usize = 40;
/// Building a container's defaults, and splicing them into the reply.
const STEPS_FOR_DEFAULTS: usize = 55_000;
const STEPS_FOR_A_COPIED_NAME: usize = 400;

#[derive(Clone, Copy, Default)]
pub(super) struct PodSize {
    containers: usize,
    /// Containers, ports, capabilities, volumes, sysctls and groups. Each may be compared with a profile's lists.
    entries: usize,
    /// What one pass over the pod takes, whatever the profile.
    steps: usize,
}

fn sum(terms: impl IntoIterator<Item = usize>) -> usize {
    terms.into_iter().fold(0, usize::saturating_add)
}

fn bytes_of(security: &Inheritable<'_>) -> usize {
    let level = security.selinux.as_ref().map_or(0, |options| options.level.len());
    level.saturating_add(security.seccomp.as_ref().map_or(0, |profile| profile.localhost_profile.len()))
}

impl PodSize {
    pub fn of(pod: Pod<'_>) -> Self {
        let security = &pod.spec.security;
        let projected = pod.spec.volumes.iter().filter(|volume| matches!(&*volume.kind, "projected" | "flexVolume"));
        let mut bytes = sum(projected.map(|volume| volume.source.text().len()).chain([bytes_of(&security.shared)]));
        let mut entries = sum([pod.spec.volumes.len(), security.sysctls.len(), security.supplemental_groups.len()]);
        let mut containers = 0usize;
        for (_, container) in pod.containers() {
            let capabilities = &container.security.capabilities;
            containers = containers.saturating_add(1);
            entries = sum([entries, 1, container.ports.len(), capabilities.add.len(), capabilities.drop.len()]);
            bytes = sum([bytes, container.name.len(), container.image.len(), bytes_of(&container.security.own)]);
        }
        let is_annotated = pod.annotations.has_prefix("container.seccomp.");
        let for_a_container = if is_annotated { STEPS_FOR_AN_ANNOTATED_CONTAINER } else { STEPS_FOR_A_CONTAINER };
        let steps = sum([
            STEPS_FOR_A_PASS,
            containers.saturating_mul(for_a_container),
            entries.saturating_mul(STEPS_FOR_AN_ENTRY),
            bytes.saturating_mul(STEPS_FOR_A_BYTE),
        ]);
        Self { containers, entries, steps }
    }

    pub fn affords_pass(self, budget: &Budget) -> bool {
        budget.affords(1, self.steps)
    }

    pub fn affords_trial(self, budget: &Budget, profile: &Profile<'_>, group_blocks: usize, detail: Detail) -> bool {
        let listed = listed_names(profile).saturating_add(group_blocks);
        let for_detail = match detail {
            Detail::Verdict => true,
            Detail::Violations(most) => {
                budget.affords(most.min(self.entries), listed.saturating_mul(STEPS_FOR_A_COPIED_NAME))
            }
            Detail::Defaults => budget
                .affords(self.containers, sum([STEPS_FOR_DEFAULTS, listed.saturating_mul(STEPS_FOR_A_COPIED_NAME)])),
        };
        for_detail
            && budget.affords(self.entries, listed.saturating_mul(STEPS_FOR_A_COMPARISON))
            && self.affords_pass(budget)
    }
}

/// The length of the lists that a pod's entries are compared with.
fn listed_names(profile: &Profile<'_>) -> usize {
    let ranges = sum(profile.id_sources().map(|ids| if let Ids::Listed(ranges) = ids { ranges.len() } else { 0 }));
    let Some(scc) = profile.scc else { return ranges };
    sum([
        ranges,
        scc.allowed_capabilities.count(),
        scc.default_add_capabilities.count(),
        scc.required_drop_capabilities.count(),
        scc.seccomp_profiles.count(),
        scc.allowed_unsafe_sysctls.count(),
        scc.forbidden_sysctls.count(),
        scc.flex_drivers.len(),
        scc.volumes.as_ref().map_or(0, |volumes| volumes.count()),
    ])
}
