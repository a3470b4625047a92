//! `runAsUser` and `runAsNonRoot`, as each container ends up with them.
//!
//! A pod-level value that every container overrides is never judged. Defaults go on the container.

use crate::checks::pods::runs_as::RunsAs;
use crate::checks::pods::trial::{Field, Removal, Trial};
use crate::decision::Allowed;
use crate::json::Value;
use crate::model::profile::IdRule;
use crate::model::rule::Rule;
use crate::verdict::violations::{Fault, Switch};

pub(super) fn check(trial: &mut Trial<'_>) {
    match trial.profile.run_as_user {
        IdRule::RunAsAny => {}
        IdRule::MustRunAsNonRoot => check_non_root(trial),
        IdRule::MayRunAs(ids) | IdRule::MustRunAs(ids) => {
            let allowed = trial.namespace.allowed(ids);
            for (scope, uid) in trial.pod.written(|security| security.run_as_user, |_| true) {
                if !allowed.contains(uid) {
                    let (field, removal) = (Field::Security(scope, &["runAsUser"]), Removal::RunAsUser(scope, uid));
                    trial.violate_removably(Rule::RunAsUser, field, [removal], &|| Fault::Id {
                        found: uid,
                        allowed: allowed.into(),
                    });
                }
            }
        }
    }
    fill(trial);
}

fn check_non_root(trial: &mut Trial<'_>) {
    let pod = trial.pod;
    for (scope, non_root) in pod.written(|security| security.run_as_non_root, |_| true) {
        if !non_root {
            trial.violate(Rule::RunAsUser, Field::Security(scope, &["runAsNonRoot"]), &|| {
                Fault::Switch(Switch::RunAsNonRoot)
            });
        }
    }
    let not_yet_refused = |container| pod.effective(container, |security| security.run_as_non_root) != Some(false);
    for (scope, uid) in pod.written(|security| security.run_as_user, not_yet_refused) {
        if uid == 0 {
            let (field, removal) = (Field::Security(scope, &["runAsUser"]), Removal::RunAsUser(scope, uid));
            trial.violate_removably(Rule::RunAsUser, field, [removal], &|| Fault::Id {
                found: 0,
                allowed: Allowed::AnyIdButRoot,
            });
        }
    }
}

fn fill(trial: &mut Trial<'_>) {
    let pod = trial.pod;
    for (scope, container) in pod.containers() {
        let runs_as = RunsAs::of(pod, container, trial.profile, trial.namespace);
        if let (RunsAs::Assigned(_), IdRule::MustRunAs(ids)) = (runs_as, trial.profile.run_as_user) {
            super::groups::assign(trial, Rule::RunAsUser, Field::Security(scope, &["runAsUser"]), ids, Value::Int);
        }
        let is_non_root = match runs_as {
            // Beside a non-root UID the flag changes nothing, so an ID profile does not insist on it.
            RunsAs::Written(_) if trial.profile.scc.is_none() && !trial.writable.covers(pod, scope) => false,
            RunsAs::Written(uid) | RunsAs::Assigned(Some(uid)) => uid > 0,
            RunsAs::Assigned(None) => true,
            RunsAs::ImageUser { must_be_non_root } => must_be_non_root,
        };
        if is_non_root && pod.effective(container, |security| security.run_as_non_root).is_none() {
            trial.fill(Rule::RunAsUser, Field::Security(scope, &["runAsNonRoot"]), &|| Some(Value::Bool(true)));
        }
    }
}
