//! A container's three switches: `privileged`, `allowPrivilegeEscalation` and `readOnlyRootFilesystem`.

use super::capabilities;
use crate::json::Value;
use crate::pods::pod::Place;
use crate::pods::profile::Scc;
use crate::pods::spec::ContainerSecurity;
use crate::pods::trial::{Field, Trial, is_not_allowed};
use crate::rule::Rule;

pub(super) fn check(trial: &mut Trial<'_>, scc: &Scc) {
    for (place, container) in trial.pod.containers() {
        let security = &container.security;
        if security.privileged && !scc.allow_privileged {
            trial.violate(Rule::Privileges, Field::Security(place, &["privileged"]), &|| is_not_allowed(true, false));
        }
        check_escalation(trial, scc, place, security);
        let field = Field::Security(place, &["readOnlyRootFilesystem"]);
        match security.read_only_root {
            None if scc.read_only_root => trial.fill(Rule::ReadOnlyRoot, field, &|| Some(Value::Bool(true))),
            Some(false) if scc.read_only_root => {
                trial.violate(Rule::ReadOnlyRoot, field, &|| is_not_allowed(false, true))
            }
            _ => {}
        }
    }
}

fn check_escalation(trial: &mut Trial<'_>, scc: &Scc, place: Place, security: &ContainerSecurity<'_>) {
    let field = Field::Security(place, &["allowPrivilegeEscalation"]);
    let is_forbidden = scc.allow_escalation == Some(false);
    // Kubernetes refuses `false` beside either of these, so the SCC's default is held back.
    let escalates_anyway = || security.privileged || capabilities::adds(&security.capabilities, scc, "CAP_SYS_ADMIN");
    let default = || scc.default_escalation.filter(|_| !escalates_anyway()).or(is_forbidden.then_some(false));
    match security.allow_escalation.or_else(default) {
        Some(true) if is_forbidden => trial.violate(Rule::Privileges, field, &|| is_not_allowed(true, false)),
        Some(value) if security.allow_escalation.is_none() => {
            trial.fill(Rule::Privileges, field, &|| Some(Value::Bool(value)));
        }
        _ => {}
    }
}
