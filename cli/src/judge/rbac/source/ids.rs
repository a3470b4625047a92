//! `operator-ids`: the fixed IDs that an operator's source gives its pods.

use clusterfit_policy::json::Path;
use clusterfit_policy::{Allowed, Finding, Outcome, Rule, Value};

use crate::model::{FixedId, IdField, OperatorSource, Place, Report};

const LEAVE_UNSET: &str = "leave the ID unset on OpenShift, which the operator can detect by the API group security.openshift.io; \
                           pods that already have data must keep their ID";
const GRANT: &str = "bind an SCC to those pods' service account; `clusterfit grant --live` prints it once they exist";

pub(super) fn reports(source: &OperatorSource) -> Vec<(Report, Place)> {
    source.ids.iter().filter(|id| !is_root_group(id)).map(|id| (fixed_id(id, source), id.place.clone())).collect()
}

/// Every process has it under an SCC.
fn is_root_group(id: &FixedId) -> bool {
    id.value == 0 && matches!(id.field, IdField::RunAsGroup | IdField::SupplementalGroups)
}

/// `restricted-v2` lets any other group pass.
fn is_refused(id: &FixedId) -> bool {
    !id.is_conditional && matches!(id.field, IdField::RunAsUser | IdField::FsGroup)
}

fn fixed_id(id: &FixedId, source: &OperatorSource) -> Report {
    let FixedId { field, value, is_conditional, place, defined_at } = id;
    let has_refused_neighbour = source.ids.iter().any(|it| is_refused(it) && it.place.source.id == place.source.id);
    let origin = if defined_at.source.id == place.source.id { String::new() } else { format!(" (from {defined_at})") };
    let when = if *is_conditional { ", under a condition" } else { "" };
    let problem = format!("the operator gives its pods {} {value}{origin}{when}", field.key());
    let finding = Finding::new(Rule::OperatorIds, Path::default(), problem);
    let allowed = is_refused(id).then_some(Allowed::NamespaceIds);
    let findings = vec![Finding { found: Some(Value::Int(*value)), allowed, ..finding }];
    if !is_conditional && has_refused_neighbour {
        let headline = "the pods that it makes are refused outside the namespace's range of IDs".into();
        return Report::new(Outcome::Warned, headline, findings).advice(LEAVE_UNSET).advice(GRANT);
    }
    let headline = match is_conditional {
        true => "that matters only if the condition holds on OpenShift",
        false => "restricted-v2 admits that group, but a stricter SCC may not",
    };
    Report::new(Outcome::Noted, headline.into(), findings)
}
