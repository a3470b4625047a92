//! `runAsUser` and `runAsNonRoot`, as each container ends up with them.
//!
//! A pod-level value that every container overrides is never judged. Defaults go on the container.

use crate::json::Value;
use crate::pods::pod::Pod;
use crate::pods::profile::{IdRule, Profile};
use crate::pods::ranges::NamespaceIds;
use crate::pods::spec::Container;
use crate::pods::trial::{Field, Removal, Trial, is_not_allowed};
use crate::rule::Rule;

/// Whom a container runs as under a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RunsAs {
    Written(i64),
    /// None where the namespace's range is unknown.
    Assigned(Option<i64>),
    ImageUser {
        must_be_non_root: bool,
    },
}

impl RunsAs {
    pub fn of<'p>(pod: Pod<'p>, container: &'p Container<'p>, profile: &Profile<'_>, namespace: &NamespaceIds) -> Self {
        match (pod.effective(container, |security| security.run_as_user), profile.run_as_user) {
            (Some(uid), _) => Self::Written(uid),
            (None, IdRule::MustRunAs(ids)) => Self::Assigned(namespace.allowed(ids).assigned()),
            (None, rule) => {
                let written = pod.effective(container, |security| security.run_as_non_root);
                Self::ImageUser { must_be_non_root: written.unwrap_or(matches!(rule, IdRule::MustRunAsNonRoot)) }
            }
        }
    }
}

pub(super) fn check(trial: &mut Trial<'_>) {
    match trial.profile.run_as_user {
        IdRule::RunAsAny => {}
        IdRule::MustRunAsNonRoot => check_non_root(trial),
        IdRule::MayRunAs(ids) | IdRule::MustRunAs(ids) => {
            let allowed = trial.namespace.allowed(ids);
            for (place, uid) in trial.pod.written(|security| security.run_as_user, |_| true) {
                if !allowed.contains(uid) {
                    let (field, removal) = (Field::Security(place, &["runAsUser"]), Removal::RunAsUser(place, uid));
                    trial.violate_removably(Rule::RunAsUser, field, [removal], &|| is_not_allowed(uid, allowed));
                }
            }
        }
    }
    fill(trial);
}

fn check_non_root(trial: &mut Trial<'_>) {
    let pod = trial.pod;
    for (place, non_root) in pod.written(|security| security.run_as_non_root, |_| true) {
        if !non_root {
            trial.violate(Rule::RunAsUser, Field::Security(place, &["runAsNonRoot"]), &|| is_not_allowed(false, true));
        }
    }
    let not_yet_refused = |container| pod.effective(container, |security| security.run_as_non_root) != Some(false);
    for (place, uid) in pod.written(|security| security.run_as_user, not_yet_refused) {
        if uid == 0 {
            let (field, removal) = (Field::Security(place, &["runAsUser"]), Removal::RunAsUser(place, uid));
            trial.violate_removably(Rule::RunAsUser, field, [removal], &|| is_not_allowed(0, "any UID but 0"));
        }
    }
}

fn fill(trial: &mut Trial<'_>) {
    let pod = trial.pod;
    for (place, container) in pod.containers() {
        let runs_as = RunsAs::of(pod, container, trial.profile, trial.namespace);
        if let (RunsAs::Assigned(_), IdRule::MustRunAs(ids)) = (runs_as, trial.profile.run_as_user) {
            super::groups::assign(trial, Rule::RunAsUser, Field::Security(place, &["runAsUser"]), ids, Value::Int);
        }
        let is_non_root = match runs_as {
            // Beside a non-root UID the flag changes nothing, so an ID profile does not insist on it.
            RunsAs::Written(_) if trial.profile.scc.is_none() && !trial.writable.covers(pod, place) => false,
            RunsAs::Written(uid) | RunsAs::Assigned(Some(uid)) => uid > 0,
            RunsAs::Assigned(None) => true,
            RunsAs::ImageUser { must_be_non_root } => must_be_non_root,
        };
        if is_non_root && pod.effective(container, |security| security.run_as_non_root).is_none() {
            trial.fill(Rule::RunAsUser, Field::Security(place, &["runAsNonRoot"]), &|| Some(Value::Bool(true)));
        }
    }
}
