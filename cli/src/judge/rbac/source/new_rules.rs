//! With its source at hand, an operator's missing rule is cured where its author keeps the role.

use clusterfit_policy::{Grant, Permission, Rule, Subject};

use crate::cluster::World;
use crate::model::{Cure, Marker, NewRules, OperatorSource, Report, Reports, Step};

pub fn offer(world: &World<'_>, source: &OperatorSource, reports: &mut Reports) {
    let is_operators = |grant: &Grant| matches!(grant.subject, Subject::ServiceAccount { .. });
    for (position, report) in reports {
        let is_about_rule =
            report.findings.iter().all(|it| matches!(it.rule, Rule::RbacFinalizers | Rule::RbacSubresource));
        let grants = report.cures.first().map_or(&[][..], Cure::grants).to_vec();
        if is_about_rule && !grants.is_empty() && grants.iter().all(is_operators) {
            let is_from_chart = world.inventory.objects[*position].manifest.provenance.template.is_some();
            add_cure(report, grants, &source.markers, is_from_chart);
        }
    }
}

fn add_cure(report: &mut Report, grants: Vec<Grant>, markers: &[Marker], is_from_chart: bool) {
    let granting = grants.iter().map(|grant| markers.iter().find(|marker| grants_it(marker, &grant.permission)));
    let present = granting.collect::<Option<Vec<_>>>();
    if let Some([marker, ..]) = present.as_deref() {
        report.notes.push(format!("The marker at {} has it already, so this role is behind the source.", marker.place));
    }
    let Permission { group, resource, .. } = &grants[0].permission;
    let closeness = |marker: &&Marker| {
        let is_in_group = marker.groups.contains(group);
        let has = |verb: &str| marker.verbs.iter().any(|own| own == verb);
        let names_it = is_in_group && marker.resources.contains(resource);
        (names_it && has("watch") && (has("update") || has("patch")), names_it, is_in_group)
    };
    // Of equals, the first.
    let nearest = markers.iter().rev().max_by_key(closeness).filter(|_| present.is_none());
    let after_marker = nearest.map(|marker| (marker.place.clone(), marker.namespace.clone()));
    let rules = NewRules { grants, is_for_role: is_from_chart || after_marker.is_none(), after_marker };
    report.cures.insert(0, Step::AddRules(rules.into()).into());
}

fn grants_it(marker: &Marker, permission: &Permission) -> bool {
    let has = |values: &[String], wanted: &str| values.iter().any(|value| value == wanted || value == "*");
    marker.names.is_empty()
        && has(&marker.groups, &permission.group)
        && has(&marker.resources, &permission.rule_resource())
        && has(&marker.verbs, permission.verb.as_str())
}
