//! Estimates what work on a pod costs, for the budget. The figures are rounded from `make bench`.

use super::trial::Detail;
use crate::checks::budget::Budget;
use crate::model::pod::Pod;
use crate::model::spec::Inheritable;

const STEPS_FOR_A_PASS: usize = 3_000;
const STEPS_FOR_A_CONTAINER: usize = 1_500;
/// Each container then looks for a seccomp annotation of its own.
const STEPS_FOR_AN_ANNOTATED_CONTAINER: usize = 12_000;
const STEPS_FOR_AN_ENTRY: usize = 400;
const STEPS_FOR_A_BYTE: usize = 20;
const STEPS_FOR_A_COMPARISON: u64 = 40;
/// Building a container's defaults, and splicing them into the reply.
const STEPS_FOR_DEFAULTS: u64 = 30_000;
const STEPS_FOR_A_COPIED_NAME: u64 = 400;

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

    /// `listed` is the length of the lists that the pod's entries are compared with.
    pub fn affords_trial(self, budget: &Budget, listed: usize, detail: Detail) -> bool {
        // Counts are bounded by the size of a request, so none of this overflows.
        let [listed, containers, entries, steps] =
            [listed, self.containers, self.entries, self.steps].map(|count| count as u64);
        let copying = listed.wrapping_mul(STEPS_FOR_A_COPIED_NAME);
        let for_detail = match detail {
            Detail::Verdict => 0,
            Detail::Violations(most) => entries.min(most as u64).wrapping_mul(copying),
            Detail::Defaults => containers.wrapping_mul(copying.wrapping_add(STEPS_FOR_DEFAULTS)),
        };
        let comparing = entries.wrapping_mul(listed).wrapping_mul(STEPS_FOR_A_COMPARISON);
        budget.affords_steps(steps.wrapping_add(comparing).wrapping_add(for_detail))
    }
}
