//! A container's three switches: `privileged`, `allowPrivilegeEscalation` and `readOnlyRootFilesystem`.

use super::capabilities;
use crate::checks::pods::trial::{Field, Trial};
use crate::json::Value;
use crate::model::pod::Scope;
use crate::model::rule::Rule;
use crate::model::scc::Scc;
use crate::model::spec::ContainerSecurity;
use crate::verdict::violations::{Fault, Switch};

pub(super) fn check(trial: &mut Trial<'_>, scc: &Scc) {
    for (scope, container) in trial.pod.containers() {
        let security = &container.security;
        if security.privileged && !scc.allow_privileged {
            trial.violate(Rule::Privileges, Field::Security(scope, &["privileged"]), &|| {
                Fault::Switch(Switch::Privileged)
            });
        }
        check_escalation(trial, scc, scope, security);
        let field = Field::Security(scope, &["readOnlyRootFilesystem"]);
        match security.read_only_root {
            None if scc.read_only_root => trial.fill(Rule::ReadOnlyRoot, field, &|| Some(Value::Bool(true))),
            Some(false) if scc.read_only_root => {
                trial.violate(Rule::ReadOnlyRoot, field, &|| Fault::Switch(Switch::ReadOnlyRoot))
            }
            _ => {}
        }
    }
}

fn check_escalation(trial: &mut Trial<'_>, scc: &Scc, scope: Scope, security: &ContainerSecurity<'_>) {
    let field = Field::Security(scope, &["allowPrivilegeEscalation"]);
    let is_forbidden = scc.allow_escalation == Some(false);
    // Kubernetes refuses `false` beside either of these, so the SCC's default is held back.
    let escalates_anyway = || security.privileged || capabilities::adds(&security.capabilities, scc, "CAP_SYS_ADMIN");
    let default = || scc.default_escalation.filter(|_| !escalates_anyway()).or(is_forbidden.then_some(false));
    match security.allow_escalation.or_else(default) {
        Some(true) if is_forbidden => trial.violate(Rule::Privileges, field, &|| Fault::Switch(Switch::Escalation)),
        Some(value) if security.allow_escalation.is_none() => {
            trial.fill(Rule::Privileges, field, &|| Some(Value::Bool(value)));
        }
        _ => {}
    }
}
