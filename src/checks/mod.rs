//! The checks. They ask a `Cluster` for facts, and return a verdict as data.

mod budget;
mod context;
mod namespaces;
mod owners;
mod pods;

pub(crate) use context::Context;

use crate::json::{Path, ReadError};
use crate::model::request::Operation;
use crate::verdict::Verdict;

pub(crate) fn run(context: &Context<'_>) -> Result<Verdict, ReadError> {
    let mut verdict = Verdict::default();
    if matches!(context.request.operation, Operation::Delete | Operation::Connect) {
        return Ok(verdict);
    }
    let in_object = |error: ReadError| error.under(Path::of(&["object"]));
    let is_namespace_exempt = context.is_namespace_exempt();
    let is_exempt = is_namespace_exempt || context.is_requester_exempt();
    if !is_exempt || context.asks_only_the_node() {
        verdict.extend(pods::check(context).map_err(in_object)?);
    }
    if !is_exempt {
        verdict.extend(owners::check(context).map_err(in_object)?);
    }
    if !is_namespace_exempt {
        verdict.extend(namespaces::check(context));
    }
    Ok(verdict)
}
