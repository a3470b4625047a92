//! One pod tried against one profile. The rules report here, and nothing is described unless it is wanted.

use std::collections::BTreeSet;

use super::ranges::NamespaceIds;
use crate::json::{Edit, Path, Text, Value};
use crate::model::pod::{ContainerList, Pod, Scope};
use crate::model::profile::Profile;
use crate::model::rule::Rule;
use crate::settings::Settings;
use crate::verdict::listed::Listed;
use crate::verdict::violations::{Fault, Violation};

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
    pub fn covers(self, pod: Pod<'_>, scope: Scope) -> bool {
        match (self, scope) {
            (Self::Everywhere, _) => true,
            (Self::NewEphemeral(existing), Scope::Container(ContainerList::Ephemeral, _)) => {
                pod.container(scope).is_some_and(|container| !existing.contains(container.name.as_ref()))
            }
            _ => false,
        }
    }
}

/// How much of the result is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Only whether the pod fits; the trial ends at the first rule that fails.
    Verdict,
    /// Counts and removals, and this many violations in full.
    Violations(usize),
    Defaults,
}

/// A value that a repair could take out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Removal {
    RunAsUser(Scope, i64),
    FsGroup(i64),
    SupplementalGroup(i64),
    /// The options go as a whole: admission does not complete partial ones.
    SeLinuxLevel(Scope),
}

#[derive(Default)]
pub(crate) struct Fit {
    pub violations: usize,
    /// The violations that no removal cures.
    pub hard_violations: usize,
    /// The violations that a new Pod would not have.
    pub missing_defaults: usize,
    pub removals: Vec<Removal>,
    pub described: Vec<Violation>,
    pub defaults: Vec<Edit>,
}

impl Fit {
    /// Stands in for a trial that the budget did not allow.
    pub fn untried() -> Self {
        Self { violations: 1, hard_violations: 1, ..Self::default() }
    }

    pub fn listed(self) -> Listed<Violation> {
        Listed { unlisted: self.violations.saturating_sub(self.described.len()), items: self.described }
    }
}

pub(crate) struct Trial<'t> {
    pub pod: Pod<'t>,
    pub profile: &'t Profile<'t>,
    pub namespace: &'t NamespaceIds,
    pub settings: &'t Settings,
    pub writable: Writable<'t>,
    pub detail: Detail,
    pub fit: Fit,
}

/// A field, named without building its path.
#[derive(Clone, Copy)]
pub(crate) enum Field<'f> {
    /// Under the `securityContext` of the pod or of a container.
    Security(Scope, &'f [&'static str]),
    Other(Scope, &'f dyn Fn(Pod<'_>) -> Path),
}

impl Field<'_> {
    fn scope(self) -> Scope {
        let (Self::Security(scope, _) | Self::Other(scope, _)) = self;
        scope
    }

    fn path(self, pod: Pod<'_>) -> Path {
        match self {
            Self::Security(scope, keys) => pod.security_path(scope, keys),
            Self::Other(_, path) => path(pod),
        }
    }
}

pub(crate) fn owned<'n>(names: impl Iterator<Item = &'n str>) -> Vec<String> {
    names.map(str::to_owned).collect()
}

impl Trial<'_> {
    pub fn is_settled(&self) -> bool {
        self.detail == Detail::Verdict && self.fit.violations > 0
    }

    pub fn violate(&mut self, rule: Rule, field: Field<'_>, fault: &dyn Fn() -> Fault) {
        self.fit.hard_violations = self.fit.hard_violations.saturating_add(1);
        self.record(rule, field, fault);
    }

    /// A violation that goes away with these values.
    pub fn violate_removably(
        &mut self,
        rule: Rule,
        field: Field<'_>,
        removals: impl IntoIterator<Item = Removal>,
        fault: &dyn Fn() -> Fault,
    ) {
        if self.detail != Detail::Verdict {
            self.fit.removals.extend(removals);
        }
        self.record(rule, field, fault);
    }

    fn record(&mut self, rule: Rule, field: Field<'_>, fault: &dyn Fn() -> Fault) {
        self.fit.violations = self.fit.violations.saturating_add(1);
        if matches!(self.detail, Detail::Violations(most) if self.fit.described.len() < most) {
            let container = self.pod.container(field.scope()).filter(|container| !container.name.is_empty());
            let container = container.map(|container| container.name.to_string());
            self.fit.described.push(Violation { rule, path: field.path(self.pod), container, fault: fault() });
        }
    }

    /// The profile writes a default. Its value is unknown only where the namespace's range is.
    pub fn fill(&mut self, rule: Rule, field: Field<'_>, value: &dyn Fn() -> Option<Value>) {
        if !self.writable.covers(self.pod, field.scope()) {
            self.fit.missing_defaults = self.fit.missing_defaults.saturating_add(1);
            self.violate(rule, field, &|| Fault::MissingDefault(value()));
        } else if self.detail == Detail::Defaults {
            self.fit.defaults.extend(value().map(|value| Edit::set(field.path(self.pod), value)));
        }
    }
}
