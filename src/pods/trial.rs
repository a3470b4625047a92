//! One pod tried against one profile. The checks report here, and nothing is formatted unless it is wanted.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::pod::{ContainerList, Place, Pod};
use super::profile::Profile;
use super::ranges::NamespaceIds;
use crate::decision::Finding;
use crate::json::{Edit, Path, Text, Value};
use crate::rule::Rule;
use crate::text::{Shown, clip};

/// Where a profile's defaults may go. A default that is needed elsewhere is a violation.
#[derive(Clone, Copy)]
pub(crate) enum Writable<'w> {
    Everywhere,
    /// Only into ephemeral containers other than the ones named here.
    NewEphemeral(&'w BTreeSet<Text<'w>>),
    Nowhere,
    /// Nothing is written, and the annotations that admission would have added are not missed.
    NowhereIgnoringAnnotations,
}

impl Writable<'_> {
    pub fn covers(self, pod: Pod<'_>, place: Place) -> bool {
        match (self, place) {
            (Self::Everywhere, _) => true,
            (Self::NewEphemeral(existing), Place::Container(ContainerList::Ephemeral, _)) => {
                pod.container(place).is_some_and(|container| !existing.contains(container.name.as_ref()))
            }
            _ => false,
        }
    }
}

/// How much of the result is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Only whether the pod fits; the trial ends at the first check that fails.
    Verdict,
    /// Counts and removals, and this many findings.
    Findings(usize),
    Defaults,
}

/// A value that a repair could take out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Removal {
    RunAsUser(Place, i64),
    FsGroup(i64),
    SupplementalGroup(i64),
    /// The options go as a whole: admission does not complete partial ones.
    SeLinuxLevel(Place),
}

#[derive(Default)]
pub(crate) struct Fit {
    pub violations: usize,
    /// The violations that no removal cures.
    pub hard_violations: usize,
    pub removals: Vec<Removal>,
    pub findings: Vec<Finding>,
    pub defaults: Vec<Edit>,
}

pub(crate) struct Trial<'t> {
    pub pod: Pod<'t>,
    pub profile: &'t Profile<'t>,
    pub namespace: &'t NamespaceIds,
    pub writable: Writable<'t>,
    pub detail: Detail,
    pub fit: Fit,
}

/// A field, named without building its path.
#[derive(Clone, Copy)]
pub(crate) enum Field<'f> {
    /// Under the `securityContext` of the pod or of a container.
    Security(Place, &'f [&'static str]),
    Other(Place, &'f dyn Fn(Pod<'_>) -> Path),
}

impl Field<'_> {
    fn place(self) -> Place {
        let (Self::Security(place, _) | Self::Other(place, _)) = self;
        place
    }

    fn path(self, pod: Pod<'_>) -> Path {
        match self {
            Self::Security(place, keys) => pod.security_path(place, keys),
            Self::Other(_, path) => path(pod),
        }
    }
}

/// The usual wording of a violation.
pub(crate) fn is_not_allowed(found: impl Display, allowed: impl Display) -> String {
    format!("is {found}; allowed: {allowed}")
}

impl Trial<'_> {
    pub fn is_settled(&self) -> bool {
        self.detail == Detail::Verdict && self.fit.violations > 0
    }

    pub fn violate(&mut self, rule: Rule, field: Field<'_>, problem: &dyn Fn() -> String) {
        self.fit.hard_violations = self.fit.hard_violations.saturating_add(1);
        self.record(rule, field, problem);
    }

    /// A violation that goes away with these values.
    pub fn violate_removably(
        &mut self,
        rule: Rule,
        field: Field<'_>,
        removals: impl IntoIterator<Item = Removal>,
        problem: &dyn Fn() -> String,
    ) {
        if self.detail != Detail::Verdict {
            self.fit.removals.extend(removals);
        }
        self.record(rule, field, problem);
    }

    fn record(&mut self, rule: Rule, field: Field<'_>, problem: &dyn Fn() -> String) {
        self.fit.violations = self.fit.violations.saturating_add(1);
        if matches!(self.detail, Detail::Findings(most) if self.fit.findings.len() < most) {
            let mut problem = problem();
            if let Some(container) = self.pod.container(field.place()).filter(|container| !container.name.is_empty()) {
                problem.push_str(&format!(" (container {})", Shown(&container.name)));
            }
            self.fit.findings.push(Finding::new(rule, field.path(self.pod), problem));
        }
    }

    /// The profile writes a default. Its value is unknown only where the namespace's range is.
    pub fn fill(&mut self, rule: Rule, field: Field<'_>, value: &dyn Fn() -> Option<Value>) {
        if !self.writable.covers(self.pod, field.place()) {
            let wanted = || value().map_or("assigned".to_owned(), |value| clip(&value.to_string(), 200));
            self.violate(rule, field, &|| format!("must be {}, and cannot be filled in now", wanted()));
        } else if self.detail == Detail::Defaults {
            self.fit.defaults.extend(value().map(|value| Edit::set(field.path(self.pod), value)));
        }
    }
}
