//! `seLinuxOptions`, on the pod and on each container that has its own: they must equal the SCC's,
//! with the namespace's level standing in for an empty one. Only absent pod-level options are filled in.

use crate::json::Value;
use crate::pods::pod::Place;
use crate::pods::profile::Scc;
use crate::pods::spec::SeLinuxOptions;
use crate::pods::trial::{Field, Removal, Trial, is_not_allowed};
use crate::rule::Rule;
use crate::text::shown_or_unset;

pub(super) fn check(trial: &mut Trial<'_>, _: &Scc) {
    let Some(required) = trial.profile.selinux() else { return };
    let level = if required.level.is_empty() { trial.namespace.level() } else { Some(required.level.as_str()) };
    let pod = trial.pod;
    match &pod.spec.security.shared.selinux {
        Some(written) => compare(trial, Place::Pod, written, required, level),
        None => trial.fill(Rule::SeLinux, Field::Security(Place::Pod, &["seLinuxOptions"]), &|| {
            let members = identity(required).into_iter().chain([("level", level?)]);
            Some(Value::Map(
                members.filter(|(_, value)| !value.is_empty()).map(|(key, value)| (key, value.into())).collect(),
            ))
        }),
    }
    for (place, container) in pod.containers() {
        if let Some(written) = &container.security.own.selinux {
            compare(trial, place, written, required, level);
        }
    }
}

fn identity(options: &SeLinuxOptions) -> [(&'static str, &str); 3] {
    [("user", &options.user), ("role", &options.role), ("type", &options.kind)]
}

fn shown(value: &str) -> String {
    shown_or_unset(Some(value).filter(|value| !value.is_empty()))
}

fn compare(
    trial: &mut Trial<'_>,
    place: Place,
    written: &SeLinuxOptions,
    required: &SeLinuxOptions,
    level: Option<&str>,
) {
    for ((key, found), (_, wanted)) in identity(written).into_iter().zip(identity(required)) {
        if found != wanted {
            let keys = ["seLinuxOptions", key];
            trial
                .violate(Rule::SeLinux, Field::Security(place, &keys), &|| is_not_allowed(shown(found), shown(wanted)));
        }
    }
    if !level.is_some_and(|level| is_same_level(level, &written.level)) {
        let problem = || is_not_allowed(shown(&written.level), level.map_or("the namespace's level".to_owned(), shown));
        let field = Field::Security(place, &["seLinuxOptions", "level"]);
        trial.violate_removably(Rule::SeLinux, field, [Removal::SeLinuxLevel(place)], &problem);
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
