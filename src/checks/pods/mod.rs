//! SCC admission for Pods and for the pod templates of workloads.

mod admitted;
mod bare;
mod case;
mod catalogue;
mod claims;
mod cures;
mod drop_ids;
mod effort;
mod eligibility;
mod guards;
mod image_match;
mod images;
mod judge;
mod kubelet;
mod lasting;
mod least_grant;
mod low_ports;
mod namespace;
mod necessities;
mod object;
mod owner_setters;
mod plan;
mod ranges;
mod refusal;
mod rules;
mod runs_as;
mod selection;
mod trial;
mod user_namespace;
mod widening;
mod workloads;

use super::context::Context;
use crate::json::ReadError;
use crate::settings::Action;
use crate::verdict::Verdict;

pub(super) fn check(context: &Context<'_>) -> Result<Verdict, ReadError> {
    let configured = if context.asks_only_the_node() { Action::Deny } else { context.settings.pods.action };
    match context.action(configured) {
        Action::Ignore => Ok(Verdict::default()),
        action if context.request.kind.is_pod() => bare::check(context, action),
        action if context.request.kind.is("", "PersistentVolumeClaim") => Ok(claims::mark(context, action)),
        action => workloads::check(context, action),
    }
}
