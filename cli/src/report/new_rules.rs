//! Missing RBAC in the form that an operator's author keeps it in.

use clusterfit_policy::text::is_invisible;
use clusterfit_policy::{Grant, Permission};

use crate::model::NewRules;

pub(super) fn clause(rules: &NewRules) -> String {
    let (this, plural) = if rules.grants.len() == 1 { ("this", "") } else { ("these", "s") };
    let is_cluster_wide = rules.grants.iter().any(|grant| grant.permission.namespace.is_none());
    let role = if is_cluster_wide { "the operator's ClusterRole" } else { "the operator's role" };
    let in_role = format!("{this} rule{plural} to {role}:\n{}", for_role(rules));
    let Some((place, _)) = &rules.after_marker else { return format!("add {in_role}") };
    let in_source =
        format!("add {this} marker{plural} after {place}, and generate the role again:\n{}", markers(rules));
    if rules.is_for_role { format!("{in_source}\nIf the chart is kept by hand, also add {in_role}") } else { in_source }
}

pub(super) fn for_role(rules: &NewRules) -> String {
    String::from_iter(rules.grants.iter().map(|grant| grant.rule(grant.permission.verb.as_str()))).trim_end().to_owned()
}

pub(super) fn markers(rules: &NewRules) -> String {
    let marker = |Grant { permission, .. }: &Grant| {
        let Permission { group, verb, namespace, .. } = permission;
        let group = if group.is_empty() { "\"\"" } else { group };
        let within =
            rules.after_marker.as_ref().and_then(|(_, within)| within.as_ref()).filter(|_| namespace.is_some());
        let within = within.map(|name| format!(",namespace={name}")).unwrap_or_default();
        let resource = permission.rule_resource();
        format!("// +kubebuilder:rbac:groups={group},resources={resource},verbs={verb}{within}")
            .replace(is_invisible, "?")
    };
    Vec::from_iter(rules.grants.iter().map(marker)).join("\n")
}
