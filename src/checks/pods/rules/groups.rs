//! `runAsGroup`, `fsGroup` and `supplementalGroups`: each written ID must be allowed, and `MustRunAs`
//! assigns the first allowed one where none is written.

use crate::checks::pods::ranges::NamespaceIds;
use crate::checks::pods::trial::{Field, Removal, Trial};
use crate::decision::Allowed;
use crate::json::Value;
use crate::model::pod::Scope;
use crate::model::profile::{IdRule, Ids};
use crate::model::rule::Rule;
use crate::verdict::violations::Fault;

fn admits(rule: IdRule<'_>, namespace: &NamespaceIds, id: i64) -> bool {
    match rule {
        IdRule::RunAsAny => true,
        IdRule::MustRunAsNonRoot => id != 0,
        IdRule::MayRunAs(ids) | IdRule::MustRunAs(ids) => namespace.allowed(ids).contains(id),
    }
}

fn allowed(rule: IdRule<'_>, namespace: &NamespaceIds) -> Allowed {
    rule.ids().map_or(Allowed::AnyIdButRoot, |ids| namespace.allowed(ids).into())
}

pub(super) fn assign(trial: &mut Trial<'_>, rule: Rule, field: Field<'_>, ids: Ids<'_>, value: fn(i64) -> Value) {
    let allowed = trial.namespace.allowed(ids);
    if allowed.admits_assigned() {
        trial.fill(rule, field, &|| allowed.assigned().map(value));
    } else {
        trial.violate(rule, field, &|| Fault::NoIdToAssign { allowed: allowed.into() });
    }
}

pub(super) fn run_as_group(trial: &mut Trial<'_>) {
    let (pod, namespace, rule) = (trial.pod, trial.namespace, trial.profile.run_as_group);
    if matches!(rule, IdRule::RunAsAny) {
        return;
    }
    let field = |scope| Field::Security(scope, &["runAsGroup"]);
    for (scope, id) in pod.written(|security| security.run_as_group, |_| true) {
        if !admits(rule, namespace, id) {
            trial.violate(Rule::RunAsGroup, field(scope), &|| Fault::Id {
                found: id,
                allowed: allowed(rule, namespace),
            });
        }
    }
    let IdRule::MustRunAs(ids) = rule else { return };
    for (scope, container) in pod.containers() {
        if pod.effective(container, |security| security.run_as_group).is_none() {
            assign(trial, Rule::RunAsGroup, field(scope), ids, Value::Int);
        }
    }
}

pub(super) fn fs_group(trial: &mut Trial<'_>) {
    let (namespace, rule) = (trial.namespace, trial.profile.fs_group);
    let field = Field::Security(Scope::Pod, &["fsGroup"]);
    match (trial.pod.spec.security.fs_group, rule) {
        (Some(id), _) if !admits(rule, namespace, id) => {
            let fault = || Fault::Id { found: id, allowed: allowed(rule, namespace) };
            trial.violate_removably(Rule::FsGroup, field, [Removal::FsGroup(id)], &fault);
        }
        (None, IdRule::MustRunAs(ids)) => assign(trial, Rule::FsGroup, field, ids, Value::Int),
        _ => {}
    }
}

pub(super) fn supplemental(trial: &mut Trial<'_>) {
    let (namespace, rule) = (trial.namespace, trial.profile.supplemental_groups);
    let field = Field::Security(Scope::Pod, &["supplementalGroups"]);
    let written = &trial.pod.spec.security.supplemental_groups;
    let refused = || written.iter().copied().filter(|id| !admits(rule, namespace, *id));
    if refused().next().is_some() {
        let fault = || Fault::SupplementalGroups { found: refused().collect(), allowed: allowed(rule, namespace) };
        trial.violate_removably(Rule::SupplementalGroups, field, refused().map(Removal::SupplementalGroup), &fault);
    } else if let (true, IdRule::MustRunAs(ids)) = (written.is_empty(), rule) {
        assign(trial, Rule::SupplementalGroups, field, ids, |id| Value::List(vec![Value::Int(id)]));
    }
}
