//! `runAsGroup`, `fsGroup` and `supplementalGroups`: each written ID must be allowed, and `MustRunAs`
//! assigns the first allowed one where none is written.

use crate::json::Value;
use crate::pods::pod::Place;
use crate::pods::profile::{IdRule, Ids};
use crate::pods::ranges::NamespaceIds;
use crate::pods::trial::{Field, Removal, Trial, is_not_allowed};
use crate::rule::Rule;
use crate::text::list;

fn admits(rule: IdRule<'_>, namespace: &NamespaceIds, id: i64) -> bool {
    match rule {
        IdRule::RunAsAny => true,
        IdRule::MustRunAsNonRoot => id != 0,
        IdRule::MayRunAs(ids) | IdRule::MustRunAs(ids) => namespace.allowed(ids).contains(id),
    }
}

fn allowed(rule: IdRule<'_>, namespace: &NamespaceIds) -> String {
    rule.ids().map_or("any ID but 0".to_owned(), |ids| namespace.allowed(ids).to_string())
}

pub(super) fn assign(trial: &mut Trial<'_>, rule: Rule, field: Field<'_>, ids: Ids<'_>, value: fn(i64) -> Value) {
    let allowed = trial.namespace.allowed(ids);
    if allowed.admits_assigned() {
        trial.fill(rule, field, &|| allowed.assigned().map(value));
    } else {
        trial.violate(rule, field, &|| is_not_allowed("unset, and no ID can be assigned", allowed));
    }
}

pub(super) fn run_as_group(trial: &mut Trial<'_>) {
    let (pod, namespace, rule) = (trial.pod, trial.namespace, trial.profile.run_as_group);
    if matches!(rule, IdRule::RunAsAny) {
        return;
    }
    let field = |place| Field::Security(place, &["runAsGroup"]);
    for (place, id) in pod.written(|security| security.run_as_group, |_| true) {
        if !admits(rule, namespace, id) {
            trial.violate(Rule::RunAsGroup, field(place), &|| is_not_allowed(id, allowed(rule, namespace)));
        }
    }
    let IdRule::MustRunAs(ids) = rule else { return };
    for (place, container) in pod.containers() {
        if pod.effective(container, |security| security.run_as_group).is_none() {
            assign(trial, Rule::RunAsGroup, field(place), ids, Value::Int);
        }
    }
}

pub(super) fn fs_group(trial: &mut Trial<'_>) {
    let (namespace, rule) = (trial.namespace, trial.profile.fs_group);
    let field = Field::Security(Place::Pod, &["fsGroup"]);
    match (trial.pod.spec.security.fs_group, rule) {
        (Some(id), _) if !admits(rule, namespace, id) => {
            let problem = || is_not_allowed(id, allowed(rule, namespace));
            trial.violate_removably(Rule::FsGroup, field, [Removal::FsGroup(id)], &problem);
        }
        (None, IdRule::MustRunAs(ids)) => assign(trial, Rule::FsGroup, field, ids, Value::Int),
        _ => {}
    }
}

pub(super) fn supplemental(trial: &mut Trial<'_>) {
    let (namespace, rule) = (trial.namespace, trial.profile.supplemental_groups);
    let field = Field::Security(Place::Pod, &["supplementalGroups"]);
    let written = &trial.pod.spec.security.supplemental_groups;
    let refused = || written.iter().copied().filter(|id| !admits(rule, namespace, *id));
    if refused().next().is_some() {
        let problem = || format!("holds {}; allowed: {}", list(refused()), allowed(rule, namespace));
        trial.violate_removably(Rule::SupplementalGroups, field, refused().map(Removal::SupplementalGroup), &problem);
    } else if let (true, IdRule::MustRunAs(ids)) = (written.is_empty(), rule) {
        assign(trial, Rule::SupplementalGroups, field, ids, |id| Value::List(vec![Value::Int(id)]));
    }
}
