//! `seLinuxOptions`, on the pod and on each container that has its own: they must equal the SCC's,
//! with the namespace's level standing in for an empty one. Only absent pod-level options are filled in.

use crate::checks::pods::trial::{Field, Removal, Trial};
use crate::model::pod::Scope;
use crate::model::rule::Rule;
use crate::model::scc::Scc;
use crate::model::spec::SeLinuxOptions;
use crate::verdict::violations::Fault;

pub(super) fn check(trial: &mut Trial<'_>, _: &Scc) {
    let Some(required) = trial.profile.selinux() else { return };
    let level = if required.level.is_empty() { trial.namespace.level() } else { Some(required.level.as_str()) };
    let pod = trial.pod;
    match &pod.spec.security.shared.selinux {
        Some(written) => compare(trial, Scope::Pod, written, required, level),
        None => trial.fill(Rule::SeLinux, Field::Security(Scope::Pod, &["seLinuxOptions"]), &|| {
            Some(required.with_level(level?))
        }),
    }
    for (scope, container) in pod.containers() {
        if let Some(written) = &container.security.own.selinux {
            compare(trial, scope, written, required, level);
        }
    }
}

fn identity(options: &SeLinuxOptions) -> [(&'static str, &str); 3] {
    [("user", &options.user), ("role", &options.role), ("type", &options.kind)]
}

fn fault(found: &str, required: Option<&str>) -> Fault {
    Fault::SeLinux { found: found.to_owned(), required: required.map(str::to_owned) }
}

fn compare(
    trial: &mut Trial<'_>,
    scope: Scope,
    written: &SeLinuxOptions,
    required: &SeLinuxOptions,
    level: Option<&str>,
) {
    for ((key, found), (_, wanted)) in identity(written).into_iter().zip(identity(required)) {
        if found != wanted {
            let keys = ["seLinuxOptions", key];
            trial.violate(Rule::SeLinux, Field::Security(scope, &keys), &|| fault(found, Some(wanted)));
        }
    }
    if !level.is_some_and(|level| is_same_level(level, &written.level)) {
        let field = Field::Security(scope, &["seLinuxOptions", "level"]);
        trial.violate_removably(Rule::SeLinux, field, [Removal::SeLinuxLevel(scope)], &|| fault(&written.level, level));
    }
}

/// Categories may come in any order. Repeats count, and spans such as `c1.c5` are not expanded.
fn is_same_level(a: &str, b: &str) -> bool {
    fn parts(level: &str) -> Option<(&str, Vec<&str>)> {
        let (sensitivity, categories) = level.split_once(':')?;
        let mut categories: Vec<&str> = categories.split(',').collect();
        categories.sort();
        Some((sensitivity, categories))
    }
    a == b || (a.len() == b.len() && parts(a).is_some_and(|a| Some(a) == parts(b)))
}
