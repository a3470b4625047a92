//! `sysctls`: each must be safe or allowed, and not forbidden.

use crate::checks::pods::trial::{Field, Trial, owned};
use crate::model::names::Names;
use crate::model::pod::{Pod, Scope};
use crate::model::rule::Rule;
use crate::model::scc::Scc;
use crate::model::sysctl::is_safe;
use crate::text::matches_prefix_pattern;
use crate::verdict::violations::Fault;

pub(super) fn check(trial: &mut Trial<'_>, scc: &Scc) {
    let (forbidden, allowed) = (&scc.forbidden_sysctls, &scc.allowed_unsafe_sysctls);
    for (index, sysctl) in trial.pod.spec.security.sysctls.iter().enumerate() {
        let name = sysctl.name.as_ref();
        let is_in = |patterns: &Names| patterns.iter().any(|pattern| matches_prefix_pattern(pattern, name));
        let path = |pod: Pod<'_>| pod.security_path(Scope::Pod, &["sysctls"]).index(index);
        let field = Field::Other(Scope::Pod, &path);
        if is_in(forbidden) {
            let fault = || Fault::ForbiddenSysctl { found: name.to_owned(), forbidden: owned(forbidden.iter()) };
            trial.violate(Rule::Sysctls, field, &fault);
        } else if !is_safe(name, trial.settings.openshift_version) && !is_in(allowed) {
            let fault = || Fault::UnsafeSysctl { found: name.to_owned(), allowed: owned(allowed.iter()) };
            trial.violate(Rule::Sysctls, field, &fault);
        }
    }
}
