//! The repair `drop-ids`: the fewest values whose removal lets a profile admit a pod and assign them itself.

use std::collections::BTreeSet;

use super::selection::Selection;
use super::trial::{Detail, Removal};
use crate::json::{Edit, Value};
use crate::model::pod::{Pod, Scope};
use crate::model::profile::Profile;
use crate::model::rule::Rule;
use crate::model::spec::PodSpec;
use crate::verdict::listed::Listed;
use crate::verdict::repairs::{IdField, RemovedValue};

/// Sorting a removal into the set, and later turning it into an edit.
const STEPS_FOR_A_REMOVAL: usize = 4_000;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Removals(BTreeSet<Removal>);

impl Removal {
    fn is_assigned_by(self, profile: &Profile<'_>) -> bool {
        match self {
            Self::RunAsUser(..) => profile.run_as_user.assigns(),
            Self::FsGroup(_) => profile.fs_group.assigns(),
            Self::SupplementalGroup(_) => profile.supplemental_groups.assigns(),
            Self::SeLinuxLevel(_) => profile.selinux().is_some(),
        }
    }

    pub(super) fn described(self, pod: Pod<'_>) -> RemovedValue {
        let (rule, scope, key, value) = match self {
            Self::RunAsUser(scope, id) => (Rule::RunAsUser, scope, "runAsUser", Value::Int(id)),
            Self::FsGroup(id) => (Rule::FsGroup, Scope::Pod, "fsGroup", Value::Int(id)),
            Self::SupplementalGroup(id) => (Rule::SupplementalGroups, Scope::Pod, "supplementalGroups", Value::Int(id)),
            Self::SeLinuxLevel(scope) => (Rule::SeLinux, scope, "seLinuxOptions", pod.selinux_level(scope).into()),
        };
        RemovedValue { rule, path: pod.security_path(scope, &[key]), value }
    }
}

impl Removals {
    /// What has to go for this profile to admit the pod, if removal is enough.
    pub fn for_profile(selection: &Selection<'_>, pod: Pod<'_>, profile: &Profile<'_>) -> Option<Self> {
        let mut removals = Self::default();
        let mut fit = selection.trial(pod, profile, Detail::Violations(0));
        // A second round is for the pod-level UID that a container's own has hidden.
        for _ in 0..2 {
            let is_removable =
                fit.hard_violations == 0 && fit.removals.iter().all(|removal| removal.is_assigned_by(profile));
            if fit.violations == 0
                || !is_removable
                || !selection.context.budget.affords(fit.removals.len(), STEPS_FOR_A_REMOVAL)
            {
                return None;
            }
            removals.0.extend(fit.removals);
            fit = selection.trial(Pod { spec: &removals.apply(pod.spec), ..pod }, profile, Detail::Violations(0));
            if fit.violations == 0 {
                return Some(removals);
            }
        }
        None
    }

    pub fn iter(&self) -> impl Iterator<Item = Removal> {
        self.0.iter().copied()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn are_assigned_by(&self, profile: &Profile<'_>) -> bool {
        self.iter().all(|removal| removal.is_assigned_by(profile))
    }

    pub fn described(&self, pod: Pod<'_>) -> Listed<RemovedValue> {
        Listed::of(self.iter(), |removal| removal.described(pod))
    }

    /// The fields that it empties, and for which a profile has one ID.
    pub fn id_fields(&self) -> Vec<IdField> {
        let field = |removal| match removal {
            Removal::RunAsUser(scope, _) => Some(IdField::User(scope)),
            Removal::FsGroup(_) => Some(IdField::FsGroup),
            Removal::SupplementalGroup(_) | Removal::SeLinuxLevel(_) => None,
        };
        self.iter().filter_map(field).collect()
    }

    fn removes_group(&self, id: i64) -> bool {
        self.0.contains(&Removal::SupplementalGroup(id))
    }

    pub fn apply<'a>(&self, spec: &PodSpec<'a>) -> PodSpec<'a> {
        let mut spec = spec.clone();
        spec.security.supplemental_groups.retain(|id| !self.removes_group(*id));
        for removal in self.iter() {
            match removal {
                Removal::RunAsUser(scope, _) => {
                    spec.inheritable_mut(scope).into_iter().for_each(|own| own.run_as_user = None)
                }
                Removal::SeLinuxLevel(scope) => {
                    spec.inheritable_mut(scope).into_iter().for_each(|own| own.selinux = None)
                }
                Removal::FsGroup(_) => spec.security.fs_group = None,
                Removal::SupplementalGroup(_) => {}
            }
        }
        spec
    }

    pub fn edits(&self, pod: Pod<'_>) -> Vec<Edit> {
        let whole_fields = self.iter().filter(|removal| !matches!(removal, Removal::SupplementalGroup(_)));
        let mut edits: Vec<Edit> = whole_fields.map(|removal| Edit::remove(removal.described(pod).path)).collect();
        let groups = &pod.spec.security.supplemental_groups;
        let list = pod.security_path(Scope::Pod, &["supplementalGroups"]);
        if !groups.is_empty() && groups.iter().all(|id| self.removes_group(*id)) {
            edits.push(Edit::remove(list));
        } else {
            let entries = groups.iter().enumerate().filter(|(_, id)| self.removes_group(**id));
            edits.extend(entries.map(|(index, _)| Edit::remove(list.clone().index(index))));
        }
        edits
    }
}
